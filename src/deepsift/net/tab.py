"""One page in Chromium. Each of its requests is refused here, or answered by the caller."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING

from deepsift.errors import FetchError
from deepsift.net.bodies import MAX_BODY
from deepsift.net.client import USER_AGENT
from deepsift.net.cookies import Jar, ScriptCookies
from deepsift.net.messages import Rendered, Request, Response
from deepsift.page.shell import is_gate
from deepsift.text.urls import normalize, origin_of

if TYPE_CHECKING:
    from playwright import async_api as playwright

Fetch = Callable[[Request, bool], Awaitable[Response]]  # the flag: other pages may share the reply
_SHARED, _CALLS = ("script", "stylesheet"), ("xhr", "fetch")
_PASSED_ON = re.compile("accept|authorization|content-type|origin|referer|x-.*")
# The sandbox forbids forms, new windows, dialogs and downloads.
_POLICY = (
    "sandbox allow-scripts allow-same-origin; form-action 'none'; connect-src http: https: data: "
    "blob:; img-src data: blob:; font-src data:; media-src 'none'; object-src 'none'; "
    "frame-src 'none'; worker-src 'none'"
)
_DISARM = """
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"])
  delete window[name];
"""
_TEXT_SIZE = "document.readyState == 'loading' ? -1 : document.body?.innerText.length ?? 0"
_IS_PAINTED = "performance.getEntriesByType('paint').length > 0"
# All boxes are read before any is written, so that the layout is worked out once.
_SNAPSHOT = """most => {
  const roots = [document], elements = [];
  for (const root of roots) {
    root.querySelectorAll("noscript, template").forEach(each => each.remove());
    for (const each of root.querySelectorAll("*")) {
      elements.push(each);
      if (each.shadowRoot) roots.push(each.shadowRoot);
    }
  }
  elements.map(each => each.getBoundingClientRect()).forEach((box, i) => elements[i]
    .setAttribute("data-deepsift-box", `${Math.round(box.width)} ${Math.round(box.height)}`));
  const html = document.documentElement;
  const inner = html.getHTML({shadowRoots: roots.slice(1)})
    .replace(/<(\\/?)template\\b/g, "<$1shadow-root");
  return [document.baseURI, html.lang, inner.slice(0, most)];
}"""
_TICK = 0.1
_FULL_PAGE = 600  # characters, above which a page that has come to rest is taken as drawn
_REST_IF_FULL, _REST, _MOST_TICKS = 3, 12, 50
_LONGEST = 120  # seconds for a page, with all its waiting for hosts


class Tab:
    def __init__(
        self,
        browser: "playwright.Browser",
        document: Response,
        fetch: Fetch,
        jar: Jar,
        patience: float,
    ) -> None:
        self._browser, self._document, self._fetch, self._jar = browser, document, fetch, jar
        self._patience = patience  # seconds for any one answer from the browser
        self._fetching: set[asyncio.Future[Response]] = set()
        self._is_served = self._is_over = self._reloads = False
        self._destination: str | None = None

    async def render(self) -> Rendered | None:
        try:
            async with asyncio.timeout(self._patience):
                page = await self._open()
            await self._settle(page)
        finally:
            self._is_over = True
            for task in self._fetching:
                task.cancel()
        async with asyncio.timeout(self._patience):
            rendered = await self._capture(page) if normalize(page.url) else None
            await self._cookies.collect()
            await page.context.close()
        return rendered

    async def _open(self) -> "playwright.Page":
        context = await self._browser.new_context(
            user_agent=USER_AGENT,
            viewport={"width": 1280, "height": 1024},
            service_workers="block",
            accept_downloads=False,
        )
        self._cookies = ScriptCookies(self._jar, context, self._document.url)
        await self._cookies.lend()
        await context.add_init_script(_DISARM)
        await context.route(lambda url: True, self._intercept)
        page = await context.new_page()
        await page.goto(self._document.url, wait_until="commit", timeout=0)
        return page

    async def _settle(self, page: "playwright.Page") -> None:
        """Wait until the text stops changing. Time spent on our own requests is not counted."""
        deadline, ticks, rest, last = time.monotonic() + _LONGEST, 0, 0, None
        # A gate may make its visitor wait, with no sign of life.
        rest_if_bare = _MOST_TICKS if is_gate(self._document.body) else _REST
        while ticks < _MOST_TICKS and time.monotonic() < deadline:
            if self._fetching:
                await asyncio.wait(self._fetching, timeout=deadline - time.monotonic())
                rest = 0
            await asyncio.sleep(_TICK)
            size = await asyncio.wait_for(page.evaluate(_TEXT_SIZE), self._patience)
            ticks, rest, last = ticks + 1, rest + 1 if size == last else 0, size
            is_done = size > _FULL_PAGE or self._destination or self._reloads
            enough = _REST_IF_FULL if is_done else rest_if_bare
            if rest >= enough and not self._fetching:
                return

    async def _capture(self, page: "playwright.Page") -> Rendered:
        # A page that leaves while it is parsed stays blank, and its screenshot would never come.
        is_blank = (self._destination or self._reloads) and not await page.evaluate(_IS_PAINTED)
        shown = await page.context.new_page() if is_blank else page
        screenshot = await shown.screenshot(type="jpeg", quality=70, timeout=0)
        base, language, inner = await page.evaluate(_SNAPSHOT, MAX_BODY)
        # A script may have changed the address that relative links start from.
        head = f'<!DOCTYPE html><html lang="{escape(language)}"><base href="{escape(base)}">'
        if self._destination:
            head += f'<meta http-equiv="refresh" content="0; url={escape(self._destination)}">'
        html = (head + inner)[:MAX_BODY].encode(errors="replace").decode()
        reloads = self._reloads and not self._destination
        return Rendered(html, screenshot, reloads and await page.evaluate(_TEXT_SIZE) <= _FULL_PAGE)

    async def _intercept(self, route: "playwright.Route") -> None:
        from playwright.async_api import Error

        with suppress(Error):  # the page may be gone by the time that its answer is here
            if route.request.is_navigation_request():
                await self._navigate(route)
            elif response := await self._answer(route.request):
                headers = {"content-type": response.content_type}
                await route.fulfill(status=response.status, headers=headers, body=response.body)
            else:
                await route.abort()

    async def _navigate(self, route: "playwright.Route") -> None:
        """The page stays. Where a script would take it is noted, for the crawl to judge."""
        if not self._is_served:
            self._is_served = True
            headers = _document_headers(self._document)
            await route.fulfill(headers=headers, body=self._document.body)
            return
        url = normalize(route.request.url)
        if route.request.frame.parent_frame is None:
            if url == self._document.url:
                self._reloads = True
            else:
                self._destination = self._destination or url
        await route.fulfill(status=204)

    async def _answer(self, asked: "playwright.Request") -> Response | None:
        home = origin_of(self._document.url)
        if self._is_over or (request := _permitted(asked, home)) is None:
            return None
        is_shared = asked.resource_type in _SHARED
        task = asyncio.ensure_future(self._exchange(request, is_shared))
        self._fetching.add(task)
        task.add_done_callback(self._fetching.discard)
        await asyncio.wait([task])
        if task.cancelled() or isinstance(task.exception(), FetchError):
            return None
        return task.result() if is_shared or _is_readable(task.result(), home) else None

    async def _exchange(self, request: Request, is_shared: bool) -> Response:
        await self._cookies.collect()
        response = await self._fetch(request, is_shared)
        await self._cookies.lend()
        return response


def _document_headers(document: Response) -> dict[str, str]:
    charset = f"; charset={document.charset}" if document.charset else ""
    kind = (document.media_type or "text/html") + charset
    return {"content-type": kind, "content-security-policy": _POLICY}


def _permitted(asked: "playwright.Request", home: str) -> Request | None:
    """Scripts, styles and calls for data. A POST passes only as JSON for the page's own origin."""
    url = normalize(asked.url)
    if url is None or asked.resource_type not in (*_SHARED, *_CALLS):
        return None
    is_json = "json" in asked.headers.get("content-type", "").partition(";")[0]
    if asked.method != "GET" and not (
        asked.method == "POST" and is_json and origin_of(url) == home
    ):
        return None
    headers = (each for each in asked.headers.items() if _PASSED_ON.fullmatch(each[0]))
    return Request(url, asked.method, tuple(headers), asked.post_data_buffer)


def _is_readable(response: Response, home: str) -> bool:
    """The same-origin rule, which Playwright waives for the requests that it answers."""
    allowed = response.header("access-control-allow-origin").strip()
    return origin_of(response.url) == home or allowed in ("*", home)
