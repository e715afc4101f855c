"""The crawl's bookkeeping: claims go out, visits come in, and each batch is one commit."""

import logging
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Lock

from deepsift.crawl import trails
from deepsift.crawl.bounds import REFUSALS
from deepsift.crawl.keeper import Keeper
from deepsift.crawl.learner import Learner
from deepsift.crawl.outcome import MAX_ATTEMPTS, Outcome, interpret, unreadable
from deepsift.crawl.rechecker import Rechecker
from deepsift.crawl.scout import Scout
from deepsift.crawl.settings import Settings
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.surfacer import Surfacer
from deepsift.crawl.traps import Traps
from deepsift.crawl.visitor import Visit
from deepsift.errors import DeepsiftError
from deepsift.net.pacer import Pacer
from deepsift.page.paging import next_page
from deepsift.page.repeats import repeated_links
from deepsift.store import frontier, pages, runs, verdicts
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.frontier import Settled
from deepsift.store.queue import Queue
from deepsift.store.saving import Content, Fetch
from deepsift.store.writers import Writer
from deepsift.text.urls import host_of
from deepsift.topic.leads import Lead, Via

log = logging.getLogger(__name__)
_LOOKAHEAD = 3  # seconds of work that may be claimed for one host
_MOST_FOR_HOST = 48
_IN_STEP, _MOST_WAITING = 500, 256  # pages
_REFIT_GROWTH, _REFIT_AT_LEAST = 1.15, 800


@dataclass(frozen=True, slots=True)
class Claim:
    visits: Sequence[Visit]
    rests: Mapping[str, float]  # when each host may next be asked, as earlier holders left it
    run: runs.Run


@dataclass(frozen=True, slots=True)
class _Reading:
    outcome: Outcome  # without its tree, as a whole batch of those could be huge
    fetch: Fetch | None
    content: Content | None = None
    leads: Sequence[Lead] = ()
    next_page: str | None = None  # of a form's results


