"""The scheduler of the process that starts a crawl on a cluster."""

import time
from collections import Counter

from deepsift.crawl.context import CrawlContext
from deepsift.crawl.learning.learner import FitResult
from deepsift.crawl.learning.rejudging import rejudge_later
from deepsift.crawl.scheduler import Scheduler
from deepsift.errors import DeepsiftError
from deepsift.store import pools
from deepsift.store.db.database import Transaction
from deepsift.store.runs import Run
from deepsift.store.writers import LEASE_SECONDS
from deepsift.topic.leads import Lead


class Coordinator(Scheduler):
    """It asks the engines, learns, indexes and sees the end. It fetches nothing."""

    def __init__(self, context: CrawlContext) -> None:
        super().__init__(context)
        self._counter = pools.PageCounter(self.context.topic)
        self._due: float | None = None
        self._alone_since: float | None = None

    @property
    def most_waiting(self) -> int:
        return 1  # or the loop would not renew the lease during a refit

    def next_due(self) -> float | None:
        return self._due  # as of the last claim, when no worker had anything under way

    def _look_around(self, tx: Transaction) -> None:
        super()._look_around(tx)
        self.context.fetched = self._counter.count(tx)

    def _best(self, most: int, busy: Counter[str]) -> list[Lead]:
        return []

    def _rejudge(self, tx: Transaction, fit: FitResult) -> None:
        rejudge_later(tx, self._learner, fit)

    def _goes_on(self, tx: Transaction, run: Run) -> bool:
        members = pools.members(tx, self.context.writer)
        self._check_workers(has_workers=bool(members))
        is_behind = any(each.model_version < self._learner.version for each in members)
        if is_behind or pools.claims(tx, self.context.topic):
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
