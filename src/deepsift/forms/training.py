"""Correcting a recogniser with a few more labels. scripts/train_forms.py makes the first."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from deepsift.forms.features import FormVector, vector_of
from deepsift.forms.recognition import Recognizer
from deepsift.forms.verdict import TYPES
from deepsift.page.controls import Form

_USERS_COST, _PASSES = 10.0, 8
_GRAIN = 512  # weights are rounded to this fraction, so that the file packs well


@dataclass(frozen=True)
class Example:
    form: Form
    type: str
    fold: int | None = None  # forms of one site share a fold; without one, a form is never held out

    @cached_property
    def vector(self) -> FormVector:
        return vector_of(self.form)


def adapt(base: Recognizer, examples: Sequence[Example]) -> Recognizer:
    """`base`, changed as little as it takes to agree with the examples."""
    return replace(base, weights=fit(examples, base.weights, _USERS_COST))


def fit(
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
