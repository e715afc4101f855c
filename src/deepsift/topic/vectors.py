"""Texts as sparse vectors in which rare words count for more."""

import gzip
import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution
from itertools import islice, repeat

import msgpack  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from deepsift.text.tokens import script_of, stem

SIZE = 2**20  # stems are hashed to this many slots, so memory is bounded
Floats = NDArray[np.float64]

_COMMON, _RARE = 1e-2, 1e-6  # the frequencies at which a word's weight is least and greatest
_MAX_WORDS = 400_000
# For each script, the languages whose whole word list is used, and those that add their
# commonest words, so that "und" or "los" is never taken for the mark of a topic.
_LANGUAGES = {
    "cjk": ("zh", "ja ko"),
    "cyrillic": ("ru uk", "bg"),
    "other": ("en", "es fr de pt it nl pl tr vi id ar fa hi"),
}
_COMMONEST = 200


@dataclass(frozen=True, slots=True)
class Vector:
    """Has unit length, unless it is empty."""

    slots: NDArray[np.int32]
    values: NDArray[np.float32]


def slot_of(word: str) -> int:
    return zlib.crc32(stem(word).encode()) % SIZE


def frequency(word: str) -> float:
    """The share of ordinary running text that a folded word and its inflections make up."""
    return max(_frequencies(script_of(word)).get(stem(word), 0.0), _RARE)


@cache
def _frequencies(script: str) -> Mapping[str, float]:
    whole, partial = (names.split() for names in _LANGUAGES[script])
    table: dict[str, float] = {}
    for language in reversed(whole + partial):  # so that the first to know a word decides
        stems: dict[str, float] = {}
        for word, share in islice(word_list(language), None if language in whole else _COMMONEST):
            root = stem(word)
            stems[root] = stems.get(root, 0.0) + share
        table |= stems
    return table


def word_list(language: str) -> Iterator[tuple[str, float]]:
    """Words and their frequencies, the commonest first.

    The file is wordfreq's: a header, then a list of words for each hundredth of a power of ten.
    Importing that package would take longer than all the rest of the work.
    """
    path = distribution("wordfreq").locate_file(f"wordfreq/data/small_{language}.msgpack.gz")
    with gzip.open(str(path)) as file:
        lists = msgpack.Unpacker(file, read_size=4096)
        lists.read_array_header()
        lists.skip()
        for at, words in enumerate(lists):
            yield from zip(words, repeat(10 ** (-at / 100)))


class Vocabulary(dict[str, int]):
    """The slot of each word met so far."""

    def __init__(self) -> None:
        self.rarity = np.zeros(SIZE, np.float32)
        self.names: dict[int, str] = {}  # the first spelling seen in each slot

    def __missing__(self, word: str) -> int:
        if len(self) > _MAX_WORDS:
            self.clear()
        if word.isdigit():
            self[word] = 0  # numbers share a slot that weighs nothing
            return 0
        slot = self[word] = slot_of(word) or 1
        if slot not in self.names:
            self.rarity[slot] = max(0.01, math.log(_COMMON / frequency(word)))
            self.names[slot] = word
        return slot

    def vector(self, counts: Counter[str]) -> Vector:
        each = np.fromiter(map(self.__getitem__, counts), np.int32, len(counts))
        slots = np.sort(each)
        if (is_repeat := slots[1:] == slots[:-1]).any():  # inflections of one word
            slots = slots[np.append(True, ~is_repeat)]
        totals = np.bincount(slots.searchsorted(each), np.fromiter(counts.values(), float))
        values = (1 + np.log(totals)) * self.rarity.take(slots)
        return Vector(slots, (values / (math.sqrt(values @ values) or 1)).astype(np.float32))


def blend(vectors: Sequence[Vector], weights: Sequence[float] | None = None) -> Vector:
    pairs = zip(vectors, weights or [1] * len(vectors), strict=True)
    slots, position = np.unique(np.concatenate([a.slots for a in vectors]), return_inverse=True)
    values = np.bincount(position, np.concatenate([weight * a.values for a, weight in pairs]))
    return Vector(slots, (values / (math.sqrt(values @ values) or 1)).astype(np.float32))


def logistic(log_odds: Floats | float) -> Floats:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def stack(vectors: Sequence[Vector]) -> csr_array:
    """A matrix with a row for each vector."""
    ends = np.cumsum([0, *(len(vector.slots) for vector in vectors)], dtype=np.int32)
    slots = np.concatenate([np.zeros(0, np.int32), *(vector.slots for vector in vectors)])
    values = np.concatenate([np.zeros(0, np.float32), *(vector.values for vector in vectors)])
    return csr_array((values, slots, ends), shape=(len(vectors), SIZE))


def sparse(values: Floats) -> Floats:
    """For saving: a row of slots and one of their values."""
    slots = np.flatnonzero(values)
    return np.array([slots, values[slots]], dtype=np.float32)  # exact for slots below 2**24


def dense(pairs: Floats, size: int = SIZE) -> Floats:
    values = np.zeros(size)
    values[pairs[0].astype(int)] = pairs[1]
    return values
