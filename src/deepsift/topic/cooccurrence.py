"""New keywords from the words that kept pages share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from deepsift.text.tokens import is_cjk, word_counts
from deepsift.topic.judge import Judge
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.text_features import HIT, TextFeatures, Vectorizer
from deepsift.topic.vectors import SIZE, Floats, frequency, stack

_BY_CONTRAST, _BY_FREQUENCY = 40, 10  # how many words are proposed
_LEAST_PAGES = 3
_TOO_COMMON = 3e-4


class Cooccurrence:
    """Counts over a topic's kept pages."""

    def __init__(self, kept: Sequence[TextFeatures], vectorizer: Vectorizer) -> None:
        self._vectorizer = vectorizer
        self._matrix = stack([features.vector for features in kept])
        self._pages_with = np.bincount(self._matrix.indices, minlength=SIZE)
        self._pages_with[0] = 0  # the slot of numbers
        hits = np.array([features.hits for features in kept]).reshape(
            len(kept), len(vectorizer.keywords)
        )
        self._has = dict(zip(vectorizer.keywords, (hits >= HIT).T, strict=True))

    def by_contrast(self, judge: Judge, sureness: float = 1) -> list[TopicKeyword]:
        """The words that most set kept pages apart from other pages and from ordinary text."""
        slots = self._best(judge.weights, 3 * _BY_CONTRAST)
        slots = [slot for slot in slots if is_telling(self._vectorizer.vocabulary.names[slot])]
        weights = judge.weights[slots[:_BY_CONTRAST]]
        return self._keywords(slots, 0.8 * sureness * np.sqrt(weights / weights.max(initial=1e-9)))

    def by_frequency(self) -> list[TopicKeyword]:
        """The top ten by raw W_ij, as in the paper. They are mostly common words."""
        rows = [has / max(1, has.sum()) for has in self._has.values()]
        if not rows:
            return []
        mean = self._matrix.sign().T @ np.mean(rows, axis=0)
        slots = self._best(mean, _BY_FREQUENCY)
        return self._keywords(slots, mean[slots])

    def measured(self, keywords: Sequence[TopicKeyword]) -> Iterator[TopicKeyword]:
        """The keywords, each with its W_ij if it has a parent."""
        self._look_up([word for each in keywords for word in (each.word, each.parent) if word])
        for keyword in keywords:
            w_ij = self._w_ij(keyword.parent, keyword.word) if keyword.parent else None
            yield replace(keyword, w_ij=w_ij)

    def _best(self, values: Floats, most: int) -> list[int]:
        own = [slot for word in self._vectorizer.keywords for slot in self._slots(word)]
        slots = np.setdiff1d(np.flatnonzero(self._pages_with >= _LEAST_PAGES), own)
        slots = slots[values[slots] > 0]
        return [int(slot) for slot in slots[np.argsort(-values[slots], kind="stable")[:most]]]

    def _keywords(self, slots: Sequence[int], weights: Floats) -> list[TopicKeyword]:
        words = [self._vectorizer.vocabulary.names[slot] for slot in slots[: len(weights)]]
        self._look_up(words)
        return [
            TopicKeyword(
                word, "proposed", "co-occurrence", self._parent(word), round(float(weight), 3)
            )
            for word, weight in zip(words, weights, strict=True)
        ]

    def _parent(self, word: str) -> str | None:
        def overlap(keyword: str) -> float:
            ours, theirs = self._has[word], self._has[keyword]
            return float((ours & theirs).sum() / max(1, (ours | theirs).sum()))

        return max(self._vectorizer.keywords, key=overlap, default=None)

    def _w_ij(self, i: str, j: str) -> float | None:
        pages = int(self._has[i].sum())
        return round(int((self._has[i] & self._has[j]).sum()) / pages, 3) if pages else None

    def _look_up(self, words: Sequence[str]) -> None:
        """Note which pages have all the parts of each word."""
        parts = {word: self._slots(word) for word in words if word not in self._has}
        slots = sorted({slot for each in parts.values() for slot in each})
        present: NDArray[np.bool_] = self._matrix[:, slots].toarray() != 0
        for word, each in parts.items():
            self._has[word] = present[:, np.searchsorted(slots, each)].all(axis=1)

    def _slots(self, word: str) -> list[int]:
        slots = (self._vectorizer.vocabulary[part] for part in word_counts(TopicKeyword(word).key))
        return [slot for slot in slots if slot]


def is_telling(word: str) -> bool:
    long_enough = len(word) >= (2 if is_cjk(word) else 3)
    return long_enough and not word[0].isdigit() and frequency(word) < _TOO_COMMON
