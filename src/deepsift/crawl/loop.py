"""The crawl loop. It does the waiting, while claims, steps and commits run in other threads."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, closing
from functools import partial
from itertools import islice
from threading import Event

from deepsift.crawl import outage, recheck
from deepsift.crawl.committer import Committer
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.fetcher import PATIENCE, Fetcher, SubrequestBudget, Visit
from deepsift.crawl.filters import UrlFilter
from deepsift.crawl.helpers import Helpers
from deepsift.crawl.official import read_official
from deepsift.crawl.pipeline import PageResult, process
from deepsift.crawl.plugins import run_plugins
from deepsift.crawl.reading_ahead import ReadAhead
from deepsift.crawl.rendering import Renderer
from deepsift.crawl.scheduler import Claim, Scheduler
from deepsift.crawl.sources.engines import EngineReply, EngineSource
from deepsift.engines.meta import MetaSearch
from deepsift.errors import ProxyError
from deepsift.net.client import Client
from deepsift.net.descriptors import most_requests
from deepsift.net.guard import Guard
from deepsift.options import CrawlOptions
from deepsift.store import checks, pages, runs
from deepsift.store.db.database import Transaction, chunks
from deepsift.store.folder import Store
from deepsift.store.runs import Run
from deepsift.store.writers import Writer
from deepsift.text.urls import host_of
from deepsift.topic.authority import authority

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

Report = Callable[[], None]
_NARROWEST, _WIDEST, _MOST_AT_ONCE = 4, 128, 256
_SWEPT_AT_ONCE, _MOST_UNSETTLED = 512, 2048  # visits of a long list: in one claim, and finished
_MOST_HELD = 64_000_000  # bytes of the finished ones
_BACKLOG = 32  # finished visits
_SILENT = 3  # seconds after which a host that has not answered may have to give way
_SLOW = 2  # seconds after which a visit no longer holds back new ones
_GRACE = 2  # seconds that requests on the wire get after a stop
_LONGEST_IDLE = 120
_INDEX_EVERY = 10


class Loop:
    def __init__(self, scheduler: Scheduler, engines: EngineSource, fetcher: Fetcher) -> None:
        self._scheduler, self._engines = scheduler, engines
        self._context, self._committer = scheduler.context, Committer(scheduler.context)
        self._fetcher, self._pacer = fetcher, scheduler.context.pacer
        self._helpers = Helpers(scheduler.cores)
        self._ahead = ReadAhead(scheduler.context, self._helpers)
        self._visits: dict[asyncio.Task[None], tuple[Visit, float]] = {}
        self._finished: list[Visit] = []  # until they are committed
        self._settling: asyncio.Task[None] | None = None
        self._asking: asyncio.Task[None] | None = None
        self._replies: list[EngineReply] = []
        self._indexed_at = time.monotonic()
        self._is_winding_down = False
        self._most_requests = most_requests()
        self._has_untried = False  # of a long list, as of the last claim
        self._outage: ProxyError | None = None  # it stops the loop, and is raised once all is saved

    async def run(self, stop: Event, report: Report) -> str | None:
        """Returns why the run is finished, or None if it was stopped."""
        try:
            while not (stop.is_set() or self._context.writer.must_stop or self._outage):
                may_claim = self._room() or self._has_untried or not self._settling
                if may_claim and (ending := await self._advance()):
                    if self._helpers.are_running:
                        await asyncio.to_thread(self._scheduler.update_index, self._helpers)
                    return ending
                self._recall()
                await self._wait(self._scheduler.tick)
                self._collect()
                if not self._scheduler.most_waiting and self._settling:
                    await self._settling
                    self._settling = None
                report()
            await self._wind_down()
            if self._outage:
                raise self._outage
            return None
        finally:
            for task in self._requests:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            self._context.pictures.close()
            self._helpers.close()

    @property
    def _requests(self) -> list[asyncio.Task[None]]:
        return [*self._visits, *self._context.icons.tasks, *filter(None, [self._asking])]

    @property
    def _tasks(self) -> list[asyncio.Task[None]]:
        return [*self._requests, *filter(None, [self._settling])]

    async def _advance(self) -> str | None:
        claim = await self._launch()
        goes_on = self._tasks or self._finished or claim.goes_on
        ending = None if goes_on else await self._ending(claim.run)
        send, is_last = self._fetcher.send_later, ending is not None
        if claim.run.left and await self._context.icons.start(send, is_last=is_last):
            return None
        return ending

    async def _launch(self) -> Claim:
        rooms = self._room(), self._busy(), self._sweeping_room()
        claim = await asyncio.to_thread(self._scheduler.claim, *rooms)
        self._has_untried = claim.has_untried
        if claim.has_untried and not (claim.run.left and len(self._visits) < self._most_requests):
            self._give_way()
        for host, until in claim.rests.items():
            self._pacer.hold(host, until)
        for visit in claim.visits:
            visit.may_wait = True
            self._visits[asyncio.create_task(self._fetcher.visit(visit))] = visit, time.monotonic()
        due = not (self._visits or self._settling or claim.goes_on) or _engines_are_due(claim.run)
        if self._asking is None and claim.run.left and due:
            await self._engines.study()
            self._ask()
        elif self._asking is None and claim.run.budget and self._engines.may_have_urgent:
            self._ask(only_urgent=True)  # these do not wait for the crawl to get on
        return claim

    def _recall(self) -> None:
        """Visits in line for a host that has asked for a long rest go back to the frontier."""
        limit = time.time() + PATIENCE
        for task, (visit, _) in self._visits.items():
            if visit.sent_at is None and self._pacer.ready_at(host_of(visit.lead.url)) > limit:
                task.cancel()

    def _give_way(self) -> None:
        """Silent hosts make room for untried ones. On their second try they get all their time."""
        limit = time.monotonic() - _SILENT
        probes = ((a, b) for a, (b, started) in self._visits.items() if started < limit)
        silent = ((a, b) for a, b in probes if _is_unanswered(b) and not b.lead.attempts)
        for task, visit in islice(silent, _SWEPT_AT_ONCE):
            visit.gave_way |= task.cancel()

    def _ask(self, *, only_urgent: bool = False) -> None:
        if questions := self._engines.questions(only_urgent=only_urgent):
            self._asking = asyncio.create_task(self._engines.ask(questions, self._replies))

    def _room(self) -> int:
        """Few visits at first, when each page changes what is best to fetch next."""
        width = self._context.fetched // 12 if self._context.learner.has_subject else _WIDEST
        starts = [started for visit, started in self._visits.values() if not _is_unanswered(visit)]
        fresh = sum(time.monotonic() - started < _SLOW for started in starts)
        room = min(max(width, _NARROWEST), _WIDEST) - fresh
        unsettled = self._scheduler.most_waiting - len(self._finished) if self._finished else room
        free = min(_MOST_AT_ONCE - len(starts), self._most_requests - len(self._visits))
        return max(0, min(room, unsettled, free))

    def _sweeping_room(self) -> int:
        """Waiting for a dead host costs next to nothing, so as many are asked as files allow."""
        free = self._most_requests - len(self._visits)
        if sum(len(each.response.body) for each in self._finished if each.response) > _MOST_HELD:
            return 0
        return max(0, min(_SWEPT_AT_ONCE, free, _MOST_UNSETTLED - len(self._finished)))

    def _busy(self) -> Counter[str]:
        return Counter(host_of(visit.lead.url) for visit, _ in self._visits.values())

    async def _ending(self, run: Run) -> str | None:
        if self._scheduler.has_news:  # a refit may bring new words and pages to fetch
            await asyncio.to_thread(self._scheduler.refit)
            return None
        if not run.left:
            return "the budget is spent"
        if (due := self._scheduler.next_due()) is None:
            return "there is nothing left to fetch"
        if due > time.time() + _LONGEST_IDLE + self._pacer.gap(""):
            return f"the remaining sites ask us to wait {(due - time.time()) / 60:.0f} minutes"
        return None

    async def _wait(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        else:
            await asyncio.sleep(self._scheduler.tick / 2)

    def _collect(self) -> None:
        """Gather what has finished, and commit it unless a commit is still under way."""
        done = [task for task in self._tasks if task.done()]
        for task in done:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, ProxyError):
                self._outage = error
            elif error:
                raise error  # a fault in our own code must not pass for a failed page
        self._finished += [self._visits.pop(task)[0] for task in done if task in self._visits]
        self._context.icons.tasks.difference_update(done)
        if self._settling in done:
            self._settling = None
        is_answered = self._asking is not None and self._asking.done()
        has_chores = self._is_index_due or self._scheduler.is_refit_due
        if self._settling is None and (self._finished or is_answered or has_chores):
            self._settling = asyncio.create_task(self._work_off(is_answered=is_answered))

    async def _work_off(self, *, is_answered: bool) -> None:
        """A backlog does not wait for the next tick."""
        await self._hand_over(is_answered=is_answered)
        while len(self._finished) >= _BACKLOG and not (self._asking and self._asking.done()):
            await self._hand_over(is_answered=False)

    async def _hand_over(self, *, is_answered: bool) -> None:
        count = min(len(self._finished), _WIDEST)
        replies = self._replies if is_answered else None
        waiting = await asyncio.to_thread(self._settle, count, replies)
        del self._finished[:count]
        for result in waiting:
            self._read_pictures(result)
        if is_answered:  # only now, or the same questions would be asked again
            self._replies, self._asking = [], None

    def _read_pictures(self, result: PageResult) -> None:
        """The page is under way once more. After a stop it is committed without them."""
        visit, send = result.visit, self._fetcher.send_later
        visit.may_wait = False
        if self._is_winding_down:
            self._finished.append(visit)
        else:
            reading = self._context.pictures.read(visit.lead.url, result.awaited, send)
            self._visits[asyncio.create_task(reading)] = visit, time.monotonic()

    @property
    def _is_index_due(self) -> bool:
        return time.monotonic() - self._indexed_at > _INDEX_EVERY

    def _settle(self, count: int, replies: list[EngineReply] | None) -> list[PageResult]:
        """The first so many finished visits. Returns the pages that wait for their pictures."""
        results = [process(a, self._context) for a in self._ahead.through(self._finished, count)]
        if ready := [each for each in results if not each.awaited]:
            self._committer.commit(ready)
        if self._scheduler.is_refit_due:
            self._scheduler.refit()
        if replies is not None:
            self._engines.commit(replies)
        if self._is_index_due:
            self._scheduler.update_index(self._helpers)
            self._indexed_at = time.monotonic()
        return [each for each in results if each.awaited]

    async def _wind_down(self) -> None:
        """What is on the wire may finish. The rest is given back, with its charge."""
        self._is_winding_down = True
        for task in self._requests:
            if task not in self._visits or self._visits[task][0].sent_at is None:
                task.cancel()
        await self._wait(_GRACE)
        for task in self._requests:
            task.cancel()
        await self._wait(_GRACE)
        self._collect()
        while self._settling:
            await self._settling
            self._collect()


def _is_unanswered(visit: Visit) -> bool:
    return visit.is_probe and not visit.is_answered


def _engines_are_due(run: Run) -> bool:
    """Queries are spread over the first half of a crawl, as later ones use learned words."""
    progress = run.spent / min(run.budget, 1000) if run.budget else 1
    return run.engine_spent <= run.engine_budget * (0.1 + 2 * progress)


class LocalRunner:
    """Runs a whole crawl in this process."""

    _scheduler = Scheduler

    def writer(self, tx: Transaction, store: Store, topic: int, options: CrawlOptions) -> Writer:
        return Writer(tx, store, topic, options.delay)

    def crawl(
        self,
        store: Store,
        writer: Writer,
        options: CrawlOptions,
        stop: Event,
        report: Report,
        *,
        is_round: bool = False,
    ) -> None:
        """With `is_round` it is part of a watch's round, which the caller concludes."""
        started = time.time()
        with closing(writer):
            scheduler = self._begin(store, writer, options, stop, is_round=is_round)
            ending = self._fetch(scheduler, stop, report)
            if ending and options.official:
                scheduler.refit()  # icons are fetched last, and one may be the brand's
            if ending:
                _rank_pages(scheduler.context)
                run_plugins(scheduler.context, "enricher", stop)
            with scheduler.context.writing() as tx:
                if is_round:
                    recheck.mark_new(tx, writer.topic)
                else:
                    recheck.conclude(tx, writer.topic)  # rechecks that a stopped round left
                    outage.excuse(tx, scheduler.context.run, started)
                runs.update(tx, scheduler.context.run, ending=ending)
            store.update_index(wait=True)  # while the writer lives, the status is "running"

    def _begin(
        self, store: Store, writer: Writer, options: CrawlOptions, stop: Event, *, is_round: bool
    ) -> Scheduler:
        with store.database.write() as tx:
            recheck.conclude(tx, writer.topic)  # a round that was killed
            run = self._start(tx, writer.topic, options)
        scheduler = self._scheduler(CrawlContext(store, writer, options, run.id))
        scheduler.reopen()
        read_official(scheduler.context, partial(_official_fetcher, scheduler.context), stop)
        scheduler.refit()  # examples, or keywords that are new since the last run
        self._gather(scheduler.context, stop)
        if is_round:
            with scheduler.context.writing() as tx:
                recheck.begin(tx, writer.topic, run.left)
                runs.update(tx, run.id, watched=checks.count_watched(tx, writer.topic))
        return scheduler

    def _start(self, tx: Transaction, topic: int, options: CrawlOptions) -> Run:
        return runs.start(tx, topic, options.budget, options.engine_budget)

    def _gather(self, context: CrawlContext, stop: Event) -> None:
        run_plugins(context, "source", stop)

    def _fetch(self, scheduler: Scheduler, stop: Event, report: Report) -> str | None:
        return work(scheduler, stop, report)


