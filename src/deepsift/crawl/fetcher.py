"""One polite request: robots.txt first, then the host's turn, then the page."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from cachetools import LRUCache, TTLCache

from deepsift.crawl.filters import UrlFilter
from deepsift.crawl.gates import GateAction, may_be_gate, pass_gate
from deepsift.crawl.guessing import Outcome, as_error, locate
from deepsift.crawl.rendering import Renderer
from deepsift.crawl.transcribing import Transcriber
from deepsift.errors import FetchError, ProxyError, Reason, RefusedAddressError
from deepsift.net.attention import Attention
from deepsift.net.client import Client, retry_after
from deepsift.net.messages import Rendered, Request, Response
from deepsift.net.pacer import Pacer
from deepsift.net.robots import Robots, fetch_robots
from deepsift.net.walls import wall_in
from deepsift.page.pdf import is_pdf
from deepsift.page.shell import is_shell
from deepsift.page.tree import Dom, read_dom, read_served
from deepsift.store.checks import PreviousVersion
from deepsift.text.urls import host_of, origin_of
from deepsift.topic.leads import Lead

PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
PATIENCE = 15  # seconds in line for a host, after which the lead goes back to the frontier
_LONGEST_REST = 86_400
_ASK_EVERY = 0.25
_MOST_RELOADS = 2
_ROBOTS_TRIES = 3
_ROBOTS_SECONDS, _NO_ROBOTS_SECONDS = 86_400, 600
_ROBOTS_KEPT = 10_000
_FAIR_HEARING = 5  # seconds
_BUSY = (429, 500, 503)
_FOUND_BYTES, _FOUND_SECONDS = 2**26, 300


@dataclass
class Visit:
    """Filled in as it goes, so that the loop can tell whether it is on the wire."""

    lead: Lead
    request: Request
    words: str = ""  # typed into a form
    previous: PreviousVersion | None = None
    sent_at: float | None = None
    response: Response | None = None
    error: FetchError | None = None
    sitemaps: tuple[str, ...] = ()
    rendered: Rendered | None = None
    transcript: str = ""  # the HTML that stands for a PDF
    may_wait: bool = False  # for its pictures
    pictures: tuple[tuple[str, str], ...] = ()  # the name and the text of each that was read
    is_probe: bool = False  # one of a long list, whose host may well be dead
    is_answered: bool = False  # its host has given its robots.txt
    gave_way: bool = False  # its host was silent while others waited, so it is tried again later
    is_for_copy: bool = False  # whatever stands there now is archived, even a host's notice
    parsed: Dom | None = None  # ahead of its turn, by another process

    def dom(self) -> Dom:
        return self.parsed or self.parser()()

    def parser(self) -> Callable[[], Dom]:
        response = self.response
        assert response is not None
        if self.transcript:
            return partial(read_dom, self.transcript, response.url)
        if self.rendered:
            return partial(read_dom, self.rendered.html, response.url)
        served = response.body, response.url, response.media_type, response.charset
        return partial(read_served, *served)


@dataclass(frozen=True)
class SubrequestBudget:
    """Gets for a script's request what a lead gets with its claim. The functions block."""

    charge: Callable[[], bool]  # takes one request from the budget
    borrow: Callable[[str], float | None]  # leases a host, and says until when it rests
    borrowed: Counter[str]  # a lease lasts while its host is counted here


