"""From evidence to probabilities: a softmax, fitted to examples that were held out."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.context import Floats
from deepsift.compress.models import Evidence
from deepsift.compress.ngrams import Ints, code_points

_LEAST_SHARE = 0.2  # of a text's letters that must be in the bank's scripts
_MARGIN, _SLACK = 0.5, 24  # bits a character, and bits a text, above the dearest examples
_FIRST_WIDE, _WIDE_LETTERS = 0x2E80, 4  # a Chinese character says about as much as four letters


@dataclass(frozen=True)
class Calibration:
    offsets: Floats  # orders by classes: what a class's own texts cost, as some compress better
    lengths: Floats  # of a short, a usual and a long example
    weights: Floats  # one for each order and each linear model
    biases: Floats  # for each class, a constant and a slope in log length

    def logits(self, evidence: Evidence) -> Floats:
        signals, terms = self.inputs(evidence)
        return np.asarray(np.tensordot(self.weights, signals, 1) + terms @ self.biases)

    def inputs(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Certainty grows with the root of the length, but only as far as the examples went."""
        short, usual, long = self.lengths
        scale = np.sqrt(np.minimum(evidence.lengths, long) / usual)[:, None]
        savings = (self.offsets[:, None] - evidence.rates) * scale
        size = np.log(evidence.lengths.clip(short, long) / usual)
        return np.concatenate([savings, evidence.margins]), np.stack([np.ones_like(size), size], 1)


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def calibrate(evidence: Evidence, classes: Ints) -> Calibration:
    width = evidence.rates.shape[2]
    offsets = np.stack([evidence.rates[:, classes == c, c].mean(axis=1) for c in range(width)], 1)
    lengths = np.quantile(evidence.lengths, [0.01, 0.5, 0.99])
    blank = Calibration(offsets, lengths, np.zeros(0), np.zeros(0))
    signals, terms = blank.inputs(evidence)
    signals -= signals.mean(axis=2, keepdims=True)
    spreads = signals.std(axis=(1, 2)).clip(min=0.05)  # the floor keeps mere noise small
    weights, biases = _fit(signals / spreads[:, None, None], terms, np.eye(width)[classes])
    return replace(blank, weights=weights / spreads, biases=biases)


def _fit(signals: Floats, terms: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """A unit normal prior, around equal weights and no biases, keeps few examples modest."""
    from scipy.optimize import minimize

    size = len(signals)
    prior = np.append(np.full(size, 1 / size), np.zeros(2 * truth.shape[1]))

    def loss(values: Floats) -> tuple[float, Floats]:
        logits = np.tensordot(values[:size], signals, 1) + terms @ values[size:].reshape(2, -1)
        chances, drift = softmax(logits), values - prior
        errors = chances - truth
        surprise = -np.log((chances * truth).sum(axis=1).clip(min=1e-300)).sum()
        slope = np.append(np.tensordot(signals, errors, 2), terms.T @ errors)
        return float(surprise + drift @ drift / 2), slope + drift

    best = minimize(loss, prior, jac=True, method="L-BFGS-B", options={"maxiter": 200}).x
    return best[:size], best[size:].reshape(2, -1)


@dataclass(frozen=True)
class Familiarity:
    """Whether a text is like any class: in a known script, and no dearer than the examples."""

    scripts: tuple[str, ...]
    most_bits: float  # a character

    def knows(self, prepared: Sequence[str], evidence: Evidence) -> NDArray[np.bool_]:
        names, letters = _letters(prepared)
        known = letters[:, np.isin(names, self.scripts)].sum(axis=1)
        excess = (evidence.bits.min(axis=1) - self.most_bits) * evidence.lengths
        filled = np.fromiter(map(bool, prepared), bool, len(prepared))
        return np.asarray(
            filled & (known >= _LEAST_SHARE * letters.sum(axis=1)) & (excess <= _SLACK)
        )


def measure_familiarity(prepared: Sequence[str], held_out: Evidence) -> Familiarity:
    """A script counts if some example is mainly written in it."""
    names, letters = _letters(prepared)
    leading = (letters == letters.max(axis=1, keepdims=True, initial=1)).any(axis=0)
    dearest = float(np.quantile(held_out.bits.min(axis=1), 0.99))
    return Familiarity(tuple(names[leading].tolist()), dearest + _MARGIN)


def _letters(texts: Sequence[str]) -> tuple[NDArray[np.str_], Floats]:
    """The scripts in use, and each text's letters in each of them."""
    names, table = _scripts()
    points = code_points(texts)
    scripts = table[np.minimum(points, len(table) - 1)]
    used = np.bincount(scripts, minlength=len(names)) > 0
    used[0], width = True, int(used[1:].sum()) + 1
    cells = (np.cumsum(points == 0) - 1) * width + (np.cumsum(used) - 1)[scripts]
    sizes = np.where(points < _FIRST_WIDE, 1.0, _WIDE_LETTERS)
    letters = np.bincount(cells, sizes, len(texts) * width).reshape(-1, width)
    return names[used][1:], np.asarray(letters[:, 1:], float)


@cache
def _scripts() -> tuple[NDArray[np.str_], Ints]:
    """The first word of each letter's Unicode name. What is no letter gets the first, empty one."""
    characters = map(chr, range(0x10000))
    words = [unicodedata.name(a, "").partition(" ")[0] if a.isalpha() else "" for a in characters]
    numbers = {name: number for number, name in enumerate(sorted(set(words)))}
    return np.array(list(numbers)), np.array([numbers[word] for word in words])
