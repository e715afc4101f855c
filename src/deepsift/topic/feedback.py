"""What verdicts teach: relevance feedback on a judge that was fitted without them.

A judge that is fitted to verdicts measures every page against the confirmed ones, so confirming
one scam would hide those in other words. Here `relevant` only adds to weights and `irrelevant`
only takes away. As no vector has a negative value, each moves every score its own way or not at
all, whatever other verdicts stand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from deepsift.topic.judge import Judge, shifted
from deepsift.topic.text_features import TextFeatures
from deepsift.topic.vectors import SIZE, Floats, stack

_GAIN = 1.5  # the likeness that a page gains if all pages with its words were confirmed
_PRIOR = 0.5  # pages, so that a verdict which the judge expected teaches little
_BAR_STEP, _MOST_BAR = 0.025, 0.15


@dataclass(frozen=True, slots=True)
class Judgement:
    features: TextFeatures
    score: float  # without any verdict
    relevant: bool
    on_page: bool  # and not on its whole site


def corrected(
    judge: Judge, documents: Sequence[TextFeatures], scores: Floats, judgements: Sequence[Judgement]
) -> tuple[Judge, Floats]:
    """The judge, and the scores that it gave to `readings`, as the verdicts change them."""
    if not judgements:
        return judge, scores
    matrix = stack([features.vector for features in documents])
    confirmed = [each for each in judgements if each.relevant]
    cleared = [each for each in judgements if not each.relevant]
    weights = _lesson(confirmed, _mass(matrix, 1 - scores)) - _lesson(
        cleared, _mass(matrix, scores)
    )
    scripts = {each.features.script for each in judgements}
    offsets: dict[str, float] = {script: _offset(judgements, script) for script in scripts}
    change = matrix @ weights + np.array([offsets.get(each.script, 0) for each in documents])
    return judge.plus(weights, offsets), shifted(scores, change)


def _lesson(judgements: Sequence[Judgement], doubted: Floats) -> Floats:
    """Of the pages that have a word and that the judge put on the other side, the share that
    people have overruled. So one bad post teaches its own words, and not its board's menu.
    """
    matrix = stack([each.features.vector for each in judgements])
    errors = np.array([abs(each.relevant - each.score) for each in judgements])
    values = np.zeros(SIZE)
    np.maximum.at(values, matrix.indices, matrix.data)
    shares = (_mass(matrix, errors) / (doubted + _PRIOR)).clip(max=1)
    return np.asarray(_GAIN * values * np.sqrt(shares))  # the first verdicts teach the most


def _mass(matrix: csr_array, amounts: Floats) -> Floats:
    """For each word, the sum of the amounts of the rows that have it."""
    each = np.repeat(amounts, np.diff(matrix.indptr))
    return np.asarray(np.bincount(matrix.indices, each, SIZE), dtype=float)


def _offset(judgements: Sequence[Judgement], script: str) -> float:
    """How far the bar gives way. One page, or a whole site, says little of where it belongs."""
    own = [a for a in judgements if a.features.script == script and len(a.features.vector.slots)]
    error = sum(each.relevant - each.score for each in own if each.on_page)
    excess = error - np.clip(error, -_PRIOR, _PRIOR)
    return float(np.clip(_BAR_STEP * excess, -_MOST_BAR, _MOST_BAR))
