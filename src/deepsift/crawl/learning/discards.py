"""Discarded pages, held for a while in case a better judge wants them after all."""

from cachetools import FIFOCache

from deepsift.crawl.fetcher import Visit

_ROOM = 64_000_000  # bytes


class DiscardCache(FIFOCache[int, Visit]):
    def __init__(self) -> None:
        super().__init__(_ROOM, _size)

    def put(self, visit: Visit) -> None:
        self[visit.lead.id] = visit


def _size(visit: Visit) -> int:
    views = len(visit.rendered.html) + len(visit.rendered.screenshot) if visit.rendered else 0
    return min(_ROOM, 4000 + views + len(visit.response.body if visit.response else b""))
