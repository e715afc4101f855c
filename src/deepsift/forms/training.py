"""Correcting a recogniser with a user's labels. scripts/train_forms.py makes the first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from deepsift.forms.recognition import FormVector, Recognizer, vector_of
from deepsift.forms.shape import OTHER, TYPES
from deepsift.inputs.files import name_of, open_bytes
from deepsift.inputs.jsonlines import read_objects
from deepsift.inputs.tables import Row
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

_USERS_COST, _PASSES = 10.0, 8
_GRAIN = 512  # weights are rounded to this fraction, so that the file packs well
_CURE = 'Write one object a line, such as {"html": "<form>...</form>", "label": "search"}.'
# The rarer types of the public data set, so that it can be given as it is.
_MINOR = ("poll", "display options", "navigation", "captcha")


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


def read_examples(path: Path) -> Iterator[Example]:
    """A user's labelled forms, read from JSON Lines."""
    with open_bytes(path) as stream:
        for row in read_objects(stream, name_of(path), ("html", "url", "label", "type"), _CURE):
            yield Example(_form(row), _type(row))


def _form(row: Row) -> Form:
    forms = read_forms(read_dom(row.fields.get("html", ""), row.fields.get("url", "")))
    if len(forms) != 1:
        raise row.error(f'"html" holds {len(forms)} forms, and must hold one. {_CURE}')
    return forms[0]


def _type(row: Row) -> str:
    label = (row.fields.get("label") or row.fields.get("type", "")).strip().lower()
    if label not in TYPES + _MINOR:
        cause = f"there is no type {label!r}" if label else 'the form has no "label"'
        raise row.error(f"{cause}. Choose one of: {', '.join(TYPES)}.")
    return OTHER if label in _MINOR else label
