"""The clerk of the process that starts a crawl on a cluster."""

import time
from collections import Counter

from deepsift.crawl.clerk import Clerk
from deepsift.crawl.learner import Lesson
from deepsift.crawl.rejudging import rejudge_later
from deepsift.crawl.settings import Settings
from deepsift.errors import DeepsiftError
from deepsift.store import crews
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.runs import Run
from deepsift.store.writers import LEASE_SECONDS, Writer
from deepsift.topic.leads import Lead


class Chief(Clerk):
    """It asks the engines, learns, indexes and sees the end. It fetches nothing."""

    def __init__(self, store: Store, writer: Writer, settings: Settings, run: int) -> None:
        super().__init__(store, writer, settings, run)
        self._tally = crews.Tally(self.topic)
        self._due: float | None = None
        self._deserted_at: float | None = None

    @property
    def most_waiting(self) -> int:
        return 1  # or the loop would not renew the lease during a refit

    def next_due(self) -> float | None:
        return self._due  # as of the last claim, when no worker had anything under way

    def _look_around(self, tx: Transaction) -> None:
        super()._look_around(tx)
        self.fetched = self._tally.count(tx)

    def _best(self, most: int, busy: Counter[str]) -> list[Lead]:
        return []

    def _rejudge(self, tx: Transaction, lesson: Lesson) -> None:
        rejudge_later(tx, self.learner, lesson)

    def _goes_on(self, tx: Transaction, run: Run) -> bool:
        members = crews.members(tx, self.writer)
        self._check_manned(is_manned=bool(members))
        if any(a.lesson < self.learner.version for a in members) or crews.claims(tx, self.topic):
            return True
        self._due = self._queue.next_due(tx)
        return bool(run.left) and self._due is not None and self._due <= time.time()

    def _check_manned(self, *, is_manned: bool) -> None:
        self._deserted_at = None if is_manned else self._deserted_at or time.monotonic()
        if self._deserted_at and time.monotonic() - self._deserted_at > LEASE_SECONDS:
            raise DeepsiftError(
                "All workers are gone, and Ray has started no others. "
                "Look at `ray status`, then run the same command to go on."
            )
