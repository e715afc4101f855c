"""A linear model that names a form's type, and decides whether a crawl may submit it."""

import struct
import zlib
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.saving import write_whole
from deepsift.errors import InputError
from deepsift.forms.safety import lack, refusal
from deepsift.forms.shape import (
    BOXES,
    BUTTONS,
    HARMFUL,
    SEARCH,
    TYPES,
    fillable,
    may_post,
    plain,
    target_of,
)
from deepsift.forms.shape import Recognition as Recognition
from deepsift.page.controls import Control, Form

_BITS = 16
WIDTH = 1 << _BITS
_LONGEST, _MOST_CONTROLS, _ORDER = 1500, 60, 5
_FIRST_CJK = 0x3040
_MIX = np.uint32(0x9E3779B1)
# The length of each part: everything, buttons, boxes, attributes, visible words, shape.
_SHARES = np.array([1.0, 0.5, 0.5, 0.5, 0.5, 0.5], np.float32)
_MAGIC = b"deepsift forms\n"
VERSION = 1
_HEADER = struct.Struct("<H3d")
_SIZE = 2 * WIDTH * len(TYPES)
_LARGEST = 1e6
_CURE = "Make one with `deepsift train-forms`."


@dataclass(frozen=True, slots=True)
class FormVector:
    places: NDArray[np.intp]
    values: NDArray[np.float32]


def vector_of(form: Form) -> FormVector:
    """A form as a sparse vector of hashed character n-grams.

    Buttons, text boxes and the form's own attributes are also counted apart, each part with the
    same length, so that one word on a button is not drowned by the markup round it.
    """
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


@dataclass(frozen=True, slots=True, eq=False)
class Recognizer:
    weights: NDArray[np.float16]  # features by types
    slope: float  # turns the margin of "search" into log odds
    least_get: float  # the probability from which a form may be submitted
    least_post: float

    @classmethod
    def shipped(cls) -> Self:
        return cls.from_bytes(files("deepsift.forms").joinpath("shipped.model").read_bytes())

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                return cls.from_bytes(file.read(2 * _SIZE))  # another file may be huge
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Give a form model. {_CURE}") from error
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        if not data.startswith(_MAGIC):
            raise InputError(f"This is not a form model. {_CURE}")
        try:
            version, *numbers = _HEADER.unpack_from(data, len(_MAGIC))
            if version > VERSION:
                raise InputError("This form model was made by a newer Deepsift. Upgrade Deepsift.")
            if data != _sealed(data[:-4]) or not all(0 < number < _LARGEST for number in numbers):
                raise ValueError("the checksum or a number is wrong")
            return cls(_unpack(data[len(_MAGIC) + _HEADER.size : -4]), *numbers)
        except (struct.error, zlib.error, ValueError) as error:
            raise InputError(f"This form model is damaged. {_CURE}") from error

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(VERSION, self.slope, self.least_get, self.least_post)
        return _sealed(_MAGIC + header + zlib.compress(self.weights.astype("<f2").tobytes()))

    def save(self, path: Path) -> None:
        """Replaces a form model whole or not at all, and never any other file."""
        try:
            if path.exists() and not _is_model(path):
                raise InputError(f"{path} exists and is not a form model. Choose another name.")
            write_whole(path, self.to_bytes())
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}. Choose a place to write to.") from error

    def recognize(self, form: Form) -> Recognition:
        if form.template:
            return Recognition(SEARCH, 1.0, True, False, refusal(form))
        vector = vector_of(form)
        margins = vector.values @ self.weights.take(vector.places, axis=0).astype(np.float32)
        probability = float(1 + np.tanh(self.slope * margins[0] / 2)) / 2
        search = probability >= 0.5
        type = SEARCH if search else TYPES[1 + int(margins[1:].argmax())]
        why_not = refusal(form) or self._doubt(form, type, probability) or lack(form)
        return Recognition(type, probability, search, search and len(fillable(form)) > 1, why_not)

    def _doubt(self, form: Form, type: str, probability: float) -> str | None:
        if type != SEARCH:
            return f"its type is {type}" if type in HARMFUL else "it is not a search"
        least = self.least_post if may_post(form) else self.least_get
        return None if probability >= least else "it is not surely a search"


def _is_model(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_MAGIC)) == _MAGIC


def _sealed(data: bytes) -> bytes:
    """zlib checks only the weights, and a damaged threshold would let a crawl submit any form."""
    return data + zlib.crc32(data).to_bytes(4, "little")


def _unpack(packed: bytes) -> NDArray[np.float16]:
    stream = zlib.decompressobj()
    raw = stream.decompress(packed, _SIZE + 1)
    if not stream.eof:
        raise ValueError("the weights are cut short, or too long")
    if ((np.frombuffer(raw, "<u2") & 0x7C00) == 0x7C00).any():  # quicker than `isfinite`
        raise ValueError("a weight is infinite, or not a number")
    return np.frombuffer(raw, "<f2").reshape(WIDTH, len(TYPES))
