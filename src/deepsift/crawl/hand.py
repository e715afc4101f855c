"""The clerk of one worker on a cluster."""

import hashlib
import time
from functools import lru_cache

from deepsift.crawl.clerk import IN_STEP, Clerk, next_refit
from deepsift.crawl.settings import Settings
from deepsift.store import crews, pages, topics
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.queue import Room
from deepsift.store.runs import Run
from deepsift.store.writers import Writer
from deepsift.text.urls import host_of, site_of
from deepsift.topic.leads import Lead

_LONGEST_TICK = 2
_ABSENT = 10  # seconds without a write, after which a worker's sites go to the others


class Hand(Clerk):
    """It fetches its share of the sites with what the chief has learned, until told to stop."""

    def __init__(
        self, store: Store, writer: Writer, settings: Settings, run: int, seats: int
    ) -> None:
        super().__init__(store, writer, settings, run)
        self._tally = crews.Tally(self.topic)
        self._lesson = -1  # the version of the model that it has caught up with
        # At first all count as present, as they are starting too.
        self._seen = dict.fromkeys(range(seats), time.monotonic())
        self._present = tuple(self._seen)
        self._mates: list[int] = []  # the writers in the other seats

    @property
    def tick(self) -> float:
        """More workers write less often, in larger batches, as they take turns."""
        slower = 1 if self._is_young else max(1, len(self._present) / 2)
        return min(super().tick * slower, _LONGEST_TICK)

    @property
    def _is_young(self) -> bool:
        return self.learner.has_subject and self.fetched < IN_STEP

    @property
    def has_much_to_learn(self) -> bool:
        return self._lesson != self.learner.version

    def learn(self) -> None:
        """Take up the chief's latest lesson, and pass on what only this worker has seen."""
        notebook = self.learner.notebook
        with self.writing() as tx:
            self.learner.sync(tx)
            notebook.read_library(tx)
            topics.save_keywords(tx, self.topic, notebook.disguises.values())
            wanted = pages.awaiting_copy(tx, self._keeper.shelved(self.learner.ranker.scores))
            notebook.notes_of(tx, wanted)
            self._keeper.supply(tx, wanted)
            self.scout.take(tx, self._surfacer.open_new(tx))
            crews.note_lesson(tx, self.writer, self.learner.version)
            self._lesson = self.learner.version

    def update_index(self) -> None:
        """That is the chief's job."""

    def _goes_on(self, tx: Transaction, run: Run) -> bool:
        return True

    def _look_around(self, tx: Transaction) -> None:
        super()._look_around(tx)
        self.fetched = self._tally.count(tx)
        now = time.monotonic()
        members = [each for each in crews.members(tx, self.writer) if each.silence < _ABSENT]
        self._seen |= {each.seat: now - each.silence for each in members}
        self._present = tuple(seat for seat, at in self._seen.items() if now - at < _ABSENT)
        self._mates = [each.id for each in members if each.id != self.writer.id]

    def _choose(
        self, tx: Transaction, most: int, closed: set[str], room: Room, among: int | None
    ) -> list[Lead]:
        if among is None:
            return super()._choose(tx, most, closed, lambda a: self._owns(a) and room(a), None)
        # While the budget is scarce, choose as a lone worker would: our own best may be poor.
        theirs, claims = crews.gaps(tx, self._mates), crews.claims(tx, self.topic)

        def anyones_room(host: str) -> int:
            return self._depth_at(theirs[host]) - claims[host] if host in theirs else room(host)

        best = super()._choose(tx, most, closed - theirs.keys(), anyones_room, among)
        return [lead for lead in best if self._owns(host_of(lead.url))]

    def _allowed(self, tx: Transaction, leads: list[Lead]) -> list[Lead]:
        # A young crawl does not run ahead of its learning, which would waste the budget.
        is_ahead = self.fetched >= next_refit(len(self.learner.ranker.scores))
        if self._is_young and (is_ahead or self.has_much_to_learn):
            return []
        # A new lesson may have queued pages that we still hold.
        held = self._keeper.shelved(a.id for a in leads) if self.has_much_to_learn else set()
        return super()._allowed(tx, [lead for lead in leads if lead.id not in held])

    def _owns(self, host: str) -> bool:
        return seat_of(site_of(host), self._present) == self.writer.seat


@lru_cache(maxsize=50_000)
def seat_of(site: str, seats: tuple[int, ...]) -> int:
    """A site stays with one worker, which holds its cookies, robots.txt and discarded pages.

    By rendezvous hashing, so that only the sites of a worker that comes or goes move.
    """
    return max(seats, key=lambda seat: hashlib.blake2b(f"{seat} {site}".encode()).digest())
