"""What Ray runs on the cluster's nodes."""

import gc
import logging
import os
import socket
import sys
import time
from contextlib import closing
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from threading import Event

from deepsift.crawl.cluster.worker import Worker
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.loop import work
from deepsift.errors import DeepsiftError, WorkspaceError
from deepsift.net.proxies import adopt, proxy_variables
from deepsift.options import CrawlOptions
from deepsift.store.db.database import Disconnected
from deepsift.store.folder import Store
from deepsift.store.writers import StalledError, Writer

log = logging.getLogger(__name__)
# Python's usual 5 ms would be spent at each statement, waiting for a thread that reads pages,
# while all other workers wait for their turn at the database.
SWITCH_INTERVAL = 0.0002


@dataclass(frozen=True)
class Job:
    folder: Path
    database: str = field(repr=False)
    topic: int
    run: int
    options: CrawlOptions
    pool: str
    workers: int
    release: str = field(default_factory=lambda: version("deepsift"))
    proxies: dict[str, str] = field(default_factory=proxy_variables, repr=False)  # the command's


class WorkerActor:
    """It remembers nothing that matters, so Ray may start it again anywhere."""

    def check(self, job: Job) -> None:
        _open(job).database.close()

    def work(self, job: Job, worker_index: int) -> None:
        gc.set_threshold(200_000, 20, 20)  # as the command line does, and for the same reason
        sys.setswitchinterval(SWITCH_INTERVAL)
        while True:  # if the database stays away, the coordinator ends the crawl
            try:
                return _work(job, worker_index)
            except (Disconnected, StalledError) as error:
                log.info("Worker %d starts afresh. %s", worker_index, error)
                time.sleep(1)


def _work(job: Job, worker_index: int) -> None:
    store = _open(job)
    with closing(store.database):
        with store.database.write() as tx:
            writer = Writer(tx, store, job.topic, job.options.delay, job.pool, worker_index)
        with closing(writer):
            context = CrawlContext(store, writer, job.options, job.run)
            work(Worker(context, job.workers), Event(), lambda: None)


def _open(job: Job) -> Store:
    if (here := version("deepsift")) != job.release:
        raise DeepsiftError(
            f"{socket.gethostname()} has Deepsift {here}. Install {job.release} on every node."
        )
    if not Store.exists(job.folder):
        raise WorkspaceError(
            f"{socket.gethostname()} does not see the workspace in {job.folder}. "
            "Mount that folder at the same path on every node."
        )
    os.environ["DEEPSIFT_DATABASE"] = job.database  # as an argument, it would be remembered
    adopt(job.proxies)
    return Store(job.folder, create=False)
