"""Adaptive Huffman codes over bytes, with exact lengths in bits."""

import heapq
from collections.abc import Sequence

import numpy as np

from deepsift.compress.context import Floats
from deepsift.compress.deflate import as_bytes
from deepsift.compress.ngrams import Ints

_GROWTH = 8  # the code is rebuilt when the counts have grown by an eighth, as a decoder could too


class HuffmanCoder:
    """Starts from a reference's byte counts, and goes on learning from the text that it codes."""

    def __init__(self, references: Sequence[Sequence[str | bytes]]) -> None:
        self._counts = [1 + _tally(b"".join(map(as_bytes, texts))) for texts in references]
        self._lengths = [code_lengths(counts) for counts in self._counts]

    def costs(self, texts: Sequence[str | bytes]) -> Floats:
        """Bits for each text under each reference."""
        starts = list(zip(self._counts, self._lengths, strict=True))
        costs = [[_cost(data, *start) for start in starts] for data in map(as_bytes, texts)]
        return np.array(costs, float).reshape(len(texts), len(starts))


def code_lengths(counts: Ints) -> Ints:
    """Each merge of the two rarest subtrees adds a bit to all their symbols."""
    trees = [(count, [symbol]) for symbol, count in enumerate(counts.tolist())]
    heapq.heapify(trees)
    merged: list[int] = []
    while len(trees) > 1:
        (a, left), (b, right) = heapq.heappop(trees), heapq.heappop(trees)
        heapq.heappush(trees, (a + b, left + right))
        merged += left + right
    return np.bincount(merged, minlength=len(counts))


def _cost(data: bytes, counts: Ints, lengths: Ints) -> int:
    bits = start = 0
    while True:
        end = start + int(counts.sum()) // _GROWTH
        block = _tally(data[start:end])
        bits += int(block @ lengths)
        if end >= len(data):
            return bits
        start, counts = end, counts + block
        lengths = code_lengths(counts)


def _tally(data: bytes) -> Ints:
    return np.bincount(np.frombuffer(data, np.uint8), minlength=256)
