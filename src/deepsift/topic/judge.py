"""Is a page on topic? The keywords make the first guess, and the pages then teach each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from deepsift.topic.reading import Reading
from deepsift.topic.vectors import SIZE, Floats, stack

KEEP = 0.5  # a page with this score or more is on topic
_ROUNDS = 2  # more let the topic drift away from its keywords
_SHARPNESS = 6
_KEYWORD_SHARE = 0.15
_NEIGHBOUR_SHARE = 0.6
_UNTAUGHT = 1.25  # so that one hit in a short text is just enough
_LEAST_CONTRAST = 0.01


@dataclass(frozen=True)
class Judge:
    """Linear in a text's words and keyword evidence: 0 is plainly off topic, 1 typical of it."""

    weights: Floats = field(default_factory=lambda: np.zeros(SIZE))
    per_evidence: float = _UNTAUGHT
    offset: float = 0.0

    def likeness(self, reading: Reading) -> float:
        words = self.weights[reading.vector.slots] @ reading.vector.values
        return float(words) + self.per_evidence * reading.evidence

    def score(self, reading: Reading) -> float:
        return float(_squash(self.likeness(reading) + self.offset))


def fit(
    readings: Sequence[Reading], known: Sequence[bool | None], links: csr_array
) -> tuple[Judge, Floats]:
    """A judge taught by `readings`, and their scores, each made without its own words' vote.

    `known` holds the labels that a person gave. `links` says which pages link to which.
    """
    matrix = stack([reading.vector for reading in readings])
    given = np.array(known, dtype=float)  # None becomes NaN
    evidence = _overrule(np.array([reading.evidence for reading in readings]), given)
    neighbours = links + links.T
    belief = evidence**2
    for turn in range(_ROUNDS):
        judge, likeness = _contrast(matrix, evidence, belief)
        if turn:
            pull = neighbours @ (belief - 0.4) / (neighbours.sum(axis=1) + 1)
            likeness += _NEIGHBOUR_SHARE * _trust(evidence) * pull
        belief = _overrule(_squash(likeness), given)
    return judge, belief


def _contrast(matrix: csr_array, evidence: Floats, belief: Floats) -> tuple[Judge, Floats]:
    """The mean of the likely pages less the mean of the unlikely ones."""
    # A page full of keywords is no counter-example: on one shop's site, all pages may be alike.
    against = (1 - belief) * np.clip(1.5 - 2 * evidence, 0, 1)
    shares = belief / (belief.sum() + 1e-9) - against / (against.sum() + 1)
    direction = matrix.T @ shares.astype(np.float32)
    along = matrix @ direction - shares
    low = against @ along / (against.sum() + 1)
    high = belief @ along / (belief.sum() + 1e-9)
    trust = _trust(evidence)
    per_word = trust * (1 - _KEYWORD_SHARE) / max(high - low, _LEAST_CONTRAST)
    typical = max(belief @ evidence / (belief.sum() + 1e-9), 0.1)
    per_evidence = trust * _KEYWORD_SHARE / typical + (1 - trust) * _UNTAUGHT
    judge = Judge(direction * per_word, float(per_evidence), float(-low * per_word))
    return judge, (along - low) * per_word + per_evidence * evidence


def _trust(evidence: Floats) -> float:
    """How far to rely on learning. It takes a few good pages before they show what they share."""
    return float(np.clip((evidence @ evidence - 1) / 4, 0, 1))


def _overrule(guess: Floats, given: Floats) -> Floats:
    return np.where(np.isnan(given), guess, given)


def _squash(likeness: Floats | float) -> Floats:
    return np.asarray(expit(_SHARPNESS * (likeness - 0.5)), dtype=float)
