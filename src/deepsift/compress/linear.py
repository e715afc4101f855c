"""A linear SVM on TF-IDF of the n-grams that the context model has already counted."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from deepsift.compress.context import Floats
from deepsift.compress.ngrams import Ints, Ngrams, batches, code_points


@dataclass(frozen=True)
class Linear:
    """N-grams are numbered through the levels of the trie, the shortest first."""

    rarity: NDArray[np.float32]  # inverse document frequency, for each n-gram
    weights: NDArray[np.float32]  # n-grams by classes

    def margins(self, ngrams: Ngrams, texts: Sequence[str]) -> Floats:
        """Without intercepts: the calibration has its own."""
        vectors = _weigh(_frequencies(ngrams, texts, len(self.rarity)), self.rarity)
        return np.asarray(vectors @ self.weights, float)


def fit_linear(ngrams: Ngrams, references: Sequence[Sequence[str]], order: int) -> Linear:
    from sklearn.svm import LinearSVC

    texts = [text for each in references for text in each]
    classes = np.repeat(np.arange(len(references)), [len(each) for each in references])
    width = sum(len(level.keys) for level in ngrams.levels[:order])
    frequencies = vstack([_frequencies(ngrams, texts[a], width) for a in batches(texts)], "csr")
    documents = np.bincount(frequencies.indices, minlength=width)
    rarity = (1 + np.log((1 + len(texts)) / (1 + documents))).astype(np.float32)
    svm = LinearSVC(class_weight="balanced", dual=True, tol=0.1, max_iter=50, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of many classes, or of a rough optimum, which is enough
        weights = svm.fit(_weigh(frequencies, rarity), classes).coef_.T
    if len(references) == 2:
        weights = np.hstack([-weights, weights])
    # Rounded as in the file, so that a loaded bank gives the same answers.
    return Linear(rarity, np.ascontiguousarray(weights.astype(np.float16), np.float32))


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
