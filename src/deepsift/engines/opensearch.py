"""Any engine that answers in RSS or Atom, by OpenSearch 1.1."""

import asyncio
import re

from deepsift.engines.channel import Channel
from deepsift.engines.description import PAGE_SIZE, Description, UrlTemplate, read_description
from deepsift.engines.protocol import EngineAnswer, EngineHit
from deepsift.engines.replies import check_status, read_suggestions, unexpected
from deepsift.engines.spec import EngineSpec
from deepsift.net.messages import Request, Response
from deepsift.page.feeds import read_feed
from deepsift.page.opensearch import Endpoint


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
