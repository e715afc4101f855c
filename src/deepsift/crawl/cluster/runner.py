"""A run on a Ray cluster. This process is the coordinator."""

import logging
import re
import sys
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import find_spec
from threading import Event

from deepsift.crawl.cluster.worker import SWITCH_INTERVAL, Job
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.learning.learner import FitResult
from deepsift.crawl.learning.rejudging import rejudge_later
from deepsift.crawl.loop import LocalRunner, Report, work
from deepsift.crawl.scheduler import Scheduler
from deepsift.errors import DeepsiftError, InputError
from deepsift.options import CrawlOptions
from deepsift.store import counts, pools, writers
from deepsift.store.db.database import Disconnected, Transaction
from deepsift.store.folder import Store
from deepsift.store.runs import Run
from deepsift.store.writers import LEASE_SECONDS, Writer
from deepsift.topic.leads import Lead

log = logging.getLogger(__name__)
MOST_WORKERS = 256
_ADDRESS = re.compile(r"auto|([\w.-]+|\[[0-9a-fA-F:.]+\]):\d{1,5}", re.ASCII)


class Coordinator(Scheduler):
    """It asks the engines, learns, indexes and sees the end. It fetches nothing."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context)
        self._due: float | None = None
        self._is_busy = False  # the workers had something under way at the last claim
        self._alone_since: float | None = None

    @property
    def most_waiting(self) -> int:
        return 1  # or the loop would not renew the lease during a refit

    @property
    def _claims_beside(self) -> bool:
        return self._is_busy  # the end can only be seen while all workers stand still

    def next_due(self) -> float | None:
        return self._due  # as of the last claim, when no worker had anything under way

    def _look_around(self, tx: Transaction) -> None:
        super()._look_around(tx)
        self.context.fetched = counts.of(tx, self.context.topic).pages

    def _best(self, most: int, busy: Counter[str]) -> list[Lead]:
        return []

    def _rejudge(self, tx: Transaction, fit: FitResult) -> None:
        rejudge_later(tx, self._learner, fit)

    def _goes_on(self, tx: Transaction, run: Run) -> bool:
        members = pools.members(tx, self.context.writer)
        self._check_workers(has_workers=bool(members))
        is_behind = any(each.model_version < self._learner.version for each in members)
        was_busy, self._is_busy = self._is_busy, counts.of(tx, self.context.topic).claimed > 0
        if is_behind or was_busy or self._is_busy:
            return True
        self._due = self._queue.next_due(tx)
        return bool(run.left) and self._due is not None and self._due <= time.time()

    def _check_workers(self, *, has_workers: bool) -> None:
        self._alone_since = None if has_workers else self._alone_since or time.monotonic()
        if self._alone_since and time.monotonic() - self._alone_since > LEASE_SECONDS:
            raise DeepsiftError(
                "All workers are gone, and Ray has started no others. "
                "Look at `ray status`, then run the same command to go on."
            )


@contextmanager
def runner(ray: str | None, workers: int | None, *, is_shared: bool) -> Iterator[LocalRunner]:
    """What runs crawls, by the options `ray` and `workers`."""
    if ray is None and workers is None:
        yield LocalRunner()
        return
    address = _checked(ray, workers, is_shared=is_shared)
    from deepsift.crawl.cluster import pool  # Ray is slow to import, and an extra

    with pool.connected(address), ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_INTERVAL)
        yield ClusterRunner(workers or max(1, min(pool.nodes(), MOST_WORKERS)))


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


class ClusterRunner(LocalRunner):
    _scheduler = Coordinator

    def __init__(self, workers: int) -> None:
        self._workers = workers

    def writer(self, tx: Transaction, store: Store, topic: int, options: CrawlOptions) -> Writer:
        return Writer(tx, store, topic, options.delay, pool=uuid.uuid4().hex)

    def _fetch(self, scheduler: Scheduler, stop: Event, report: Report) -> str | None:
        from deepsift.crawl.cluster.pool import WorkerPool

        pool = WorkerPool(self._job(context := scheduler.context))

        def watch() -> None:
            if pool.has_stopped():
                _ask_to_stop(context)
            report()

        try:
            pool.start(stop)
            return _lead(scheduler, stop, watch)
        finally:
            pool.shutdown(partial(_ask_to_stop, context))

    def _job(self, context: CrawlContext) -> Job:
        options = context.options.changed({"engines": [], "sources": []})  # their keys stay here
        place = context.store.folder.absolute(), context.store.database.secret_url()
        return Job(*place, context.topic, context.run, options, context.writer.pool, self._workers)


def _lead(coordinator: Scheduler, stop: Event, report: Report) -> str | None:
    """After a lost commit, what it remembers may be untrue, so a new one takes over."""
    while True:
        try:
            return work(coordinator, stop, report)
        except Disconnected:
            # This fails in turn if the database stays away, which ends the crawl.
            old = coordinator.context
            coordinator = Coordinator(CrawlContext(old.store, old.writer, old.options, old.run))
            log.warning("The connection to the database was lost, and is back.")


def _ask_to_stop(context: CrawlContext) -> bool:
    """Says whether any worker is still there."""
    with context.store.database.write() as tx:
        context.writer.renew(tx)
        writers.ask_to_stop(tx, context.topic)
        return bool(pools.members(tx, context.writer))
