"""A page's structure as a set, so that pages made from one template can be told from others."""

import re
import zlib
from collections.abc import Set
from functools import lru_cache
from itertools import islice, starmap

from turbohtml import Element

from deepsift.page.tree import Dom

ALIKE = 0.4  # the likeness from which two pages count as one template
_MOST_ELEMENTS = 3000
_DIGITS = re.compile(r"\d+")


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
