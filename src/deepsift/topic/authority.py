"""Link analysis: which pages do the others point to?

The graph may be larger than memory, so it lies in temporary files and is read a part at a time.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from mmh3 import hash64
from numpy.typing import NDArray

from deepsift.text.urls import host_of

_DAMPING = 0.85
_OWN_SITE = 0.2  # a site's links to itself are mostly menus
_ROUNDS = 30
_PAGES, _ROWS = 1000, 500_000  # that are in memory at once
_PAGE = np.dtype([("key", np.int64), ("id", np.int64)])
_LINK = np.dtype([("source", np.int64), ("target", np.int64), ("share", np.float32)])
Linking = tuple[str, Iterable[str]]  # a page's URL, and those that it links to


def authority(
    pages: Iterable[tuple[int, str]], links: Iterable[Linking]
) -> Iterator[tuple[int, float]]:
    """Each page's id and its PageRank among these pages, on a scale from 0 to 1."""
    with ExitStack() as stack:
        of_pages, of_links, *of_ranks = (stack.enter_context(TemporaryFile()) for _ in range(4))
        for some in _parts(pages):
            np.array([(_key(url), id) for id, url in some], _PAGE).tofile(of_pages)
        if not of_pages.tell():
            return
        (known := np.memmap(of_pages, _PAGE)).sort(order="key")
        keys = _mapped(stack.enter_context(TemporaryFile()), np.int64, len(known))
        keys[:] = known["key"]  # searching needs them side by side
        for linking in _parts(links):
            _edges(keys, linking).tofile(of_links)
        rank = _ranks(of_links, *(_mapped(file, np.float64, len(keys)) for file in of_ranks))
        for start in range(0, len(keys), _PAGES):
            part = slice(start, start + _PAGES)
            yield from zip(known["id"][part].tolist(), (1 - 1 / rank[part]).tolist(), strict=True)


def _parts(items: Iterable[Any]) -> Iterator[list[Any]]:
    iterator = iter(items)
    return iter(lambda: list(islice(iterator, _PAGES)), [])


def _key(url: str) -> int:
    return hash64(url.encode(errors="replace"))[0]


def _mapped(file: IO[bytes], kind: type, size: int) -> NDArray[Any]:
    return np.memmap(file, kind, "w+", shape=size)


def _edges(keys: NDArray[np.int64], links: list[Linking]) -> NDArray[Any]:
    """Those between known pages. Each page's links share its vote."""
    rows = [
        (source, _key(target), _OWN_SITE if target.startswith(home) else 1)
        for url, targets in links
        for source, home in [(_key(url), _homes(url))]
        for target in targets
    ]
    edges, is_known = np.array(rows, _LINK), np.ones(len(rows), bool)
    for end in ("source", "target"):
        places = keys.searchsorted(edges[end]).clip(max=len(keys) - 1)
        is_known &= keys[places] == edges[end]
        edges[end] = places
    edges = edges[is_known]
    _, sources, counts = np.unique(edges["source"], return_inverse=True, return_counts=True)
    edges["share"] /= counts[sources]
    return edges


def _homes(url: str) -> tuple[str, ...]:
    return tuple(f"{scheme}://{host_of(url)}/" for scheme in ("http", "https"))


def _ranks(links: IO[bytes], rank: NDArray[Any], following: NDArray[Any]) -> NDArray[Any]:
    rank[:] = 1
    for _ in range(_ROUNDS):
        following[:] = 1
        links.seek(0)
        while len(edges := np.fromfile(links, _LINK, _ROWS)):
            np.add.at(following, edges["target"], _DAMPING * edges["share"] * rank[edges["source"]])
        rank, following = following, rank
    return rank
