"""What is fetched next: claims on the frontier, and the refits that reorder it."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from deepsift.crawl.archiving import rejudge_now
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.farms import FarmFilter
from deepsift.crawl.fetcher import Visit
from deepsift.crawl.helpers import Helpers, cores
from deepsift.crawl.learning.learner import FitResult
from deepsift.crawl.learning.rejudging import rejudge_later
from deepsift.crawl.pipeline import MAX_ATTEMPTS
from deepsift.net.messages import Request
from deepsift.store import checks, frontier, runs, triage
from deepsift.store.db.database import Transaction
from deepsift.store.frontier import UrlUpdate
from deepsift.store.queue import HostCapacity, Queue
from deepsift.text.urls import host_of
from deepsift.topic.leads import Lead

IN_STEP = 500  # pages, each of which can change what is best to fetch next
_LOOKAHEAD = 3  # seconds of work that may be claimed for one host
_MOST_FOR_HOST = 48
MOST_WAITING = 256  # pages
_REFIT_GROWTH, _REFIT_AT_LEAST = 1.15, 800


@dataclass(frozen=True, slots=True)
class Claim:
    visits: Sequence[Visit]
    rests: Mapping[str, float]  # when each host may next be asked, as earlier holders left it
    run: runs.Run
    goes_on: bool  # in other workers, though this one may have nothing to do
    has_untried: bool = False  # more of a long list wait for their first try


class Scheduler:
    """Its methods block, so the loop calls them in threads. Only `claim` may overlap another.

    On a cluster its duties are divided between the `Coordinator` and each `Worker`.
    """

    def __init__(self, context: CrawlContext) -> None:
        self.context, self._learner, self._hosts = context, context.learner, context.writer.hosts
        self._queue, self._farms = Queue(context.topic), FarmFilter(context.options, self._learner)
        self._next_refit, self._learned_at = 0.0, (0, 0)  # pages fetched, and the revision

    def reopen(self) -> None:
        """Queue the forms, and whatever else may work now."""
        context = self.context
        with context.writing() as tx:
            triage.set_aside(tx, context.topic)
            frontier.reopen(tx, context.topic, context.options.seeds, MAX_ATTEMPTS)
            context.prioritizer.follow_exclusions(tx)
            if context.options.uses_forms:
                context.prioritizer.take(tx, context.forms.resume(tx))

    def claim(self, most: int, busy: Counter[str], most_swept: int = 0) -> Claim:
        """Charge for the best leads and lease their hosts. `busy` counts the visits under way.

        There may be up to `most_swept` if they are of a long list, in which order hardly counts.
        """
        context, wide = self.context, max(most, self._count_swept(most_swept))
        best = self._best(wide, busy) if wide else []
        best[most:] = filter(context.prioritizer.is_swept, best[most:])
        with context.transaction(beside=self._claims_beside) as tx:
            self._look_around(tx)
            run = runs.get(tx, context.run)
            allowed = self._farms.admitted(tx, self._allowed(tx, best)[: run.left])
            leads = frontier.claim(tx, allowed, context.writer.id)
            run = replace(run, spent=run.spent + len(leads))
            rests = self._hosts.hold(tx, {*busy, *(host_of(a.url) for a in leads)}, context.pacer)
            self._hosts.ask(tx)
            has_untried = self._sweeps and self._queue.count_above(tx, frontier.UNTRIED, 1) > 0
            visits, goes_on = self._visits(tx, leads), self._goes_on(tx, run)
            paid = runs.charge_up_to(tx, run.id, len(leads))  # others may have spent meanwhile
            frontier.unclaim(tx, leads[paid:])
        return Claim(visits[:paid], rests, run, goes_on, has_untried)

    @property
    def _claims_beside(self) -> bool:
        return True

    @property
    def _sweeps(self) -> bool:
        return self.context.prioritizer.has_many_seeds

    def _count_swept(self, most: int) -> int:
        if not (most and self._sweeps):
            return 0
        with self.context.store.database.read() as tx:
            return self._queue.count_above(tx, frontier.URGENT, most)

    @property
    def tick(self) -> float:
        """The longest that finished visits wait for the rest of their batch."""
        return 0.2

    @property
    def cores(self) -> int:
        """How many it may keep busy."""
        return cores()

    @property
    def most_waiting(self) -> int:
        """How many finished visits may wait for their commit while further ones are claimed.

        None may while each page can change what is best to fetch next.
        """
        if self.context.options.strategy == "dfs":
            return 0
        if not self._learner.has_subject:
            return MOST_WAITING
        fetched = self.context.fetched
        return 0 if fetched < IN_STEP else min(fetched // 4, MOST_WAITING)

    @property
    def is_refit_due(self) -> bool:
        has_verdicts = self._learner.revision != self._learned_at[1]
        return has_verdicts or self.context.fetched - self._learner.skimmed >= self._next_refit

    @property
    def has_news(self) -> bool:
        return (self.context.fetched, self._learner.revision) != self._learned_at

    def refit(self) -> None:
        """The fit reads a snapshot. Only applying it makes other writers wait."""
        context = self.context
        self._learned_at = context.fetched, self._learner.revision
        self._next_refit, self._learner.skimmed = next_refit(context.fetched), 0
        if not self._learner.has_subject:
            return
        with context.store.database.read() as tx:
            fit = self._learner.fit(tx)
        if fit:
            self._apply(fit)

    def _apply(self, fit: FitResult) -> None:
        """Once a crawl on a server is under way, others wait only for the model and the fates."""
        context, sites = self.context, {page.lead.site_id for page in fit.pages}
        if context.fetched < IN_STEP or not context.store.database.is_shared:
            with context.writing(sites) as tx:
                self._learner.apply_fit(tx, fit)
                self._rejudge(tx, fit)
                context.prioritizer.rerank(tx)
            return
        pressing = self._learner.touches_fates(fit)
        with context.writing(sites) as tx:
            self._learner.save_model(tx, fit)
            self._rejudge(tx, fit.among(pressing))
        with context.transaction(beside=True) as tx:
            self._learner.save_words(tx, fit)
            rejudge_later(tx, self._learner, fit.among([not each for each in pressing]))
            context.prioritizer.rerank(tx)

    def next_due(self) -> float | None:
        with self.context.store.database.read() as tx:
            return self._queue.next_due(tx)

    def update_index(self, helpers: Helpers) -> None:
        self.context.store.update_index(wait=False, each=helpers.map)

    def _look_around(self, tx: Transaction) -> None:
        self._learner.sync(tx)
        self.context.prioritizer.follow_exclusions(tx)

    def _goes_on(self, tx: Transaction, run: runs.Run) -> bool:
        return False

    def _rejudge(self, tx: Transaction, fit: FitResult) -> None:
        rejudge_now(tx, self.context, fit)

    def _visits(self, tx: Transaction, leads: Sequence[Lead]) -> list[Visit]:
        """A form is filled in, and a recheck is made conditional."""
        known = checks.previous_versions(tx, [lead.id for lead in leads if lead.trial is None])

        def visit(lead: Lead) -> Visit:
            if lead.trial is not None:
                return self.context.forms.visit(tx, lead)
            previous = known.get(lead.id)
            headers = previous.conditions if previous else ()
            is_probe = previous is None and self.context.prioritizer.is_swept(lead)
            request = Request(lead.url, headers=headers)
            return Visit(lead, request, previous=previous, is_probe=is_probe)

        return list(map(visit, leads))

    def _depth(self, host: str) -> int:
        """How many visits to one host may be under way."""
        if self.context.pacer.ready_at(host) > time.time() + _LOOKAHEAD:
            return 0  # or new visits would keep a resting host leased for ever
        return self._depth_at(self.context.pacer.interval(host))

    def _depth_at(self, interval: float) -> int:
        if self.context.options.strategy == "dfs":
            return 1  # each page decides which comes next
        return min(_MOST_FOR_HOST, 1 + int(_LOOKAHEAD / max(interval, 0.01)))

    def _best(self, most: int, busy: Counter[str]) -> list[Lead]:
        """Sought in a snapshot, so that other writers need not wait for the search."""
        with self.context.store.database.read() as tx:
            left = runs.get(tx, self.context.run).left
            is_scarce = self.context.prioritizer.is_ranked and left < 20_000
            among = max(most, left // 4) if is_scarce else None
            closed = self._hosts.closed(tx, _LOOKAHEAD)
            return self._choose(
                tx, min(most, left), closed, lambda host: self._depth(host) - busy[host], among
            )

    def _choose(
        self, tx: Transaction, most: int, closed: set[str], room: HostCapacity, among: int | None
    ) -> list[Lead]:
        return self._queue.choose(tx, most, closed=closed, room=room, among=among)

    def _allowed(self, tx: Transaction, leads: list[Lead]) -> list[Lead]:
        """A host may have been taken since, and a page that is queued again be out of bounds."""
        if not leads:
            return []
        context, allowed = self.context, []
        closed = self._hosts.closed(tx, _LOOKAHEAD, {host_of(lead.url) for lead in leads})
        for lead in leads:
            if reason := context.url_filter.refusal(lead) or context.forms.refusal(tx, lead):
                frontier.settle(tx, [UrlUpdate(lead.id, "skipped", reason)])
                if reason.code == "query_refused":
                    context.prioritizer.take(tx, context.forms.withdraw(tx, lead))
            elif host_of(lead.url) not in closed:
                allowed.append(lead)
        ours = self._hosts.seize(tx, {host_of(lead.url) for lead in allowed}, context.pacer)
        return [lead for lead in allowed if host_of(lead.url) in ours]


def next_refit(fetched: int) -> float:
    return min(fetched * _REFIT_GROWTH + 3, fetched + _REFIT_AT_LEAST)
