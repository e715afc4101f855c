"""A run on a Ray cluster. This process is the chief, and the workers meet only in the database."""

import logging
import re
import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from threading import Event

from deepsift.crawl.chief import Chief
from deepsift.crawl.clerk import Clerk
from deepsift.crawl.local import Local, Report, work
from deepsift.crawl.settings import Settings
from deepsift.crawl.worker import SWITCH_INTERVAL, Job
from deepsift.errors import InputError
from deepsift.store import crews, writers
from deepsift.store.database import Disconnected, Transaction
from deepsift.store.folder import Store
from deepsift.store.writers import Writer

log = logging.getLogger(__name__)
MOST_WORKERS = 256
_ADDRESS = re.compile(r"auto|([\w.-]+|\[[0-9a-fA-F:.]+\]):\d{1,5}", re.ASCII)


@contextmanager
def runner(ray: str | None, workers: int | None, *, is_shared: bool) -> Iterator[Local]:
    """What runs crawls, by the options `ray` and `workers`."""
    if ray is None and workers is None:
        yield Local()
        return
    address = _checked(ray, workers, is_shared=is_shared)
    from deepsift.crawl import crew  # Ray is slow to import, and an extra

    with crew.connected(address), ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL)
        yield Cluster(workers or max(1, min(crew.nodes(), MOST_WORKERS)))


def _checked(ray: str | None, workers: int | None, *, is_shared: bool) -> str:
    if ray is None:
        raise InputError("--workers needs --ray, the address of the cluster to run them on.")
    if not _ADDRESS.fullmatch(ray) or (ray != "auto" and int(ray.rpartition(":")[2]) >= 2**16):
        raise InputError("--ray takes the head node's HOST:PORT, such as 10.0.0.5:6379, or auto.")
    if workers is not None and not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"--workers must lie between 1 and {MOST_WORKERS}.")
    if not is_shared:
        raise InputError(
            "--ray needs a workspace on PostgreSQL. Start one with `crawl --database URL`, "
            "or take this one there with `deepsift move --database URL`."
        )
    if not find_spec("ray"):
        raise InputError("--ray needs its extra. In a clone, run: pip install '.[distributed]'")
    return ray


class Cluster(Local):
    _clerk = Chief

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def writer(self, tx: Transaction, store: Store, topic: int, settings: Settings) -> Writer:
        return Writer(tx, store, topic, settings.delay, crew=uuid.uuid4().hex)

    def _fetch(self, clerk: Clerk, stop: Event, report: Report) -> str | None:
        from deepsift.crawl.crew import Crew

        crew = Crew(self._job(clerk))

        def watch() -> None:
            if crew.has_stopped():
                _ask_to_stop(clerk)
            report()

        try:
            crew.start(stop)
            return _lead(clerk, stop, watch)
        finally:
            crew.disband(partial(_ask_to_stop, clerk))

    def _job(self, clerk: Clerk) -> Job:
        store, settings = clerk.store, replace(clerk.settings, engines=())  # their keys stay here
        place = store.folder.absolute(), store.database.secret_url()
        return Job(*place, clerk.topic, clerk.run, settings, clerk.writer.crew, self._workers)


def _lead(chief: Clerk, stop: Event, report: Report) -> str | None:
    """After a lost commit, what the chief remembers may be untrue, so a new one takes over."""
    while True:
        try:
            return work(chief, stop, report)
        except Disconnected:
            # This fails in turn if the database stays away, which ends the crawl.
            chief = Chief(chief.store, chief.writer, chief.settings, chief.run)
            log.warning("The connection to the database was lost, and is back.")


def _ask_to_stop(chief: Clerk) -> bool:
    """Says whether any worker is still there."""
    with chief.store.database.write() as tx:
        chief.writer.renew(tx)
        writers.ask_to_stop(tx, chief.topic)
        return bool(crews.members(tx, chief.writer))
