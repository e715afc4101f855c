"""Counts of character n-grams for several references at once, as a trie in flat arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
START = "\0"  # stands before each text, as a context only
_BATCH = 200_000  # characters


@dataclass(frozen=True)
class Level:
    """The n-grams of one length. An n-gram's number is its place in `keys`."""

    keys: Ints  # sorted: the number of the prefix * the size of the alphabet + the last letter
    cells: Ints  # sorted: the number of the n-gram * the number of references + the reference
    counts: Ints  # one for each cell


@dataclass(frozen=True)
class Ngrams:
    references: int
    alphabet: Ints  # sorted code points, START first; a letter is a place in it
    levels: tuple[Level, ...]

    def walk(self, points: Ints) -> Iterator[Ints]:
        """For each length, the number of the n-gram that ends at each point, or -1."""
        letters = numbers = find(self.alphabet, points)
        yield numbers
        for level in self.levels[1:]:
            at = np.flatnonzero((numbers[:-1] >= 0) & (letters[1:] > 0)) + 1
            found = _find_scattered(level.keys, numbers[at - 1] * len(self.alphabet) + letters[at])
            numbers = np.full(len(points), -1)
            numbers[at] = found
            yield numbers


def batches(texts: Sequence[str]) -> Iterator[slice]:
    """Small enough to bound the memory, and to sort inside the processor's cache."""
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    starts = np.flatnonzero(np.diff(ends // _BATCH, prepend=-1)).tolist()
    return (slice(start, end) for start, end in pairwise([*starts, len(texts)]))


def code_points(texts: Sequence[str]) -> Ints:
    """All the texts in one array, each after a START."""
    joined = "".join(START + text.replace(START, " ") for text in texts)
    return np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.int64)


def count(references: Sequence[Sequence[str]], order: int) -> Ngrams:
    """Each reference is a list of texts. No n-gram spans two texts."""
    parts = [code_points(texts) for texts in references]
    owners = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    alphabet = np.unique(np.concatenate([[0], *parts]))
    letters = np.searchsorted(alphabet, np.concatenate(parts))
    at = np.flatnonzero(letters)
    levels = [_level(np.arange(len(alphabet)), letters[at] * len(parts) + owners[at])]
    numbers = letters
    for _ in range(1, order):
        at = at[numbers[at - 1] >= 0]
        keys, found = np.unique(numbers[at - 1] * len(alphabet) + letters[at], return_inverse=True)
        numbers = np.full(len(letters), -1)
        numbers[at] = found
        levels.append(_level(keys, found * len(parts) + owners[at]))
    return Ngrams(len(parts), alphabet, tuple(levels))


def _level(keys: Ints, cells: Ints) -> Level:
    return Level(keys, *np.unique(cells, return_counts=True))


def find(known: Ints, wanted: Ints) -> Ints:
    """The place of each wanted value in a sorted array, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return np.where(known[places] == wanted, places, -1)


def _find_scattered(known: Ints, wanted: Ints) -> Ints:
    """A search in order stays in the processor's cache, which more than pays for the sorting."""
    order = wanted.argsort()
    places = np.empty_like(order)
    places[order] = find(known, wanted[order])
    return places