class Fetcher:
    def __init__(
        self,
        client: Client,
        pacer: Pacer,
        url_filter: UrlFilter,
        renderer: Renderer,
        subrequests: SubrequestBudget,
    ) -> None:
        self._client, self._pacer, self._url_filter = client, pacer, url_filter
        self._renderer, self._subrequests = renderer, subrequests
        self._robots: LRUCache[str, asyncio.Task[tuple[Robots | FetchError, float]]]
        self._robots = LRUCache(_ROBOTS_KEPT)
        self._askers: Counter[str] = Counter()  # requests that wait for an origin's robots.txt
        self._transcriber, self._attention = Transcriber(), Attention()
        self._troubles: Counter[str] = Counter()  # a host's failures in a row
        # What a bare domain answered at another address, and when, until that address is visited.
        self._found: TTLCache[str, tuple[float, Response]]
        self._found = TTLCache(_FOUND_BYTES, _FOUND_SECONDS, getsizeof=lambda a: len(a[1].body) + 1)

    async def visit(self, visit: Visit) -> None:
        try:
            await self._visit(visit)
            is_bare = visit.lead.key in self._url_filter.bare_seeds
            if is_bare and not (visit.previous and visit.previous.version):
                await self._look_elsewhere(visit)
        except (asyncio.CancelledError, ProxyError):
            visit.sent_at = None  # the lead goes back as it came, and is charged when it is fetched
            raise

    async def _visit(self, visit: Visit) -> None:
        try:
            robots = await self._permission(visit.request.url, is_probe=visit.is_probe)
            visit.sitemaps, visit.is_answered = robots.sitemaps, True
            if found := self._found.pop(visit.lead.key, None):
                visit.sent_at, response = found
            else:
                async with self._turn(host_of(visit.lead.url), robots):
                    visit.sent_at = time.time()
                    response = await self._send(visit.request)
            if 200 <= response.status < 300 and is_pdf(response.body):
                await self._transcribe(visit, response)
                return
            # The host's turn is over, as the page's scripts need turns of their own.
            visit.response, visit.rendered = await self._draw(visit, response)
        except TimeoutError:
            return
        except RefusedAddressError as error:
            visit.sent_at, visit.error = None, error
        except FetchError as error:
            visit.error = error

    async def _look_elsewhere(self, visit: Visit) -> None:
        """A bare domain that answers at another address is redirected there, as in a browser."""
        url = visit.lead.url
        if (first := visit.error or visit.response) is None:
            return
        try:
            place, failure = await locate(url, first, partial(self._attempt, visit))
        except (TimeoutError, asyncio.CancelledError) as error:  # its first failure proves nothing
            visit.sent_at = visit.response = visit.error = None
            if isinstance(error, TimeoutError):
                return
            raise
        if place != url:
            visit.sent_at = visit.rendered = None  # so no fetch is stored that was not made
            visit.error = as_error(failure) if failure else None
            visit.response = None if failure else Response(url, 307, (("Location", place),))

    async def _attempt(self, visit: Visit, url: str) -> Outcome:
        home, host = host_of(visit.lead.url), host_of(url)
        if refusal := self._url_filter.host_refusal(host):
            return FetchError(refusal)
        try:
            robots = await self._permission(url, is_probe=visit.is_probe)
            visit.is_answered = True
            lease = nullcontext() if host == home else self._borrowed(host)
            async with lease, self._turn(host, robots):
                sent_at, response = time.time(), await self._send(Request(url))
        except FetchError as error:
            return error
        if len(response.body) < _FOUND_BYTES:
            self._found[url] = sent_at, response
        return response

    async def _transcribe(self, visit: Visit, response: Response) -> None:
        """A visit that is stopped meanwhile has no response, and so goes back to the frontier."""
        try:
            visit.transcript = await self._transcriber.html_of(response.body)
        except FetchError as error:
            visit.error = error
        visit.response = response

    async def _draw(self, visit: Visit, response: Response) -> tuple[Response, Rendered | None]:
        """A page that reloads itself is fetched again, with the cookies that it has set."""
        send, reloads = partial(self._send_for_script, host_of(visit.lead.url)), 0
        jar, is_get = self._client.cookies, visit.request.method == "GET"
        while True:
            passage = pass_gate(response, jar, is_first=not reloads) if is_get else None
            if passage is not GateAction.RELOAD:
                if passage is GateAction.LEAVE or not self._renderer.wants(response):
                    return response, None
                rendered = await self._renderer.render(response, send, jar)
                if not (rendered and rendered.reloads):
                    return response, rendered
            if (reloads := reloads + 1) > _MOST_RELOADS:
                raise FetchError(Reason("other", "its script only reloads it"))
            response = await send(visit.request)

    async def aclose(self) -> None:
        self._attention.close()
        for task in self._robots.values():
            task.cancel()
        await asyncio.gather(*self._robots.values(), return_exceptions=True)

    async def send_later(self, request: Request) -> Response:
        """For a page whose visit is over, so that its host may no longer be leased."""
        return await self._send_for_script("", request)

    async def _send_for_script(self, home: str, request: Request) -> Response:
        host = host_of(request.url)
        try:
            async with nullcontext() if host == home else self._borrowed(host):
                robots = await self._permission(request.url)
                async with self._turn(host, robots):
                    if not await asyncio.to_thread(self._subrequests.charge):
                        raise FetchError(Reason("other", "the budget is spent"), transient=True)
                    return await self._send(request)
        except TimeoutError:
            raise FetchError(Reason("other", "the host is busy"), transient=True) from None

    @asynccontextmanager
    async def _borrowed(self, host: str) -> AsyncIterator[None]:
        """Raises `TimeoutError` if another writer does not hand the host over."""
        borrowed = self._subrequests.borrowed
        for _ in range(round(PATIENCE / _ASK_EVERY)):
            borrowed[host] += 1
            try:
                if (rest := await asyncio.to_thread(self._subrequests.borrow, host)) is not None:
                    self._pacer.hold(host, rest)
                    yield
                    return
            finally:
                borrowed -= Counter([host])  # which drops a host at zero
            await asyncio.sleep(_ASK_EVERY)
        raise TimeoutError

    async def _permission(self, url: str, *, is_probe: bool = False) -> Robots:
        robots = await self._rules(origin_of(url), is_probe)
        if isinstance(robots, FetchError):
            raise robots.with_traceback(None)  # it is raised for each of the origin's URLs
        if not robots.allows(url):
            raise FetchError(Reason("robots_forbids"))
        return robots

    @asynccontextmanager
    async def _turn(self, host: str, robots: Robots) -> AsyncIterator[None]:
        """Raises `TimeoutError` if the line is too long."""
        # A long delay starts with the first page, or each run would spend its turn on robots.txt.
        if robots.delay < PATIENCE:
            self._pacer.slow_down(host, robots.delay)
        async with asyncio.timeout(PATIENCE) as patience, self._pacer.turn(host):
            patience.reschedule(None)
            self._pacer.slow_down(host, min(robots.delay, _LONGEST_REST))
            yield

    async def _send(self, request: Request) -> Response:
        host = host_of(request.url)
        try:
            response = await self._client.send(request)
        except FetchError as error:
            self._rest_if_troubled(host, None, is_troubled=error.transient)
            raise
        self._rest_if_troubled(host, response, is_troubled=response.status in PASSING_STATUSES)
        # Nothing gets the chance to pass a wall: no second try, no cookie and no script.
        is_doubtful = response.status != 200 or is_shell(response.body) or may_be_gate(response)
        if (is_doubtful or self._renderer.wants(response)) and (wall := wall_in(response)):
            raise FetchError(wall)
        return response

    def _rest_if_troubled(self, host: str, response: Response | None, *, is_troubled: bool) -> None:
        if not is_troubled:
            self._troubles.pop(host, None)
            return
        self._troubles[host] += 1
        # One bad page is no reason to stop; being told to, or a row of bad pages, is.
        failures = self._troubles[host] + (3 if response and response.status == 429 else 0)
        rest = 2.0 ** min(failures - 4, 6) if failures >= 4 else 0
        if response and (asked := retry_after(response)) is not None:
            rest = min(asked, _LONGEST_REST)
        self._pacer.hold(host, time.time() + rest)

    async def _rules(self, origin: str, is_probe: bool) -> Robots | FetchError:
        task = self._robots.get(origin)
        if task is None or (task.done() and task.result()[1] < time.monotonic()):
            task = self._robots[origin] = asyncio.create_task(self._fetch_rules(origin, is_probe))
        self._askers[origin] += 1
        try:
            return (await asyncio.shield(task))[0]  # others may be waiting for it too
        finally:
            self._askers[origin] -= 1
            if not self._askers[origin]:
                del self._askers[origin]
                if task.cancel():  # nobody waits for it, so it must not hold a connection
                    self._robots.pop(origin, None)

    async def _fetch_rules(
        self, origin: str, is_probe: bool, tries: int = 1
    ) -> tuple[Robots | FetchError, float]:
        """The rules or the reason for having none, and until when that holds."""
        before = self._attention.seconds
        try:
            async with self._pacer.turn(host_of(origin)):
                robots = await fetch_robots(
                    self._client, origin, lambda url: not self._url_filter.is_excluded(host_of(url))
                )
        except FetchError as error:
            # Most bare domains are dead, and each has further addresses to try.
            is_guess = self._url_filter.is_guess(host_of(origin))
            is_worth_it = error.transient and (not is_guess or error.reason.status in _BUSY)
            if is_probe and error.reason.status not in _BUSY:
                is_worth_it = tries == 1 and _may_be_chance(error, self._attention.seconds - before)
            if not is_worth_it or tries == _ROBOTS_TRIES:
                return error, time.monotonic() + _NO_ROBOTS_SECONDS
            await asyncio.sleep(tries / 2)
            return await self._fetch_rules(origin, is_probe, tries + 1)
        return robots, time.monotonic() + _ROBOTS_SECONDS


def _may_be_chance(error: FetchError, listened: float) -> bool:
    """A refusal is final, and so is a time-out, unless we were too busy to hear an answer."""
    if error.reason.code == "timeout":
        return listened < min(float(error.reason.detail) / 2, _FAIR_HEARING)
    return error.transient and error.reason.code != "connection_refused"
