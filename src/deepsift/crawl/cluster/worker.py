"""One worker on a cluster: what Ray runs on a node, and its scheduler."""

import gc
import hashlib
import logging
import os
import socket
import sys
import time
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from threading import Event

from deepsift.crawl.archiving import supply
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.helpers import Helpers
from deepsift.crawl.loop import work
from deepsift.crawl.scheduler import IN_STEP, Scheduler, next_refit
from deepsift.errors import DeepsiftError, WorkspaceError
from deepsift.net.proxies import adopt, proxy_variables
from deepsift.options import CrawlOptions
from deepsift.store import counts, pages, pools, subjects
from deepsift.store.db.database import Disconnected, Transaction
from deepsift.store.folder import Store
from deepsift.store.queue import HostCapacity
from deepsift.store.runs import Run
from deepsift.store.writers import StalledError, Writer
from deepsift.text.platforms import fingerprint
from deepsift.text.urls import host_of, registered_domain
from deepsift.topic.leads import Lead

log = logging.getLogger(__name__)
# Python's usual 5 ms would be spent at each statement, waiting for a thread that reads pages.
SWITCH_INTERVAL = 0.0002
_LONGEST_TICK = 2
_ABSENT = 10  # seconds without a write, after which a worker's sites go to the others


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
    platforms: str = field(default_factory=fingerprint)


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
    if fingerprint() != job.platforms:
        raise DeepsiftError(
            f"{socket.gethostname()} has another list of platforms. Set DEEPSIFT_PLATFORMS to the "
            "same file on every node, before `ray start`."
        )
    if not Store.exists(job.folder):
        raise WorkspaceError(
            f"{socket.gethostname()} does not see the workspace in {job.folder}. "
            "Mount that folder at the same path on every node."
        )
    os.environ["DEEPSIFT_DATABASE"] = job.database  # as an argument, it would be remembered
    adopt(job.proxies)
    return Store(job.folder, create=False)


class Worker(Scheduler):
    """It fetches its share of the sites with the coordinator's model, until told to stop."""

    def __init__(self, context: CrawlContext, workers: int) -> None:
        super().__init__(context)
        self._model_version = -1  # the version of the model that it has caught up with
        # At first all count as present, as they are starting too.
        self._seen = dict.fromkeys(range(workers), time.monotonic())
        self._present = tuple(self._seen)
        self._peers: list[int] = []  # the other workers

    @property
    def tick(self) -> float:
        """More workers write less often, in larger batches, which cost the database less."""
        slower = 1 if self._is_young else max(1, len(self._present) / 2)
        return min(super().tick * slower, _LONGEST_TICK)

    @property
    def cores(self) -> int:
        return 1  # the others are for further workers

    @property
    def _is_young(self) -> bool:
        return self._learner.has_subject and self.context.fetched < IN_STEP

    @property
    def is_refit_due(self) -> bool:
        return self._model_version != self._learner.version

    def refit(self) -> None:
        """Take up the coordinator's latest fit, and pass on what only this worker has seen."""
        context, learner = self.context, self._learner
        with context.transaction(beside=True) as tx:
            learner.sync(tx)
            learner.feature_cache.read_library(tx)
            subjects.save_keywords(tx, context.topic, learner.feature_cache.disguises.values())
            wanted = pages.awaiting_copy(tx, context.discards.keys() & learner.ranker.scores)
            learner.feature_cache.features_of(tx, wanted)  # which forgets all other pages
            context.prioritizer.take(tx, context.forms.open_new(tx))
            pools.note_model_version(tx, context.writer, learner.version)
            supply(tx, context, wanted)
            context.finish_pages(tx, {page.lead.site_id for page in wanted})
            self._model_version = learner.version

    def update_index(self, helpers: Helpers) -> None:
        """That is the coordinator's job."""

    def _goes_on(self, tx: Transaction, run: Run) -> bool:
        return True

    def _look_around(self, tx: Transaction) -> None:
        super()._look_around(tx)
        self.context.fetched = counts.of(tx, self.context.topic).pages
        now = time.monotonic()
        members = [a for a in pools.members(tx, self.context.writer) if a.silence < _ABSENT]
        self._seen |= {each.worker_index: now - each.silence for each in members}
        self._present = tuple(index for index, at in self._seen.items() if now - at < _ABSENT)
        self._peers = [each.id for each in members if each.id != self.context.writer.id]

    def _choose(
        self, tx: Transaction, most: int, closed: set[str], room: HostCapacity, among: int | None
    ) -> list[Lead]:
        if among is None:
            return super()._choose(tx, most, closed, lambda a: self._owns(a) and room(a), None)
        # While the budget is scarce, choose as a lone worker would: our own best may be poor.
        theirs, claims = pools.gaps(tx, self._peers), pools.claims(tx, self.context.topic)

        def anyones_room(host: str) -> int:
            return self._depth_at(theirs[host]) - claims[host] if host in theirs else room(host)

        best = super()._choose(tx, most, closed - theirs.keys(), anyones_room, among)
        return [lead for lead in best if self._owns(host_of(lead.url))]

    def _allowed(self, tx: Transaction, leads: list[Lead]) -> list[Lead]:
        # A young crawl does not run ahead of its learning, which would waste the budget.
        is_ahead = self.context.fetched >= next_refit(len(self._learner.ranker.scores))
        if self._is_young and (is_ahead or self.is_refit_due):
            return []
        # A new fit may have queued pages that we still hold.
        held = self.context.discards if self.is_refit_due else ()
        return super()._allowed(tx, [lead for lead in leads if lead.id not in held])

    def _owns(self, host: str) -> bool:
        return worker_of(registered_domain(host), self._present) == self.context.writer.worker_index


@lru_cache(maxsize=50_000)
def worker_of(site: str, workers: tuple[int, ...]) -> int:
    """A site stays with one worker, which holds its cookies, robots.txt and discarded pages.

    By rendezvous hashing, so that only the sites of a worker that comes or goes move.
    """
    return max(workers, key=lambda index: hashlib.blake2b(f"{index} {site}".encode()).digest())
