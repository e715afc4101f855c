"""Full-text search of a MediaWiki site."""

from urllib.parse import quote

from deepsift.engines.channel import Channel
from deepsift.engines.protocol import EngineAnswer, EngineHit
from deepsift.engines.replies import (
    at,
    check_status,
    count,
    failure,
    items,
    parse_json,
    read_suggestions,
    text,
    unexpected,
)
from deepsift.engines.spec import EngineSpec
from deepsift.net.messages import Request, Response
from deepsift.text.urls import normalize

PAGE_SIZE = 20
_LASTING_ERRORS = ("disabled", "denied", "unknown_action", "badvalue")


class MediaWiki:
    def __init__(self, spec: EngineSpec, channel: Channel) -> None:
        self._spec, self._channel = spec, channel
        self._api = _api_of(spec.address)
        self._offsets: dict[tuple[str, int], int] = {}

    async def search(self, query: str, page: int) -> EngineAnswer:
        response = await self._get(
            action="query",
            list="search",
            meta="siteinfo",  # for the articles' real URLs: robots.txt often bars index.php
            srsearch=query,
            srwhat="text",
            srlimit=PAGE_SIZE,
            sroffset=self._offsets.get((query, page), (page - 1) * PAGE_SIZE),
        )
        reply = _checked(response)
        if following := count(at(reply, "continue", "sroffset")):
            self._offsets[query, page + 1] = following
        path = text(at(reply, "query", "general", "articlepath"))
        hits = tuple(self._hit(row, path) for row in items(at(reply, "query", "search")))
        return EngineAnswer(
            hits, following > 0, (text(at(reply, "query", "searchinfo", "suggestion")),)
        )

    async def suggest(self, query: str) -> tuple[str, ...]:
        response = await self._get(action="opensearch", search=query, limit=10)
        _check_error(parse_json(response))
        return read_suggestions(response)

    async def _get(self, **parameters: str | int) -> Response:
        url = self._spec.link(self._api, format="json", **parameters)
        return await self._channel.send(Request(url))

    def _hit(self, row: object, path: str) -> EngineHit:
        title = text(at(row, "title"))
        name = quote(title.replace(" ", "_"), safe=";@$!*(),/~:")
        link = (path if "$1" in path else "index.php?title=$1").replace("$1", name)
        url = normalize(link, self._api) if title else None
        return EngineHit(url or "", title, text(at(row, "snippet")))


def _api_of(address: str) -> str:
    """The URL of api.php, from itself, its folder, index.php or a Wikipedia-style article."""
    folder, script, _ = address.partition("/index.php")
    if script:
        return f"{folder}/api.php"
    if address.endswith(".php"):
        return address
    site, _, article = address.partition("/wiki/")
    return f"{site}/w/api.php" if article else f"{address.rstrip('/')}/api.php"


def _checked(response: Response) -> object:
    if response.status == 404:
        raise failure("HTTP 404: no API here. Use the api.php URL on the wiki's Special:Version.")
    reply = parse_json(response)
    _check_error(reply)
    check_status(response)
    if not isinstance(at(reply, "query", "search"), list):
        raise unexpected(response, "the JSON of MediaWiki's api.php")
    return reply


def _check_error(reply: object) -> None:
    if code := text(at(reply, "error", "code")):
        raise failure(
            "The wiki refused the search. It must let anonymous readers search its text; "
            "if it is only busy, try again later.",
            f"{code}: {text(at(reply, 'error', 'info'))}",
            transient=not any(word in code for word in _LASTING_ERRORS),
        )
