"""Whether a text is like any class at all: in a known script, and no dearer than the examples."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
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
class Familiarity:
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
