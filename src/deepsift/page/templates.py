"""What pages made from one template share: their structure as a set, and their repeated lines."""

import re
import zlib
from collections import Counter
from collections.abc import Collection, Container, Set
from functools import lru_cache
from itertools import compress, islice, starmap
from operator import not_

from turbohtml import Element

from deepsift.page.parse import Page
from deepsift.page.tree import Dom

ALIKE = 0.4  # the likeness from which two pages count as one template
_MOST_ELEMENTS = 3000
_DIGITS = re.compile(r"\d+")
_PAGES_STUDIED = 30
_LEAST_PAGES, _LEAST_SHARE = 3, 0.4
_SEARCHED = 20_000  # characters
_MOST_LINES = 1000  # of one page


def fingerprint(dom: Dom) -> frozenset[int]:
    """Hashes of each element's parent, tag and class. Numbers in classes name items, so they go."""
    body = dom.document.find("body") or dom.document
    shapes = {
        (parent.tag, element.tag, element.attr("class"))
        for element in islice(body.iter_elements(), _MOST_ELEMENTS)
        if isinstance(parent := element.parent, Element)
    }
    return frozenset(starmap(_hash, shapes))


@lru_cache(maxsize=4096)
def _hash(above: str, tag: str, classes: str | None) -> int:
    return zlib.crc32(f"{above} {tag} {_DIGITS.sub('', classes or '')}".encode(errors="replace"))


def likeness(first: Set[int], second: Set[int]) -> float:
    """The Jaccard index."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


class Repeats:
    """The lines that a site repeats on page after page: its menus, banners and footers."""

    def __init__(self, known: Collection[int] = ()) -> None:
        self.marks = frozenset(known)
        self._counts: Counter[int] = Counter()
        self._pages = 0

    def study(self, text: str) -> None:
        if self._pages == _PAGES_STUDIED:
            return
        lines = text.split("\n")
        ends = lines[: _MOST_LINES // 2] + lines[-_MOST_LINES // 2 :]
        sizes = {_mark(line): len(line) for line in ends}
        # One page under several addresses must not turn its own content into boilerplate.
        if sum(size for mark, size in sizes.items() if mark not in self._counts) < len(text) / 50:
            return
        self._pages += 1
        self._counts.update(sizes.keys())
        least = max(_LEAST_PAGES, _LEAST_SHARE * self._pages)
        self.marks |= {mark for mark in sizes if self._counts[mark] >= least}
        if self._pages == _PAGES_STUDIED:
            self._counts.clear()


def pruned(text: str, marks: Container[int]) -> str:
    """A text without the repeated lines, unless it has no others."""
    return "\n".join(line for line in text.split("\n") if _mark(line) not in marks) or text


def repeated_links(page: Page, marks: Container[int]) -> set[str]:
    """The URLs of the links whose anchors stand in repeated lines only."""
    lines = page.text.encode(errors="replace").split(b"\n")
    repeated = [*map(marks.__contains__, map(zlib.crc32, lines))]
    parts = compress(lines, repeated), compress(lines, map(not_, repeated))
    frame, own = (b"\n".join(part).decode()[:_SEARCHED] for part in parts)
    framed = (link for link in page.links if link.anchor and link.anchor in frame)
    # An anchor of several words that also stands in the content is a link there too.
    return {link.url for link in framed if len(link.anchor) < 15 or link.anchor not in own}


def _mark(line: str) -> int:
    return zlib.crc32(line.encode(errors="replace"))
