"""Groups of texts that come from one template.

Texts are taken from the most typical to the least. Each joins the closest representative, or
becomes one. A text is compared only with representatives, so no chain of texts can join two groups.
"""

import lzma
import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepsift.compress.minhash import Hashes, Neighbours, signature
from deepsift.errors import InputError
from deepsift.text.fold import fold

DISTANCE = 0.6
_CANDIDATES, _LEAST_SIMILARITY = 3, 0.1
_LONGEST = 500_000  # characters
_LEAST_WORDING = 12  # bytes
_LINK = re.compile(r"(?:h(?:tt|xx)ps?://|www\.)[!-~]+|(?<![a-z0-9.-])[a-z0-9.-]+\.[a-z]{2,}/[!-~]*")
_NUMBER = re.compile(r"\d+(?:[ .,:-]\d+)*")
_WINDOW = 30_000  # DEFLATE cannot refer to anything much further back
_EMPTY_STREAM = 2


@dataclass(frozen=True, slots=True)
class Group:
    """Texts by their places in the input. The representative is the most typical member."""

    members: tuple[int, ...]
    representative: int


def cluster(texts: Sequence[str], *, distance: float = DISTANCE) -> list[Group]:
    """Put each text in one group, the largest group first. A text like no other is a group of one.

    Every member is within `distance` of its representative: 0 admits only the same wording, and
    unrelated texts are near 1. Case, spacing, numbers and links do not count.
    """
    if isinstance(texts, str):
        raise InputError("Clustering needs several texts. Give a list of them, not one string.")
    check_distance(distance)
    copies = defaultdict(list)
    for place, text in enumerate(texts):
        copies[_wording(text)].append(place)
    wordings = sorted(copies)  # so that the order of the input does not matter
    places = [copies[wording] for wording in wordings]
    groups = [
        Group(tuple(sorted(place for row in rows for place in places[row])), places[rows[0]][0])
        for rows in _gather(wordings, [len(each) for each in places], distance)
    ]
    return sorted(groups, key=lambda group: (-len(group.members), group.members[0]))


def check_distance(distance: float) -> None:
    if not 0 <= distance < 1:
        raise InputError(
            f"The distance is {distance}. Give a number from 0 to below 1, such as {DISTANCE}."
        )


def _wording(text: str) -> bytes:
    """Without what a template's sender varies most, unless that is nearly all there is."""
    plain = " ".join(fold(text[:_LONGEST]).split())
    masked = _NUMBER.sub("0", _LINK.sub("/", plain)).encode()
    return masked if len(masked) >= _LEAST_WORDING else plain.encode()


def _gather(wordings: Sequence[bytes], copies: Sequence[int], distance: float) -> list[list[int]]:
    """Each group's rows, its representative first."""
    if not wordings:
        return []
    signatures = np.array([signature(wording) for wording in wordings])
    representatives = Neighbours(signatures)
    groups: dict[int, list[int]] = {}
    for row in _typical_first(signatures, copies):
        candidates = representatives.nearest(row, _CANDIDATES, _LEAST_SIMILARITY)
        gaps = ((_compression_distance(wordings[row], wordings[each]), each) for each in candidates)
        gap, closest = min(gaps, default=(1.0, row))
        if gap <= distance:
            groups[closest].append(row)
        else:
            groups[row] = [row]
            representatives.add(row)
    return list(groups.values())


def _typical_first(signatures: Hashes, copies: Sequence[int]) -> list[int]:
    """By the sum of a text's estimated similarities to all texts."""
    agreements = np.zeros(len(signatures))
    for column in signatures.T:
        _, values = np.unique(column, return_inverse=True)
        agreements += np.bincount(values, copies)[values]
    return [int(row) for row in np.argsort(-agreements, kind="stable")]


def _compression_distance(a: bytes, b: bytes) -> float:
    """max(C(a|b), C(b|a)) / max(C(a), C(b)): near 0 for copies, near 1 for unrelated texts."""
    if a == b:
        return 0.0
    if max(len(a), len(b)) > _WINDOW:
        smaller, larger = sorted((_lzma_size(a), _lzma_size(b)))
        return (_lzma_size(a + b) - smaller) / larger
    alone = max(_deflate_size(a), _deflate_size(b), 1)
    return max(_deflate_size(a, after=b), _deflate_size(b, after=a)) / alone


def _deflate_size(data: bytes, after: bytes = b"") -> int:
    # With fixed codes, a message pays for no table of its own, so only shared passages count.
    coder = zlib.compressobj(wbits=-15, memLevel=5, strategy=zlib.Z_FIXED, zdict=after)
    return len(coder.compress(data) + coder.flush()) - _EMPTY_STREAM


def _lzma_size(data: bytes) -> int:
    settings = {"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": max(len(data), 4096)}
    return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[settings]))
