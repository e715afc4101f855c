"""The Brave Search API."""

from deepsift.engines.channel import Channel
from deepsift.engines.protocol import EngineAnswer
from deepsift.engines.replies import (
    at,
    check_status,
    failure,
    parse_json,
    read_hits,
    text,
    unexpected,
)
from deepsift.engines.spec import EngineSpec
from deepsift.net.messages import Request, Response

PAGE_SIZE, LAST_PAGE = 20, 10


class Brave:
    def __init__(self, spec: EngineSpec, channel: Channel) -> None:
        self._spec, self._channel = spec, channel

    async def search(self, query: str, page: int) -> EngineAnswer:
        if page > LAST_PAGE:
            return EngineAnswer((), more=False)
        reply = _checked(await self._channel.send(self._request(query, page)))
        hits = read_hits(at(reply, "web", "results"), "description")
        more = page < LAST_PAGE and at(reply, "query", "more_results_available") is not False
        return EngineAnswer(hits, more, (text(at(reply, "query", "altered")),))

    async def suggest(self, query: str) -> tuple[str, ...]:
        return ()  # a separate product, with a key of its own

    def _request(self, query: str, page: int) -> Request:
        url = self._spec.link(
            self._spec.address,
            q=query,
            count=PAGE_SIZE,
            offset=page - 1,  # in pages, not results
            spellcheck="false",  # scams misspell on purpose
            text_decorations="false",
        )
        headers = (("Accept", "application/json"), ("X-Subscription-Token", self._spec.key))
        return Request(url, headers=headers)


def _checked(response: Response) -> object:
    reply = parse_json(response)
    code, detail = at(reply, "error", "code"), at(reply, "error", "detail")
    if response.status in (401, 403) or code == "SUBSCRIPTION_TOKEN_INVALID":
        raise failure("The key was refused. Check BRAVE_API_KEY.", detail)
    if response.status == 402 or code == "QUOTA_LIMITED":
        raise failure("The key's quota is spent. Wait for it to renew, or change plan.", detail)
    check_status(response, detail)
    if at(reply, "type") != "search" and not any(
        isinstance(at(reply, part), dict) for part in ("query", "web")
    ):
        raise unexpected(response, "Brave's JSON")
    return reply
