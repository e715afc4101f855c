"""The crawl's bookkeeping: claims go out, visits come in, and each batch is one commit."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Lock

from deepsift.crawl.bounds import DEED, REFUSALS
from deepsift.crawl.examiner import Examiner
from deepsift.crawl.keeper import Keeper, languages
from deepsift.crawl.learner import Learner, Lesson
from deepsift.crawl.outcome import MAX_ATTEMPTS, Outcome
from deepsift.crawl.rechecker import Rechecker
from deepsift.crawl.scout import Scout
from deepsift.crawl.settings import Settings
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.surfacer import QUERY_REFUSALS, Surfacer
from deepsift.crawl.traps import Traps
from deepsift.crawl.visitor import Visit
from deepsift.net.pacer import Pacer
from deepsift.store import frontier, pages, runs, saving, verdicts
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.frontier import Settled
from deepsift.store.queue import Queue, Room
from deepsift.store.writers import LEASE_SECONDS, Writer
from deepsift.text.urls import host_of
from deepsift.topic.leads import Lead

IN_STEP = 500  # pages, each of which can change what is best to fetch next
_LOOKAHEAD = 3  # seconds of work that may be claimed for one host
_MOST_FOR_HOST = 48
_MOST_WAITING = 256  # pages
_REFIT_GROWTH, _REFIT_AT_LEAST = 1.15, 800


@dataclass(frozen=True, slots=True)
class Claim:
    visits: Sequence[Visit]
    rests: Mapping[str, float]  # when each host may next be asked, as earlier holders left it
    run: runs.Run
    goes_on: bool  # in other workers, though this one may have nothing to do


class Clerk:
    """Its methods block, so the loop calls them in threads. Only `claim` may overlap another.

    Alone it does everything. On a cluster its duties are divided between `Chief` and `Hand`.
    """

    def __init__(self, store: Store, writer: Writer, settings: Settings, run: int) -> None:
        self.store, self.writer, self.settings, self.run = store, writer, settings, run
        self.topic = topic = writer.topic
        self.pacer = Pacer(settings.delay, self._is_leased)
        self._queue, sites = Queue(topic), SiteBook(store.database, topic)
        self._turn = Lock()  # SQLite's own lock is polled, which would starve one of the threads
        self._traps = Traps(topic, sites)
        self._next_refit, self._learned_at = 0.0, (0, 0)  # pages fetched, and the revision
        self._renewed_at = time.time()
        with store.database.read() as tx:
            self.learner = Learner(tx, topic, settings)
            self.fetched = pages.count(tx, topic)[0]
            self._surfacer = Surfacer(tx, topic, run, self.learner)
        self._keeper = Keeper(writer.archive, self.learner, sites)
        self._rechecker = Rechecker(topic, self._keeper, self.learner)
        self.scout = Scout(topic, settings, self.learner)
        parts = self._keeper, self._rechecker, self._surfacer, self._traps, sites
        self._examiner = Examiner(settings, self.scout.is_ranked, *parts)

    def sow(self) -> None:
        """Queue the seeds, the forms, and whatever else may work now."""
        seeds = self.settings.seeds
        with self.writing() as tx:
            frontier.reopen(tx, self.topic, seeds, MAX_ATTEMPTS, (*REFUSALS, *QUERY_REFUSALS))
            self.scout.follow_exclusions(tx)
            self.scout.take(tx, (Lead(url, "seed") for url in seeds))
            self.scout.take(tx, self._surfacer.resume(tx) if self.settings.uses_forms else ())

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """The archive reaches the disk before the rows that point into it."""
        with self._transaction() as tx:
            yield tx
            if self.learner.follow_people(tx):  # a verdict came while these pages were judged
                verdicts.enforce(tx, self.topic)
            self.writer.archive.sync()

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with self._turn, self.store.database.write() as tx:
            started = time.time()
            self.writer.renew(tx)
            yield tx
        self._renewed_at = started

    def _is_leased(self) -> bool:
        """After a stall, nothing is sent until it is certain that the hosts are still ours."""
        return time.time() - self._renewed_at < LEASE_SECONDS / 2

    def claim(self, most: int, busy: Counter[str]) -> Claim:
        """Charge for the best leads and lease their hosts. `busy` counts the visits under way."""
        best = self._best(most, busy) if most else []
        with self._transaction() as tx:
            self._look_around(tx)
            run = runs.get(tx, self.run)
            leads = frontier.claim(tx, self._allowed(tx, best)[: run.left], self.writer.id)
            runs.charge(tx, self.run, len(leads))
            run = replace(run, spent=run.spent + len(leads))
            hosts = {*busy, *(host_of(lead.url) for lead in leads)}
            rests = self.writer.hosts.hold(tx, hosts, self.pacer)
            self.writer.hosts.ask(tx)
            visits = self._rechecker.prepare(tx, [self._surfacer.visit(tx, a) for a in leads])
            return Claim(visits, rests, run, self._goes_on(tx, run))

    def borrow(self, host: str) -> float | None:
        with self._transaction() as tx:
            return self.writer.hosts.borrow(tx, host, self.pacer)

    def commit(self, visits: Sequence[Visit]) -> None:
        readings = [self._examiner.read(visit) for visit in visits]
        outcomes = [each.outcome for each in readings]
        fetches = [each.fetch for each in readings if each.fetch]
        answers = [
            (each.outcome.visit.lead, each.content, each.next_page)
            for each in readings
            if each.outcome.visit.lead.trial and each.outcome.state not in ("queued", "redirected")
        ]
        buttons = {url: DEED for each in readings for url in each.buttons}
        # What is slow is done before other writers have to wait.
        codes = languages({each.url_id: each.content for each in fetches if each.content})
        self.writer.archive.sync()
        with self.writing() as tx:
            saving.save(tx, self.topic, self.run, fetches)
            pages.set_languages(tx, codes)
            self._rechecker.save(tx)
            frontier.settle(tx, (outcome.settled() for outcome in outcomes))
            self._close_loops(tx, outcomes)
            found = (lead for each in readings for lead in each.leads)
            self.scout.take(tx, found, lambda a: buttons.get(a.url) or self._traps.refusal(a))
            self._traps.settle(tx)
            asked = [lead for answer in answers for lead in self._surfacer.answered(tx, *answer)]
            self.scout.take(
                tx, [*asked, *self._surfacer.open_new(tx)], lambda a: buttons.get(a.url)
            )
            runs.charge(tx, self.run, len(fetches) - len(outcomes))
            self.fetched += sum(fetch.content is not None for fetch in fetches)

    @property
    def tick(self) -> float:
        """The longest that finished visits wait for the rest of their batch."""
        return 0.2

    @property
    def most_waiting(self) -> int:
        """How many finished visits may wait for their commit while further ones are claimed.

        None may while each page can change what is best to fetch next.
        """
        if self.settings.strategy == "dfs":
            return 0
        if not self.learner.has_subject:
            return _MOST_WAITING
        return 0 if self.fetched < IN_STEP else min(self.fetched // 4, _MOST_WAITING)

    @property
    def has_much_to_learn(self) -> bool:
        return self.fetched >= self._next_refit or self.learner.revision != self._learned_at[1]

    @property
    def has_news(self) -> bool:
        return (self.fetched, self.learner.revision) != self._learned_at

    def learn(self) -> None:
        self._learned_at = self.fetched, self.learner.revision
        self._next_refit = next_refit(self.fetched)
        if not self.learner.has_subject:
            return
        with self.store.database.read() as tx:
            lesson = self.learner.study(tx)
        if lesson:
            with self.writing() as tx:
                self.learner.adopt(tx, lesson)
                self._rejudge(tx, lesson)
                if self.scout.is_ranked:
                    self.scout.rerank(tx)

    def next_due(self) -> float | None:
        with self.store.database.read() as tx:
            return self._queue.next_due(tx)

    def update_index(self) -> None:
        self.store.update_index(wait=False)

    def _look_around(self, tx: Transaction) -> None:
        self.learner.sync(tx)
        self.scout.follow_exclusions(tx)

    def _goes_on(self, tx: Transaction, run: runs.Run) -> bool:
        return False

    def _rejudge(self, tx: Transaction, lesson: Lesson) -> None:
        self._keeper.rejudge(tx, lesson)

    def _depth(self, host: str) -> int:
        """How many visits to one host may be under way."""
        if self.pacer.ready_at(host) > time.time() + _LOOKAHEAD:
            return 0  # or new visits would keep a resting host leased for ever
        return self._depth_at(self.pacer.interval(host))

    def _depth_at(self, interval: float) -> int:
        if self.settings.strategy == "dfs":
            return 1  # each page decides which comes next
        return min(_MOST_FOR_HOST, 1 + int(_LOOKAHEAD / max(interval, 0.01)))

    def _best(self, most: int, busy: Counter[str]) -> list[Lead]:
        """Sought in a snapshot, so that other writers need not wait for the search."""
        with self.store.database.read() as tx:
            left = runs.get(tx, self.run).left
            among = max(most, left // 4) if self.scout.is_ranked and left < 20_000 else None
            closed = self.writer.hosts.closed(tx, _LOOKAHEAD)
            return self._choose(
                tx, min(most, left), closed, lambda host: self._depth(host) - busy[host], among
            )

    def _choose(
        self, tx: Transaction, most: int, closed: set[str], room: Room, among: int | None
    ) -> list[Lead]:
        return self._queue.choose(tx, most, closed=closed, room=room, among=among)

    def _allowed(self, tx: Transaction, leads: list[Lead]) -> list[Lead]:
        """A host may have been taken since, and a page that is queued again be out of bounds."""
        if not leads:
            return []
        closed = self.writer.hosts.closed(tx, _LOOKAHEAD, {host_of(lead.url) for lead in leads})
        reasons = {
            a.id: self.scout.bounds.refusal(a) or self._surfacer.refusal(tx, a) for a in leads
        }
        frontier.settle(tx, (Settled(id, "skipped", why) for id, why in reasons.items() if why))
        for lead in (each for each in leads if reasons[each.id] in QUERY_REFUSALS):
            self.scout.take(tx, self._surfacer.withdraw(tx, lead))
        return [a for a in leads if not reasons[a.id] and host_of(a.url) not in closed]

    def _close_loops(self, tx: Transaction, outcomes: Sequence[Outcome]) -> None:
        """A ring of redirects gets one more request, as it may have handed over a cookie."""
        for lead in (each.visit.lead for each in outcomes if each.state == "redirected"):
            ring = frontier.loop_through(tx, self.topic, lead.url)
            if any(each.attempts > 1 for each in ring):
                frontier.settle(tx, [Settled(lead.id, "failed", "redirects in a loop")])
            else:
                frontier.revisit(tx, [target.id for target in ring[1:2]])


def next_refit(fetched: int) -> float:
    return min(fetched * _REFIT_GROWTH + 3, fetched + _REFIT_AT_LEAST)
