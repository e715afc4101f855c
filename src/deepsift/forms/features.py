"""A form as a sparse vector of hashed character n-grams.

Buttons, text boxes and the form's own attributes are also counted apart, each part with the same
length, so that one word on a button is not drowned by the markup round it.
"""

from collections import Counter
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from deepsift.forms.shape import BOXES, BUTTONS, fillable, plain, target_of
from deepsift.page.controls import Control, Form

_BITS = 16
WIDTH = 1 << _BITS
_LONGEST, _MOST_CONTROLS, _ORDER = 1500, 60, 5
_FIRST_CJK = 0x3040
_MIX = np.uint32(0x9E3779B1)
# The length of each part: everything, buttons, boxes, attributes, visible words, shape.
_SHARES = np.array([1.0, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)


@dataclass(frozen=True, slots=True)
class FormVector:
    places: NDArray[np.intp]
    values: NDArray[np.float32]


def vector_of(form: Form) -> FormVector:
    texts = [f" {plain(text[:_LONGEST])} " for text in _parts(form)]
    shape = [len(texts) << _BITS | crc32(token.encode()) % WIDTH for token in _shape(form)]
    keys = np.sort(np.concatenate([*_ngrams(texts), np.array(shape, np.uint32)]))
    keys = keys[np.concatenate([[True], keys[1:] != keys[:-1]])].astype(np.intp)
    parts = keys >> _BITS
    values = _SHARES[parts] / np.sqrt(np.bincount(parts)[parts] + 4, dtype=np.float32)
    return FormVector(keys % WIDTH, values)


def _parts(form: Form) -> list[str]:
    shown = [each for each in form.controls if each.kind != "hidden"][:_MOST_CONTROLS]
    # Hidden values are tokens and addresses, which tell one site from another and no more.
    hidden = " ".join(each.name for each in form.controls if each.kind == "hidden")
    own = f"{target_of(form)[:100]} {form.name} {form.hints}"
    buttons = " ".join(each.label or each.value for each in shown if each.kind in BUTTONS)
    boxes = " ".join(_describe(each) for each in shown if each.kind in BOXES)
    words = " ".join([form.text[:200], *(each.label or each.value for each in shown)])
    options = " ".join(option.text[:30] for each in shown for option in each.options[:2])
    everything = " ".join(
        [own, form.text[:300], hidden[:200], *map(_describe, shown), options[:150]]
    )
    return [everything, buttons, boxes, own, words]


def _describe(control: Control) -> str:
    return f"{control.name} {control.label[:80]} {control.value[:40]} {control.hints[:80]}"


def _shape(form: Form) -> list[str]:
    kinds = Counter(each.kind for each in form.controls)
    filled = fillable(form)
    return [
        "any form",
        form.method,
        f"fillable {min(len(filled), 5)}",
        f"{form.method} {sorted({each.kind for each in filled})}",
        *(f"has {kind}" for kind in kinds),
        *(f"{kind} {min(count, 3)}" for kind, count in kinds.items()),
    ]


def _ngrams(texts: list[str]) -> list[NDArray[np.integer]]:
    """Each n-gram as its part's number followed by its hash."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    parts = np.repeat(np.arange(len(texts), dtype=np.uint32), [len(text) for text in texts])
    hashes = (points + (parts << 21)) * _MIX
    marks = parts << _BITS
    # In Chinese, one character can be a word.
    keys: list[NDArray[np.integer]] = [(marks | hashes >> 32 - _BITS)[points >= _FIRST_CJK]]
    for step in range(1, _ORDER):
        hashes = ((hashes ^ hashes >> 15)[:-1] + points[step:]) * _MIX
        keys.append((marks[step:] | hashes >> 32 - _BITS)[parts[step:] == parts[:-step]])
    return keys
