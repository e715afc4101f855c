"""The crawl loop. It does the waiting; the clerk does the thinking, in other threads."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from threading import Event

from deepsift.crawl.clerk import Claim, Clerk
from deepsift.crawl.prospector import Prospector, Reply
from deepsift.crawl.visitor import PATIENCE, Visit, Visitor
from deepsift.errors import ProxyError
from deepsift.store.runs import Run
from deepsift.text.urls import host_of

_NARROWEST, _WIDEST, _MOST_AT_ONCE = 4, 128, 256
_SLOW = 2  # seconds after which a visit no longer holds back new ones
_GRACE = 2  # seconds that requests on the wire get after a stop
_LONGEST_IDLE = 120
_INDEX_EVERY = 10


class Loop:
    def __init__(self, clerk: Clerk, prospector: Prospector, visitor: Visitor) -> None:
        self._clerk, self._prospector = clerk, prospector
        self._visitor, self._pacer = visitor, clerk.pacer
        self._visits: dict[asyncio.Task[None], tuple[Visit, float]] = {}
        self._finished: list[Visit] = []  # until they are committed
        self._settling: asyncio.Task[None] | None = None
        self._asking: asyncio.Task[None] | None = None
        self._replies: list[Reply] = []
        self._indexed_at = time.monotonic()
        self._outage: ProxyError | None = None  # it stops the loop, and is raised once all is saved

    async def run(self, stop: Event, report: Callable[[], None]) -> str | None:
        """Returns why the run is finished, or None if it was stopped."""
        try:
            while not (stop.is_set() or self._clerk.writer.must_stop or self._outage):
                if (self._room() or not self._settling) and (ending := await self._advance()):
                    return ending
                self._recall()
                await self._wait(self._clerk.tick)
                self._collect()
                if not self._clerk.most_waiting and self._settling:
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

    @property
    def _requests(self) -> list[asyncio.Task[None]]:
        return [*self._visits, *filter(None, [self._asking])]

    @property
    def _tasks(self) -> list[asyncio.Task[None]]:
        return [*self._requests, *filter(None, [self._settling])]

    async def _advance(self) -> str | None:
        claim = await self._launch()
        goes_on = self._tasks or self._finished or claim.goes_on
        return None if goes_on else await self._ending(claim.run)

    async def _launch(self) -> Claim:
        claim = await asyncio.to_thread(self._clerk.claim, self._room(), self._busy())
        for host, until in claim.rests.items():
            self._pacer.hold(host, until)
        for visit in claim.visits:
            self._visits[asyncio.create_task(self._visitor.visit(visit))] = visit, time.monotonic()
        due = not (self._visits or self._settling or claim.goes_on) or _engines_are_due(claim.run)
        if self._asking is None and claim.run.left and due:
            self._ask()
        return claim

    def _recall(self) -> None:
        """Visits in line for a host that has asked for a long rest go back to the frontier."""
        limit = time.time() + PATIENCE
        for task, (visit, _) in self._visits.items():
            if visit.sent_at is None and self._pacer.ready_at(host_of(visit.lead.url)) > limit:
                task.cancel()

    def _ask(self) -> None:
        if questions := self._prospector.questions():
            self._asking = asyncio.create_task(self._prospector.ask(questions, self._replies))

    def _room(self) -> int:
        """Few visits at first, when each page changes what is best to fetch next."""
        width = self._clerk.fetched // 12 if self._clerk.learner.has_subject else _WIDEST
        fresh = sum(time.monotonic() - started < _SLOW for _, started in self._visits.values())
        room = min(max(width, _NARROWEST), _WIDEST) - fresh
        unsettled = self._clerk.most_waiting - len(self._finished) if self._finished else room
        return max(0, min(room, unsettled, _MOST_AT_ONCE - len(self._visits)))

    def _busy(self) -> Counter[str]:
        return Counter(host_of(visit.lead.url) for visit, _ in self._visits.values())

    async def _ending(self, run: Run) -> str | None:
        if self._clerk.has_news:
            await asyncio.to_thread(self._clerk.learn)  # it may bring new words and pages to fetch
            return None
        if not run.left:
            return "the budget is spent"
        if (due := self._clerk.next_due()) is None:
            return "there is nothing left to fetch"
        if due > time.time() + _LONGEST_IDLE + self._pacer.gap(""):
            return f"the remaining sites ask us to wait {(due - time.time()) / 60:.0f} minutes"
        return None

    async def _wait(self, seconds: float) -> None:
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=seconds)
        else:
            await asyncio.sleep(self._clerk.tick / 2)

    def _collect(self) -> None:
        """Gather what has finished, and hand it to the clerk unless that is still at work."""
        done = [task for task in self._tasks if task.done()]
        for task in done:
            error = None if task.cancelled() else task.exception()
            if isinstance(error, ProxyError):
                self._outage = error
            elif error:
                raise error  # a fault in our own code must not pass for a failed page
        self._finished += [self._visits.pop(task)[0] for task in done if task in self._visits]
        if self._settling in done:
            self._settling = None
        is_answered = self._asking is not None and self._asking.done()
        has_chores = self._is_index_due or self._clerk.has_much_to_learn
        if self._settling is None and (self._finished or is_answered or has_chores):
            visits = self._finished[:_WIDEST]
            self._settling = asyncio.create_task(self._hand_over(visits, is_answered=is_answered))

    async def _hand_over(self, visits: list[Visit], *, is_answered: bool) -> None:
        await asyncio.to_thread(self._settle, visits, self._replies if is_answered else None)
        del self._finished[: len(visits)]
        if is_answered:  # only now, or the same questions would be asked again
            self._replies, self._asking = [], None

    @property
    def _is_index_due(self) -> bool:
        return time.monotonic() - self._indexed_at > _INDEX_EVERY

    def _settle(self, visits: list[Visit], replies: list[Reply] | None) -> None:
        if visits:
            self._clerk.commit(visits)
        if self._clerk.has_much_to_learn:
            self._clerk.learn()
        if replies is not None:
            self._prospector.commit(replies)
        if self._is_index_due:
            self._clerk.update_index()
            self._indexed_at = time.monotonic()

    async def _wind_down(self) -> None:
        """What is on the wire may finish. The rest is given back, with its charge."""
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


def _engines_are_due(run: Run) -> bool:
    """Queries are spread over the first half of a crawl, as later ones use learned words."""
    progress = run.spent / min(run.budget, 1000) if run.budget else 1
    return run.engine_spent <= run.engine_budget * (0.1 + 2 * progress)
