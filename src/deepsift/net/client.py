"""The HTTP client: one request on the wire for each call, and every failure a `FetchError`."""

import asyncio
import os
import socket
import time
from collections.abc import Callable, Iterable
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial
from importlib.metadata import version
from string import punctuation
from typing import Self
from urllib.parse import quote

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from yarl import URL

from deepsift.errors import FetchError
from deepsift.net.bodies import ACCEPT_ENCODING, read_body
from deepsift.net.failures import ForbiddenSocketError, explain, proxy_failure
from deepsift.net.framing import MAX_HEAD, ForgivingHandler
from deepsift.net.guard import Guard
from deepsift.net.messages import Request, Response
from deepsift.net.routes import Route, Router
from deepsift.text.urls import normalize, origin_of

REDIRECTS = frozenset({300, 301, 302, 303, 307, 308})
_MAX_HEADERS = 1000
# Under the five seconds after which common servers hang up, as a request is never sent again.
_KEEP_ALIVE = 4


def _user_agent() -> str:
    contact = " ".join(os.environ.get("DEEPSIFT_CONTACT", "").split())
    contact = quote(contact, safe=punctuation + " ", errors="replace")
    about = "; ".join(filter(None, ["anti-fraud research crawler", contact]))
    return f"Deepsift/{version('deepsift')} ({about})"


USER_AGENT = _user_agent()
_HEADERS = (
    ("User-Agent", USER_AGENT),
    ("Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"),
    ("Accept-Encoding", ACCEPT_ENCODING),
)


class Client:
    """Sends requests inside `async with`. The hosts and ports of `trusted` skip the guard."""

    def __init__(
        self, guard: Guard, *, timeout: float, proxy: str | None = None, trusted: Iterable[str] = ()
    ) -> None:
        self._guard = guard
        self._timeout = timeout
        self._router = Router(guard, proxy, trusted)
        self._sessions: dict[Route, aiohttp.ClientSession] = {}

    async def __aenter__(self) -> Self:
        # A pool for each route, so that no page can borrow a connection that skipped the guard.
        self._sessions = {route: self._open(route) for route in Route}
        return self

    async def __aexit__(self, *_: object) -> None:
        for session in self._sessions.values():
            await session.close()

    async def send(self, request: Request) -> Response:
        """Send one request. Redirects are not followed and nothing is retried."""
        route = None
        try:
            url = _verbatim(request.url)
            route = self._router.route(url)
            async with asyncio.timeout(self._timeout):
                return await self._exchange(request, url, route)
        except FetchError:
            raise
        except TimeoutError:
            raise FetchError(f"timed out after {self._timeout:g} s", transient=True) from None
        except Exception as error:  # whatever one server provokes must not end the crawl
            raise explain(error, proxied=route is Route.PROXIED) from None

    async def _exchange(self, request: Request, url: URL, route: Route) -> Response:
        async with self._sessions[route].request(
            request.method, url, headers=request.headers, data=request.body, allow_redirects=False
        ) as reply:
            assert isinstance(reply, _Reply)
            if route is Route.PROXIED and reply.status == 407:
                raise proxy_failure(reply.status)
            headers = tuple([_header(name, value) for name, value in reply.raw_headers])
            address = "" if route is Route.PROXIED else reply.address
            return Response(request.url, reply.status, headers, await read_body(reply), address)

    def _open(self, route: Route) -> aiohttp.ClientSession:
        factory = self._guarded_socket if route is Route.GUARDED else None
        connector = aiohttp.TCPConnector(
            limit=0, keepalive_timeout=_KEEP_ALIVE, ttl_dns_cache=300, socket_factory=factory
        )
        # There is no public way to choose the protocol.
        handler: type[ResponseHandler] = ForgivingHandler
        connector._factory = partial(handler, asyncio.get_running_loop())
        session = aiohttp.ClientSession(
            connector=connector,
            proxy=self._router.proxy if route is Route.PROXIED else None,
            headers=_HEADERS,
            cookie_jar=aiohttp.CookieJar(unsafe=True, quote_cookie=False),  # "unsafe": IP hosts too
            timeout=aiohttp.ClientTimeout(),
            response_class=_Reply,
            auto_decompress=False,
            max_line_size=MAX_HEAD,
            max_field_size=MAX_HEAD,
            max_headers=_MAX_HEADERS,
        )
        # Otherwise a GET is sent again when its connection drops. There is no public switch.
        session._retry_connection = False
        return session

    def _guarded_socket(self, target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, (address, *_) = target
        if not self._guard.permits(address):
            raise ForbiddenSocketError(address)
        return socket.socket(family, kind, protocol)


class _Reply(aiohttp.ClientResponse):
    """Notes the peer at the start: a short response gives up its connection at once."""

    address = ""

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if connection.transport and (peer := connection.transport.get_extra_info("peername")):
            self.address = peer[0]
        return await super().start(connection)


def _verbatim(text: str) -> URL:
    url = URL(text, encoded=True)
    if text.endswith("?") and not url.raw_query_string:  # yarl would drop the mark
        return url.with_path(url.raw_path + "?", encoded=True)
    return url


def _header(raw_name: bytes, value: bytes) -> tuple[str, str]:
    name = raw_name.decode("latin-1")
    try:
        return name, value.decode()
    except UnicodeDecodeError:
        is_url = name.lower() in ("location", "refresh")
        return name, quote(value, safe=punctuation) if is_url else value.decode("latin-1")


async def follow(
    client: Client,
    request: Request,
    limit: int = 5,
    may_visit: Callable[[str], bool] = lambda url: True,
) -> Response:
    """Send a request and follow its redirects by GET. One that is not followed is returned."""
    response = await client.send(request)
    for _ in range(limit):
        target = redirect_target(response)
        if target is None or not may_visit(target):
            break
        at_home = origin_of(target) == origin_of(request.url)  # the headers may hold a key
        response = await client.send(Request(target, headers=request.headers if at_home else ()))
    return response


def redirect_target(response: Response) -> str | None:
    """The normalized URL that a response redirects to, if it does."""
    location = response.header("location") if response.status in REDIRECTS else ""
    return normalize(location, response.url) if location else None


def retry_after(response: Response) -> float | None:
    """The seconds that the server asks us to wait, if it says."""
    value = response.header("retry-after").strip()
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return min(float(value), 2.0**31)
    if (until := _timestamp(value)) is None:
        return None
    # A date is read against the server's own clock, which may be far from ours.
    return max(0.0, until - (_timestamp(response.header("date")) or time.time()))


def _timestamp(date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