class Clerk:
    """Its methods block, so the loop calls them in threads. Only `claim` may overlap another."""

    def __init__(self, store: Store, writer: Writer, topic: int, settings: Settings) -> None:
        self._store, self._writer, self._settings = store, writer, settings
        self.topic, self.queue = topic, Queue(topic)
        self._turn = Lock()  # SQLite's own lock is polled, which would starve one of the threads
        self._sites = SiteBook(store.database, topic)
        self._traps = Traps(topic, self._sites)
        self._next_refit, self._learned_at = 0.0, (0, 0)  # pages fetched, and the revision
        with self.writing() as tx:
            self.run = runs.start(tx, topic, settings.budget, settings.engine_budget).id
            self.learner = Learner(tx, topic, settings)
            self._keeper = Keeper(writer.archive, self.learner, self._sites)
            self._rechecker = Rechecker(topic, self._keeper, self.learner)
            self.scout = Scout(topic, settings, self.learner)
            self.fetched = pages.count(tx, topic)[0]
            frontier.reopen(tx, topic, settings.seeds, MAX_ATTEMPTS, REFUSALS)
            self.scout.follow_exclusions(tx)
            self.scout.take(tx, (Lead(url, "seed") for url in settings.seeds))
            self._surfacer = Surfacer(tx, topic, self.run, self.learner)
            self.scout.take(tx, self._surfacer.resume(tx) if settings.uses_forms else ())

    @contextmanager
    def writing(self) -> Iterator[Transaction]:
        """The archive reaches the disk before the rows that point into it."""
        with self._transaction() as tx:
            yield tx
            self._follow_people(tx)
            self._writer.archive.sync()

    def _follow_people(self, tx: Transaction) -> None:
        """A verdict may have come while this commit's pages were being judged."""
        if self.learner.follow_people(tx):
            verdicts.enforce(tx, self.topic)

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with self._turn, self._store.database.write() as tx:
            self._writer.renew(tx)
            yield tx

    def claim(self, most: int, busy: Counter[str], pacer: Pacer) -> Claim:
        """Charge for the best leads and lease their hosts. `busy` counts the visits under way."""

        def room(host: str) -> int:
            return self._depth(pacer, host) - busy[host]

        with self._transaction() as tx:
            self.learner.sync(tx)
            self.scout.follow_exclusions(tx)
            left = runs.get(tx, self.run).left
            closed = self._writer.closed_hosts(tx, _LOOKAHEAD)
            among = max(most, left // 4) if self.scout.is_ranked and left < 20_000 else None
            leads = self._allowed(tx, min(most, left), closed, room, among)
            frontier.claim(tx, leads, self._writer.id)
            runs.charge(tx, self.run, len(leads))
            hosts = {*busy, *(host_of(lead.url) for lead in leads)}
            rests = self._writer.hold(tx, hosts, pacer.ready_at)
            self._writer.ask_for_hosts(tx)
            visits = [self._surfacer.visit(tx, lead) for lead in leads]
            return Claim(self._rechecker.prepare(tx, visits), rests, runs.get(tx, self.run))

    def commit(self, visits: Sequence[Visit]) -> None:
        readings = [self._read_alone(visit) for visit in visits]
        outcomes = [each.outcome for each in readings]
        fetches = [each.fetch for each in readings if each.fetch]
        answers = [
            (each.outcome.visit.lead, each.content, each.next_page)
            for each in readings
            if each.outcome.visit.lead.trial and each.outcome.state not in ("queued", "redirected")
        ]
        with self.writing() as tx:
            self._keeper.save(tx, self.topic, self.run, fetches)
            self._rechecker.save(tx)
            frontier.settle(tx, (outcome.settled() for outcome in outcomes))
            self._close_loops(tx, outcomes)
            self.scout.take(tx, (a for each in readings for a in each.leads), self._traps.refusal)
            self._traps.settle(tx)
            asked = [lead for answer in answers for lead in self._surfacer.answered(tx, *answer)]
            self.scout.take(tx, [*asked, *self._surfacer.open_new(tx)])
            runs.charge(tx, self.run, len(fetches) - len(outcomes))
        self.fetched += sum(fetch.content is not None for fetch in fetches)

    @property
    def most_waiting(self) -> int:
        """How many finished visits may wait for their commit while further ones are claimed.

        None may while each page can change what is best to fetch next.
        """
        if self._settings.strategy == "dfs":
            return 0
        if not self.learner.has_subject:
            return _MOST_WAITING
        return 0 if self.fetched < _IN_STEP else min(self.fetched // 4, _MOST_WAITING)

    @property
    def has_much_to_learn(self) -> bool:
        return self.fetched >= self._next_refit or self.learner.revision != self._learned_at[1]

    @property
    def has_news(self) -> bool:
        return (self.fetched, self.learner.revision) != self._learned_at

    @property
    def must_stop(self) -> bool:
        return self._writer.must_stop

    def learn(self) -> None:
        self._learned_at = self.fetched, self.learner.revision
        self._next_refit = min(self.fetched * _REFIT_GROWTH + 3, self.fetched + _REFIT_AT_LEAST)
        if not self.learner.has_subject:
            return
        with self._store.database.read() as tx:
            lesson = self.learner.study(tx)
        if lesson:
            with self.writing() as tx:
                self.learner.adopt(tx, lesson)
                self._keeper.rejudge(tx, lesson)
                if self.scout.is_ranked:
                    self.scout.rerank(tx)

    def _read_alone(self, visit: Visit) -> _Reading:
        """A page that trips up our own code must not end this crawl, and then each resumed one."""
        try:
            return self._read(visit)
        except (OSError, DeepsiftError):
            raise  # the workspace's trouble, not the page's
        except Exception as error:
            log.debug("%s could not be read.", visit.lead.url, exc_info=True)
            outcome = unreadable(visit, error)
            return _Reading(outcome, self._keeper.judge(outcome))

    def _read(self, visit: Visit) -> _Reading:
        outcome, fetch, content = self._rechecker.judge(interpret(visit))
        leads = list(self._leads(outcome, content)) if fetch else []
        if content and not visit.lead.trial:
            self._traps.study(visit.lead, content.page)
        following = next_page(outcome.dom) if visit.lead.trial and outcome.dom else None
        return _Reading(replace(outcome, dom=None), fetch, content, leads, following)

    def _depth(self, pacer: Pacer, host: str) -> int:
        """How many visits to one host may be under way."""
        if pacer.ready_at(host) > time.time() + _LOOKAHEAD:
            return 0  # or new visits would keep a resting host leased for ever
        if self._settings.strategy == "dfs":
            return 1  # each page decides which comes next
        return min(_MOST_FOR_HOST, 1 + int(_LOOKAHEAD / max(pacer.gap(host), 0.01)))

    def _allowed(
        self,
        tx: Transaction,
        most: int,
        closed: set[str],
        room: Callable[[str], int],
        among: int | None,
    ) -> list[Lead]:
        """A page that is queued for a second fetch may lie out of bounds by now."""
        while True:
            leads = self.queue.choose(tx, most, closed=closed, room=room, among=among)
            reasons = {lead.id: self.scout.bounds.refusal(lead) for lead in leads}
            if not any(reasons.values()):
                return leads
            frontier.settle(tx, (Settled(id, "skipped", why) for id, why in reasons.items() if why))

    def _leads(self, outcome: Outcome, content: Content | None) -> Iterable[Lead]:
        lead, settings = outcome.visit.lead, self._settings
        if outcome.redirect:
            yield trails.from_redirect(lead, outcome.redirect)
        if content and (refresh := outcome.refresh or content.page.refresh):
            yield trails.from_redirect(replace(lead, trial=None), refresh)
        if settings.uses_forms:
            yield from self._surfacer.look(outcome, content)
        if outcome.feed:
            yield from trails.from_feed(lead, outcome.feed)
        if content is None or lead.trial:
            return  # the surfacer picks the results from among a result page's links
        page, is_notable = content.page, content.kept or lead.is_urgent
        if is_notable or settings.strategy != "paper":
            yield from trails.from_page(lead, content, self._vias(outcome, content))
        if is_notable:
            upward = content.kept and settings.keep != "all"
            yield from trails.around_kept_page(outcome.visit, page, upward=upward)

    def _vias(self, outcome: Outcome, content: Content) -> dict[str, Via]:
        """Menus, and the next page of an off-topic list, say nothing of where they lead."""
        if not self.scout.is_ranked:
            return {}
        marks = self._sites.of(content.page.url).repeats.marks
        vias: dict[str, Via] = dict.fromkeys(repeated_links(content.page, marks), "menu")
        is_hub = outcome.visit.lead.via in ("menu", "next", "parent") and not content.kept
        if is_hub and outcome.dom and (following := next_page(outcome.dom)):
            vias[following] = "next"
        return vias

    def _close_loops(self, tx: Transaction, outcomes: Sequence[Outcome]) -> None:
        """A ring of redirects gets one more request, as it may have handed over a cookie."""
        for lead in (each.visit.lead for each in outcomes if each.state == "redirected"):
            ring = frontier.loop_through(tx, self.topic, lead.url)
            if any(each.attempts > 1 for each in ring):
                frontier.settle(tx, [Settled(lead.id, "failed", "redirects in a loop")])
            else:
                frontier.revisit(tx, [target.id for target in ring[1:2]])