def work(scheduler: Scheduler, stop: Event, report: Report) -> str | None:
    """Returns why the run is finished, or None if it was stopped."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        ending = runner.run(_loop(scheduler, stop, report))
    scheduler.claim(0, Counter())  # leaves each host's rest for the next crawl
    return ending


async def _loop(scheduler: Scheduler, stop: Event, report: Report) -> str | None:
    context, options = scheduler.context, scheduler.context.options

    def charge(take_one: Callable[[Transaction, int], bool]) -> bool:
        with context.store.database.write_beside() as tx:
            return take_one(tx, context.run)

    async with (
        MetaSearch(
            options.engines,
            timeout=options.timeout,
            delay=options.delay,
            proxy=options.proxy,
            charge=lambda: charge(runs.charge_engine),
        ) as meta,
        open_fetcher(context, lambda: charge(runs.charge_one)) as fetcher,
    ):
        return await Loop(scheduler, EngineSource(context, meta), fetcher).run(stop, report)


@asynccontextmanager
async def open_fetcher(
    context: CrawlContext, charge: Callable[[], bool], url_filter: UrlFilter | None = None
) -> AsyncIterator[Fetcher]:
    """`charge` pays for a request that a page's script makes."""
    options, url_filter = context.options, url_filter or context.url_filter
    subrequests = SubrequestBudget(charge, context.borrow, context.writer.hosts.borrowed)
    async with (
        Client(
            Guard(options.allow_net),
            timeout=options.timeout,
            proxy=options.proxy,
            lenient=True,
            resolver=options.resolver,
        ) as client,
        Renderer(options, url_filter) as renderer,
        aclosing(Fetcher(client, context.pacer, url_filter, renderer, subrequests)) as fetcher,
    ):
        yield fetcher


def _official_fetcher(
    context: CrawlContext, url_filter: UrlFilter
) -> AbstractAsyncContextManager[Fetcher]:
    def charge() -> bool:
        with context.transaction() as tx:
            return runs.charge_one(tx, context.run)

    return open_fetcher(context, charge, url_filter)


def _rank_pages(context: CrawlContext) -> None:
    with context.store.database.read() as tx:
        ranks = authority(pages.kept_urls(tx, context.topic), pages.kept_links(tx, context.topic))
        for some in chunks(ranks):
            with context.transaction(beside=True) as writing:
                pages.set_authority(writing, dict(some))
