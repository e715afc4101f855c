"""Discarded pages, held for a while in case a better judge wants them after all."""

from collections import OrderedDict

from deepsift.crawl.visitor import Visit

_ROOM = 64_000_000  # bytes


class Shelf:
    def __init__(self) -> None:
        self._held: OrderedDict[int, Visit] = OrderedDict()
        self._size = 0

    def __contains__(self, id: int) -> bool:
        return id in self._held

    def ids(self) -> list[int]:
        return list(self._held)

    def put(self, visit: Visit) -> None:
        self.take(visit.lead.id)
        self._held[visit.lead.id] = visit
        self._size += _size(visit)
        while self._size > _ROOM:
            self.take(next(iter(self._held)))

    def take(self, id: int) -> Visit | None:
        if visit := self._held.pop(id, None):
            self._size -= _size(visit)
        return visit


def _size(visit: Visit) -> int:
    views = len(visit.rendered.html) + len(visit.rendered.screenshot) if visit.rendered else 0
    return 4000 + views + len(visit.response.body if visit.response else b"")
