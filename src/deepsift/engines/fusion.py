"""Reciprocal-rank fusion: one order from several engines' orders."""

from collections.abc import Iterable
from dataclasses import replace

from deepsift.engines.protocol import EngineHit

DAMPING = 60  # the customary constant
USUAL_PAGE_SIZE = 10


class Ranking:
    """One engine's results for one query, over the pages seen so far."""

    def __init__(self) -> None:
        self._pages: dict[int, set[str]] = {}
        self._last_page: int | None = None

    def may_have(self, page: int) -> bool:
        return self._last_page is None or page <= self._last_page

    def add(self, page: int, hits: Iterable[EngineHit], *, more: bool) -> list[EngineHit]:
        """Score the hits that no earlier page had. A page without any is the last."""
        earlier = [urls for number, urls in self._pages.items() if number < page]
        seen: set[str] = set().union(*earlier)
        fresh: dict[str, EngineHit] = {}
        for hit in hits:
            if hit.url not in seen:
                fresh.setdefault(hit.url, hit)
        self._pages[page] = set(fresh)
        if not (more and fresh):
            self._last_page = page
        unseen_pages = page - 1 - len(earlier)  # an earlier run may have read them
        first = 1 + len(seen) + unseen_pages * max(len(fresh), USUAL_PAGE_SIZE)
        return [
            replace(hit, score=1 / (DAMPING + rank))
            for rank, hit in enumerate(fresh.values(), first)
        ]


def fuse(hits: Iterable[EngineHit]) -> tuple[EngineHit, ...]:
    """One hit a URL, with its scores added up and its fullest snippet, best first."""
    fused: dict[str, EngineHit] = {}
    for hit in hits:
        known = fused.get(hit.url, EngineHit(hit.url, "", ""))
        snippet = max(known.snippet, hit.snippet, key=len)
        fused[hit.url] = EngineHit(
            hit.url, known.title or hit.title, snippet, known.score + hit.score
        )
    return tuple(sorted(fused.values(), key=lambda hit: -hit.score))
