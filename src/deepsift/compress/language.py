"""The language of a text is the one whose context model codes it in the fewest bits."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.letters import sample
from deepsift.compress.ngrams import Ints, Level, Ngrams
from deepsift.compress.prediction import UNKNOWN, Prediction
from deepsift.errors import DeepsiftError

FORMAT = 1  # of the file that scripts/train_languages.py writes
_BATCH = 500  # texts; it bounds the memory


@dataclass(frozen=True)
class LanguageModel:
    labels: Sequence[str]
    coder: ContextCoder
    calibration: Sequence[float]

    def identify(self, texts: Sequence[str]) -> list[Prediction]:
        samples = [sample(text) for text in texts]
        costs = self.costs(samples)
        lengths = np.array([len(each) or 1 for each in samples])
        best = chances(costs, lengths, self.calibration).max(axis=1).tolist()
        bits = (costs.min(axis=1) / lengths).tolist()
        return [
            Prediction(self.labels[label], best[n], bits[n])
            if samples[n]
            else Prediction(UNKNOWN, 0.0, 0.0)
            for n, label in enumerate(costs.argmin(axis=1).tolist())
        ]

    def costs(self, samples: Sequence[str]) -> Floats:
        return np.asarray(self.coder.costs_by_order(samples)[-2:].mean(axis=0))


def identify_languages(texts: Sequence[str]) -> list[Prediction]:
    """An ISO 639-1 code for each text, or `unknown` if it has no letters of a known script."""
    if isinstance(texts, str):
        raise TypeError("identify_languages takes a list of texts: write [text].")
    batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
    return [each for batch in batches for each in _shipped().identify(batch)]


def chances(costs: Floats, lengths: Ints, calibration: Sequence[float]) -> Floats:
    """A softmax. Characters are not independent evidence, so a bit counts less in a long text."""
    scale, power = calibration
    odds = np.exp((costs.min(axis=1, keepdims=True) - costs) * (scale / lengths**power)[:, None])
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def _shipped() -> LanguageModel:
    with (files(__package__) / "languages.npz").open("rb") as file:
        return load(file)


def load(file: IO[bytes]) -> LanguageModel:
    with np.load(file) as arrays:
        if arrays["format"] != FORMAT:
            raise DeepsiftError("The language model is of another version. Reinstall Deepsift.")
        levels = tuple(
            Level(
                _join(arrays[f"keys{n}"]).cumsum(),
                _join(arrays[f"cells{n}"]).cumsum(),
                _join(arrays[f"counts{n}"]),
            )
            for n in range(arrays["order"])
        )
        labels = arrays["labels"].tolist()
        coder = ContextCoder(Ngrams(len(labels), arrays["alphabet"], levels))
        return LanguageModel(labels, coder, arrays["calibration"].tolist())


def _join(rows: NDArray[np.uint8]) -> Ints:
    numbers = np.zeros(rows.shape[1], np.int64)
    for row in rows[::-1]:
        numbers <<= 8
        numbers |= row
    return numbers
