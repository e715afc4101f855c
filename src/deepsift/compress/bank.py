"""A bank: labelled reference texts, prepared in advance, by which other texts are classified."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.bankfile import pack, read, unpack
from deepsift.compress.calibration import softmax
from deepsift.compress.context import Floats
from deepsift.compress.models import LONGEST, prepare
from deepsift.compress.ngrams import batches
from deepsift.compress.prediction import UNKNOWN, Prediction
from deepsift.compress.saving import write_whole
from deepsift.compress.training import Trained, train
from deepsift.errors import DeepsiftError, InputError

_PIECE = re.compile(r"[\u2e80-\u9fff]{1,2}|[^\s\u2e80-\u9fff]{1,40}")
_MOST_PIECES, _MOST_PASSAGES = 40, 5


@dataclass(frozen=True, slots=True)
class Passage:
    """A part of a text that speaks for its label. `weight` is in bits of log odds."""

    start: int
    end: int
    text: str
    weight: float


class Bank:
    """Made by `train` or `load`, and never changed afterwards."""

    def __init__(self, trained: Trained) -> None:
        self._trained = trained
        self.labels: tuple[str, ...] = tuple(trained.examples)
        self.method: str = trained.model.method

    @classmethod
    def train(cls, examples: Iterable[tuple[str, str]], *, method: str = "auto") -> "Bank":
        """Each example is a text and its label."""
        return cls(train(examples, method))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Bank":
        return cls(unpack(data, "The bank"))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Bank":
        try:
            return cls(unpack(read(Path(path)), str(path)))
        except OSError as error:
            raise InputError(
                f"Cannot read the bank {path}: {error.strerror}. Name a file that "
                "`deepsift train` made."
            ) from error

    def to_bytes(self) -> bytes:
        return pack(self._trained)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The old file stays whole until the new one is, and passes on its permissions."""
        try:
            write_whole(path, self.to_bytes())
        except OSError as error:
            raise DeepsiftError(
                f"Cannot write the bank {path}: {error.strerror}. Save it somewhere else."
            ) from error

    def add(self, examples: Iterable[tuple[str, str]]) -> "Bank":
        """A new bank, trained on this one's examples and these."""
        old = ((text, label) for label, texts in self._trained.examples.items() for text in texts)
        return self.train(chain(old, examples), method=self.method)

    @property
    def confusion(self) -> dict[str, dict[str, int]]:
        """For each true label, how many held-out examples got each label."""
        rows = zip(self.labels, self._trained.confusion.tolist(), strict=True)
        return {label: dict(zip(self.labels, row, strict=True)) for label, row in rows}

    def classify(self, texts: Sequence[str]) -> list[Prediction]:
        """A text unlike every class is `unknown`, with probability 0."""
        logits, bits, known = self._score(texts)
        best = np.arange(len(logits)), logits.argmax(axis=1)
        names = (*self.labels, UNKNOWN)
        labels = [names[at] for at in np.where(known, best[1], -1).tolist()]
        chances = softmax(logits)[best] * known
        return list(map(Prediction, labels, chances.tolist(), bits[best].tolist()))

    def probabilities(self, texts: Sequence[str]) -> Floats:
        """Texts by labels. A row adds up to 1, or is all 0 for an unknown text."""
        logits, _, known = self._score(texts)
        return softmax(logits) * known[:, None]

    def explain(self, text: str) -> list[Passage]:
        """The passages whose removal would most weaken the label, the weightiest first."""
        text = text[:LONGEST]
        [logits], _, [known] = self._score([text])
        if not known:
            return []
        second, best = logits.argsort()[-2:]
        spans = _pieces(text)
        without = self._score([text[:start] + text[end:] for start, end in spans])[0]
        losses = logits[best] - logits[second] - (without[:, best] - without[:, second])
        weights = (losses / np.log(2)).round(3).tolist()
        least = max(max(weights) / 4, 1e-6)
        passages = _passages(text, spans, weights, least)
        return sorted(passages, key=lambda passage: -passage.weight)[:_MOST_PASSAGES]

    def _score(self, texts: Sequence[str]) -> tuple[Floats, Floats, NDArray[np.bool_]]:
        """Logits and bits a character, as texts by labels, and which texts are familiar."""
        if isinstance(texts, str):
            raise InputError("Pass a list of texts, not one string.")
        trained = self._trained
        logits, bits = np.zeros((2, len(texts), len(self.labels)))
        known = np.zeros(len(texts), bool)
        for part in batches(texts):
            prepared = prepare(texts[part])
            evidence = trained.model.evidence(prepared)
            logits[part], bits[part] = trained.calibration.logits(evidence), evidence.bits
            known[part] = trained.familiarity.knows(prepared, evidence)
        return logits, bits, known


def _pieces(text: str) -> list[tuple[int, int]]:
    """Words, or pairs of Chinese characters; in a long text, runs of them."""
    words = [match.span() for match in _PIECE.finditer(text)]
    step = -(-len(words) // _MOST_PIECES)
    return [(words[at][0], words[at : at + step][-1][1]) for at in range(0, len(words), step)]


def _passages(
    text: str, spans: Sequence[tuple[int, int]], weights: Sequence[float], least: float
) -> list[Passage]:
    """The weighty pieces, with neighbours joined."""
    passages: list[Passage] = []
    for (start, end), weight in zip(spans, weights, strict=True):
        if weight < least:
            continue
        if passages and not text[passages[-1].end : start].strip():
            before = passages.pop()
            start, weight = before.start, round(weight + before.weight, 3)
        passages.append(Passage(start, end, text[start:end], weight))
    return passages
