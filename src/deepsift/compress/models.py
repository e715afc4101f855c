"""One method, fitted to the classes' texts, and the evidence that it finds in a text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.huffman import HuffmanCoder
from deepsift.compress.linear import Linear, fit_linear
from deepsift.compress.ngrams import START, Ints, Ngrams, code_points, count
from deepsift.text.fold import fold

METHODS = ("auto", "context", "deflate", "huffman")
References = Sequence[Sequence[str]]
LONGEST = 100_000  # characters of a text that are read
_DIGITS = bytes.maketrans(b"123456789", b"000000000")
_NGRAM_BITS, _MOST_WEIGHTS = 28, 20_000_000


@dataclass(frozen=True)
class Evidence:
    rates: Floats  # bits a character: orders by texts by classes
    margins: Floats  # linear models (one or none) by texts by classes
    lengths: Ints

    @property
    def bits(self) -> Floats:
        return np.asarray(self.rates[len(self.rates) // 2 :].mean(axis=0))


class Model:
    """`context` has n-grams, `auto` a linear model too, and the byte coders have neither."""

    def __init__(
        self, method: str, references: References, ngrams: Ngrams | None, linear: Linear | None
    ) -> None:
        self.method, self.ngrams, self.linear = method, ngrams, linear
        byte_coder = HuffmanCoder if method == "huffman" else DeflateCoder
        self._coder: ContextCoder | DeflateCoder | HuffmanCoder = (
            ContextCoder(ngrams) if ngrams else byte_coder([*map(prepare, references)])
        )

    def evidence(self, prepared: Sequence[str]) -> Evidence:
        if isinstance(self._coder, ContextCoder):
            costs = self._coder.costs_by_order(prepared)
        else:
            costs = self._coder.costs(prepared)[None]
        margins = costs[:0]
        if self.linear and self.ngrams:
            margins = self.linear.margins(self.ngrams, prepared)[None]
        lengths = np.fromiter(map(len, prepared), np.int64, len(prepared)).clip(min=1)
        return Evidence(costs / lengths[:, None], margins, lengths)


def fit(method: str, prepared: References, order: int) -> Model:
    ngrams = count(prepared, order) if method in ("auto", "context") else None
    if method != "auto" or ngrams is None:
        return Model(method, prepared, ngrams, None)
    weights = np.cumsum([len(level.keys) for level in ngrams.levels[:-1]]) * len(prepared)
    affordable = max(1, int((weights <= _MOST_WEIGHTS).sum()))
    return Model(method, prepared, ngrams, fit_linear(ngrams, prepared, affordable))


def order_for(prepared: Sequence[str]) -> int:
    """The n-gram length that holds about a word: 6 for an alphabet, 3 for Chinese."""
    counts = np.bincount(code_points(prepared))
    shares = counts[counts > 0] / counts.sum()
    entropy = max(float(-shares @ np.log2(shares)), 1)
    return min(max(round(_NGRAM_BITS / entropy), 3), 6)


def prepare(texts: Sequence[str]) -> list[str]:
    """One spelling, single spaces, and 0 for each digit: what tells is the shape of a number."""
    if not texts:
        return []
    # All at once, as short texts would spend most of their time in calls.
    joined = fold(START.join([text[:LONGEST].replace(START, " ") for text in texts]))
    spaced = " ".join(joined.encode().translate(_DIGITS).decode().split())
    return [text.strip() for text in spaced.split(START)]
