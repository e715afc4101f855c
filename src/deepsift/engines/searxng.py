"""SearXNG's JSON interface, which its ancestor searx shares."""

from deepsift.engines.channel import Channel
from deepsift.engines.protocol import DoubtfulAnswerError, EngineAnswer
from deepsift.engines.replies import (
    at,
    check_status,
    failure,
    items,
    parse_json,
    read_hits,
    read_suggestions,
    texts,
    unexpected,
)
from deepsift.engines.spec import EngineSpec
from deepsift.errors import EngineError
from deepsift.net.messages import Request, Response

_HEADERS = (("Accept", "application/json, text/html;q=0.5"),)  # its limiter insists on HTML
_CURES = {
    403: "HTTP 403: its JSON format is off. Add `json` to `search.formats` in its settings.yml "
    "and restart it.",
    429: "HTTP 429: its limiter is blocking this machine. Set `server.limiter: false` in its "
    "settings.yml, or add this machine to `pass_ip` in its limiter.toml.",
}


class Searxng:
    def __init__(self, spec: EngineSpec, channel: Channel) -> None:
        self._spec, self._channel = spec, channel
        self._root = spec.address.rstrip("/").removesuffix("/search")
        self._upstreams: set[str] = set()  # those that have given results

    async def search(self, query: str, page: int) -> EngineAnswer:
        reply = _checked(await self._get("search", q=query, format="json", pageno=page))
        rows = items(at(reply, "results"))
        self._upstreams.update(name for row in rows for name in texts(at(row, "engines")))
        if not rows:
            self._check_upstreams(reply)
        related = texts(at(reply, "suggestions")) + texts(at(reply, "corrections"))
        return EngineAnswer(read_hits(rows, "content"), bool(rows), related)

    async def suggest(self, query: str) -> tuple[str, ...]:
        return read_suggestions(await self._get("autocompleter", q=query))

    async def _get(self, path: str, **parameters: str | int) -> Response:
        url = self._spec.link(f"{self._root}/{path}", **parameters)
        return await self._channel.send(Request(url, headers=_HEADERS))

    def _check_upstreams(self, reply: object) -> None:
        """Some upstream is nearly always down: no results is an answer if a proven one is up."""
        down = [pair for pair in map(texts, items(at(reply, "unresponsive_engines"))) if pair]
        if not down or self._upstreams - {pair[0] for pair in down}:
            return
        # Only those that are down are listed, so until one has given results others may be up.
        kind = EngineError if self._upstreams else DoubtfulAnswerError
        raise kind(
            "It gave no results, and upstream engines are down or blocking it. Wait, raise "
            "--delay, or enable other engines in its settings.yml. It said: "
            + ", ".join(": ".join(pair) for pair in down),
            transient=True,
        )


def _checked(response: Response) -> object:
    if response.status in _CURES:
        raise failure(_CURES[response.status], transient=response.status == 429)
    reply = parse_json(response)
    check_status(response, at(reply, "error"))
    if not isinstance(at(reply, "results"), list):
        raise unexpected(response, "SearXNG's JSON")
    return reply
