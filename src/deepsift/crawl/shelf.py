"""Discarded pages, held for a while in case a better judge wants them after all."""

from collections import OrderedDict

from deepsift.page.parse import Page
from deepsift.store.archive import Capture

_ROOM = 32_000_000  # bytes of response bodies


class Shelf:
    def __init__(self) -> None:
        self._held: OrderedDict[int, tuple[Page, Capture]] = OrderedDict()
        self._size = 0

    def put(self, id: int, page: Page, capture: Capture) -> None:
        self.take(id)
        self._held[id] = page, capture
        self._size += len(capture.body)
        while self._size > _ROOM:
            self.take(next(iter(self._held)))

    def take(self, id: int) -> tuple[Page, Capture] | None:
        if held := self._held.pop(id, None):
            self._size -= len(held[1].body)
        return held
