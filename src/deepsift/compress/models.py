"""One method, fitted to the classes' texts, and the evidence that it finds in a text."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.huffman import HuffmanCoder
from deepsift.compress.ngrams import START, Ints, Ngrams, batches, code_points, count
from deepsift.compress.style import common_words, masked
from deepsift.text.fold import fold

METHODS = ("auto", "context", "deflate", "huffman")
References = Sequence[Sequence[str]]
LONGEST = 100_000  # characters of a text that are read
_DIGITS = bytes.maketrans(b"123456789", b"000000000")
STYLE_ORDER = 3  # words
_STYLED = 500  # characters of a usual example
_NGRAM_BITS, _MOST_WEIGHTS = 28, 20_000_000


@dataclass(frozen=True)
class Linear:
    """N-grams are numbered through the levels of the trie, the shortest first."""

    rarity: NDArray[np.float32]  # inverse document frequency, for each n-gram
    weights: NDArray[np.float32]  # n-grams by classes

    def margins(self, ngrams: Ngrams, texts: Sequence[str]) -> Floats:
        """Without intercepts: the calibration has its own."""
        vectors = _weigh(_frequencies(ngrams, texts, len(self.rarity)), self.rarity)
        return np.asarray(vectors @ self.weights, float)


@dataclass(frozen=True)
class Style:
    """More terms of the linear model, in which only the commonest `words` are told apart."""

    words: tuple[str, ...]
    ngrams: Ngrams
    linear: Linear

    def margins(self, prepared: Sequence[str]) -> Floats:
        return self.linear.margins(self.ngrams, masked(prepared, self.words))


def fit_linear(ngrams: Ngrams, references: References, order: int) -> tuple[Linear, Style | None]:
    """A linear SVM on TF-IDF of the n-grams that the context model has already counted.

    Long texts also show a style, which is learned in the same fit.
    """
    texts = [text for each in references for text in each]
    classes = np.repeat(np.arange(len(references)), [len(each) for each in references])
    vectors, rarity = _vectors(ngrams, texts, order)
    if np.median([*map(len, texts)]) < _STYLED:
        return Linear(rarity, _rounded(_separate(vectors, classes))), None
    outlines = masked(texts, words := common_words(texts))
    phrases = count([outlines], STYLE_ORDER)
    more, rarer = _vectors(phrases, outlines, STYLE_ORDER)
    own, styled = np.split(_separate(hstack([vectors, more], "csr"), classes), [len(rarity)])
    return Linear(rarity, _rounded(own)), Style(words, phrases, Linear(rarer, _rounded(styled)))


def _vectors(
    ngrams: Ngrams, texts: Sequence[str], order: int
) -> tuple[csr_array, NDArray[np.float32]]:
    width = sum(len(level.keys) for level in ngrams.levels[:order])
    frequencies = vstack([_frequencies(ngrams, texts[a], width) for a in batches(texts)], "csr")
    documents = np.bincount(frequencies.indices, minlength=width)
    rarity = (1 + np.log((1 + len(texts)) / (1 + documents))).astype(np.float32)
    return _weigh(frequencies, rarity), rarity


def _separate(vectors: csr_array, classes: Ints) -> Floats:
    """The weights, n-grams by classes."""
    from sklearn.svm import LinearSVC

    svm = LinearSVC(class_weight="balanced", dual=True, tol=0.1, max_iter=50, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of many classes, or of a rough optimum, which is enough
        weights = svm.fit(vectors, classes).coef_.T
    return np.asarray(np.hstack([-weights, weights]) if weights.shape[1] == 1 else weights)


def _rounded(weights: Floats) -> NDArray[np.float32]:
    """As in the file, so that a loaded bank gives the same answers."""
    return np.ascontiguousarray(weights.astype(np.float16), np.float32)


def _frequencies(ngrams: Ngrams, texts: Sequence[str], width: int) -> csr_array:
    points = code_points(texts)
    rows = np.cumsum(points == 0) - 1
    cells: list[Ints] = []
    firsts = np.cumsum([0, *(len(level.keys) for level in ngrams.levels)])
    for first, numbers in zip(firsts[firsts < width], ngrams.walk(points), strict=False):
        seen = (numbers >= 0) & (points > 0)
        cells.append(rows[seen] * width + first + numbers[seen])
    found, counts = np.unique(np.concatenate(cells), return_counts=True)
    starts = np.searchsorted(found, np.arange(len(texts) + 1) * width).astype(np.int32)
    parts = counts.astype(np.float32), (found % width).astype(np.int32), starts
    return csr_array(parts, shape=(len(texts), width))


def _weigh(frequencies: csr_array, rarity: NDArray[np.float32]) -> csr_array:
    values = (1 + np.log(frequencies.data)) * rarity[frequencies.indices]
    rows = np.repeat(np.arange(frequencies.shape[0]), np.diff(frequencies.indptr))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    return csr_array((values, frequencies.indices, frequencies.indptr), shape=frequencies.shape)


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
        self,
        method: str,
        references: References,
        ngrams: Ngrams | None,
        linear: Linear | None = None,
        style: Style | None = None,
    ) -> None:
        self.method, self.ngrams, self.linear, self.style = method, ngrams, linear, style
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
        if self.style:
            margins = margins + self.style.margins(prepared)
        lengths = np.fromiter(map(len, prepared), np.int64, len(prepared)).clip(min=1)
        return Evidence(costs / lengths[:, None], margins, lengths)


def fit(method: str, prepared: References, order: int) -> Model:
    ngrams = count(prepared, order) if method in ("auto", "context") else None
    if method != "auto" or ngrams is None:
        return Model(method, prepared, ngrams)
    weights = np.cumsum([len(level.keys) for level in ngrams.levels[:-1]]) * len(prepared)
    affordable = max(1, int((weights <= _MOST_WEIGHTS).sum()))
    return Model(method, prepared, ngrams, *fit_linear(ngrams, prepared, affordable))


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
