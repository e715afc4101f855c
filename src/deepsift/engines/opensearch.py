"""Any engine that answers in RSS or Atom, by an OpenSearch 1.1 description or URL template."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from deepsift.engines.channel import Channel
from deepsift.engines.protocol import EngineAnswer, EngineHit
from deepsift.engines.replies import (
    check_status,
    codec_of,
    count,
    failure,
    read_suggestions,
    unexpected,
)
from deepsift.engines.spec import EngineSpec
from deepsift.net.messages import Request, Response
from deepsift.page.declared import PLACEHOLDER, Endpoint, read_endpoints
from deepsift.page.feeds import read_feed
from deepsift.text.urls import normalize

PAGE_SIZE = 20
_FEEDS = ("application/rss+xml", "application/atom+xml", "application/xml", "text/xml")
_SUGGESTIONS = "application/x-suggestions+json"
_FORM = (("Content-Type", "application/x-www-form-urlencoded"),)


@dataclass(frozen=True, slots=True, repr=False)
class UrlTemplate:
    endpoint: Endpoint
    base: str | None = None

    @property
    def pages(self) -> bool:
        parts = (self.endpoint.template, *(value for _, value in self.endpoint.parameters))
        return any("{startIndex" in part or "{startPage" in part for part in parts)

    def request(self, query: str, page: int = 1, skip: int = 0) -> Request:
        """The request for a page that follows `skip` earlier results."""
        encoding = self._encoding_for(query)
        values = {
            "searchTerms": query,
            "count": str(PAGE_SIZE),
            "startIndex": str(_offset(self.endpoint.first_index) + skip),
            "startPage": str(_offset(self.endpoint.first_page) + page - 1),
            "language": "*",
            "inputEncoding": encoding,
            "outputEncoding": "UTF-8",
        }
        codec = codec_of(encoding)
        escaped = {
            key: quote(value, "*", codec, "xmlcharrefreplace") for key, value in values.items()
        }
        pairs = [(name, _fill(value, values)) for name, value in self.endpoint.parameters]
        form = urlencode(pairs, encoding=codec, errors="xmlcharrefreplace")
        return self._with_form(_fill(self.endpoint.template, escaped), form)

    def _with_form(self, link: str, form: str) -> Request:
        url = normalize(link, self.base)
        if url is None:
            raise failure("Its template is not an HTTP URL. Give one: opensearch=TEMPLATE.")
        if self.endpoint.post:
            return Request(url, "POST", _FORM, form.encode())
        return Request(url + ("&" if "?" in url else "?") + form if form else url)

    def _encoding_for(self, query: str) -> str:
        """The first declared encoding that can spell the query."""
        known = tuple(filter(codec_of, self.endpoint.encodings)) or ("UTF-8",)
        for encoding in known:
            codec = codec_of(encoding) or "utf-8"
            if query.encode(codec, "replace").decode(codec, "replace") == query:
                return encoding
        return known[0]


@dataclass(frozen=True, slots=True)
class Description:
    results: UrlTemplate
    suggestions: UrlTemplate | None = None


def _fill(template: str, values: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name, optional = match.groups()
        if optional and (name == "language" or name not in values):
            return ""
        if name not in values:
            raise failure(
                "Its template needs a value that only you can know. "
                "Fill it in, and give the template itself: opensearch=TEMPLATE.",
                match[0],
            )
        return values[name]

    return PLACEHOLDER.sub(value, template)


def read_description(response: Response) -> Description:
    endpoints = read_endpoints(response.body, response.charset)
    if endpoints is None:
        raise unexpected(response, "an OpenSearch description")

    def find(types: tuple[str, ...], relations: set[str]) -> UrlTemplate | None:
        fit = (a for a in endpoints if a.media_type in types and a.relations & relations)
        return next((UrlTemplate(each, response.url) for each in fit), None)

    results = find(_FEEDS, {"results"})
    if results is None:
        raise failure(
            "Its description offers no RSS or Atom results. Use another kind of engine, "
            "or give the site as a --seed."
        )
    return Description(results, find((_SUGGESTIONS,), {"results", "suggestions"}))


def _offset(written: str) -> int:
    return count(written) if written.strip().isdecimal() else 1


class OpenSearch:
    def __init__(self, spec: EngineSpec, channel: Channel) -> None:
        self._url, self._channel = spec.url, channel
        self._description = (
            Description(UrlTemplate(Endpoint(spec.url))) if "{searchTerms" in spec.url else None
        )
        self._describing = asyncio.Lock()
        self._skips: dict[tuple[str, int], int] = {}
        self._page_size = 0  # the server's own, once a full page has shown it

    async def search(self, query: str, page: int) -> EngineAnswer:
        template = (await self._describe()).results
        if page > 1 and not template.pages:
            return EngineAnswer((), more=False)
        skip = await self._skip(query, page)
        response = await self._channel.send(template.request(query, page, skip))
        hits = _hits(response)
        size = _counter(response, b"itemsPerPage") or len(hits)
        self._skips[query, page + 1] = skip + size
        if more := template.pages and skip + size < _counter(response, b"totalResults"):
            self._page_size = size
        return EngineAnswer(hits, more)

    async def _skip(self, query: str, page: int) -> int:
        """How many results come before a page. An earlier run may have read them."""
        if page > 1 and (query, page) not in self._skips and not self._page_size:
            await self.search(query, 1)  # a server need not heed {count}
        return self._skips.get((query, page), (page - 1) * (self._page_size or PAGE_SIZE))

    async def suggest(self, query: str) -> tuple[str, ...]:
        template = (await self._describe()).suggestions
        if template is None:
            return ()
        return read_suggestions(await self._channel.send(template.request(query)))

    async def _describe(self) -> Description:
        async with self._describing:
            if self._description is None:
                response = await self._channel.send(Request(self._url))
                check_status(response)
                self._description = read_description(response)
            return self._description


def _hits(response: Response) -> tuple[EngineHit, ...]:
    check_status(response)
    feed = read_feed(response.body, response.url)
    if feed is None:
        raise unexpected(response, "an RSS or Atom feed")
    return tuple(EngineHit(entry.url, entry.title, entry.summary) for entry in feed.entries)


def _counter(response: Response, name: bytes) -> int:
    """One of the numbers that OpenSearch adds to a feed, or 0."""
    match = re.search(rb"<(?:[\w.-]+:)?%b\b[^<>]*>\s*(\d{1,18})" % name, response.body)
    return int(match[1]) if match else 0
