"""Fitting a recogniser: from nothing, or by correcting one with a few more labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deepsift.forms.features import WIDTH, FormVector, vector_of
from deepsift.forms.recognition import Recognizer
from deepsift.forms.safety import refusal
from deepsift.forms.verdict import HARMFUL, SEARCH, TYPES
from deepsift.page.controls import Form

_COST, _USERS_COST, _PASSES = 1.0, 10.0, 8
_GRAIN = 512  # weights are rounded to this fraction, so that the file packs well
_LEAST, _HEADROOM = 0.6, 0.02
_POST_CAUTION = 1 / 3  # the share of the remaining doubt that a POST must also clear


@dataclass(frozen=True)
class Example:
    form: Form
    type: str
    fold: int | None = None  # forms of one site share a fold; without one, a form is never held out

    @cached_property
    def vector(self) -> FormVector:
        return vector_of(self.form)


def train(examples: Sequence[Example]) -> Recognizer:
    """A new recogniser. Its probabilities and thresholds come from holding out each fold."""
    from sklearn.linear_model import LogisticRegression

    held, margins = _held_out(examples)
    curve = LogisticRegression(C=10, fit_intercept=False).fit(
        margins, [each.type == SEARCH for each in held]
    )
    chances = curve.predict_proba(margins)[:, 1]
    risks = [
        float(chance) + _HEADROOM
        for each, chance in zip(held, chances, strict=True)
        if each.type in HARMFUL and not refusal(each.form)
    ]
    least = max([_LEAST, *risks])
    weights = _fit(examples, np.zeros((WIDTH, len(TYPES))), _COST)
    slope = float(curve.coef_[0, 0])
    return Recognizer(weights, slope, least, least + (1 - least) * _POST_CAUTION)


def adapt(base: Recognizer, examples: Sequence[Example]) -> Recognizer:
    """`base`, changed as little as it takes to agree with the examples."""
    return replace(base, weights=_fit(examples, base.weights, _USERS_COST))


def _held_out(examples: Sequence[Example]) -> tuple[list[Example], NDArray[np.float32]]:
    held: list[Example] = []
    margins = []
    for fold in sorted({each.fold for each in examples if each.fold is not None}):
        weights = _fit([a for a in examples if a.fold != fold], np.zeros((WIDTH, 1)), _COST)
        part = [each for each in examples if each.fold == fold]
        held += part
        margins += [each.vector.values @ weights[each.vector.places] for each in part]
    return held, np.array(margins)


def _fit(
    examples: Sequence[Example], start: NDArray[np.floating], cost: float
) -> NDArray[np.float16]:
    """Linear SVMs for as many types as `start` has columns, by dual coordinate descent.

    Unlike a library's SVM, it is drawn towards `start` and not towards zero.
    """
    weights = start.astype(np.float32)
    types = TYPES[: weights.shape[1]]
    signs = np.array([[1 if a.type == b else -1 for b in types] for a in examples], np.float32)
    duals, slack, random = np.zeros_like(signs), 0.5 / cost, np.random.default_rng(0)
    for row in np.concatenate([random.permutation(len(examples)) for _ in range(_PASSES)]):
        places, values = examples[row].vector.places, examples[row].vector.values
        part = weights.take(places, axis=0)
        lack = 1 - signs[row] * (values @ part) - slack * duals[row]
        step = np.maximum(lack / (values @ values + slack), -duals[row])
        duals[row] += step
        for column in step.nonzero()[0]:
            np.add.at(weights[:, column], places, values * (step[column] * signs[row, column]))
    rounded: NDArray[np.float16] = (np.round(weights * _GRAIN) / _GRAIN + 0.0).astype(np.float16)
    return rounded
