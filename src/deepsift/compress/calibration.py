"""From evidence to probabilities: a softmax, fitted to examples that were held out."""

from dataclasses import dataclass, replace

import numpy as np

from deepsift.compress.context import Floats
from deepsift.compress.models import Evidence
from deepsift.compress.ngrams import Ints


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
