"""The language of a text is the one whose context model codes it in the fewest bits.

What is coded is a bounded sample of its words, in one script.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np
from numpy.typing import NDArray

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.ngrams import Ints, Level, Ngrams
from deepsift.compress.prediction import UNKNOWN, Prediction
from deepsift.errors import DeepsiftError

FORMAT = 1  # of the file that scripts/train_languages.py writes
_BATCH = 500  # texts; it bounds the memory
_WINDOWS, _WINDOW, _WIDEST_WINDOW = 8, 36, 2000
_ADDRESS = re.compile(
    r"(?:https?://|www\.)[!-~]+|(?<![\w.+-])[\w.+-]+@[a-z0-9.-]+", re.ASCII | re.IGNORECASE
)
_ALPHABETS = "LATIN CYRILLIC GREEK ARABIC HEBREW THAI BENGALI DEVANAGARI".split()
# These scripts have more signs than a small corpus shows, and their mix tells the language. So
# one sign stands for each, which also makes traditional and simplified Chinese the same.
_STAND_INS = {"CJK": "字", "HIRAGANA": "あ", "KATAKANA": "ア", "HANGUL": "한"}
_FOREIGN = "\ufffd"  # stands for a letter of any other script
_LATIN = "a-z\xdf-\u02af\u1e00-\u1eff"
_LATIN_RUN, _OTHER_RUN = re.compile(f"[{_LATIN}]{{2,}}"), re.compile(f"[^ {_LATIN}]+")
_LEAST_SHARE = 0.3  # of another script: Latin names and terms turn up in every language


@dataclass(frozen=True)
class LanguageModel:
    labels: Sequence[str]
    coder: ContextCoder
    calibration: Sequence[float]

    def identify(self, texts: Sequence[str]) -> list[Prediction]:
        samples = [sample(text) for text in texts]
        costs = self.costs(samples)
        lengths = np.array([len(each) or 1 for each in samples])
        best = chances(costs, lengths, self.calibration).max(axis=1).tolist()
        bits = (costs.min(axis=1) / lengths).tolist()
        return [
            Prediction(self.labels[label], best[n], bits[n])
            if samples[n]
            else Prediction(UNKNOWN, 0.0, 0.0)
            for n, label in enumerate(costs.argmin(axis=1).tolist())
        ]

    def costs(self, samples: Sequence[str]) -> Floats:
        return np.asarray(self.coder.costs_by_order(samples)[-2:].mean(axis=0))


def identify_languages(texts: Sequence[str]) -> list[Prediction]:
    """An ISO 639-1 code for each text, or `unknown` if it has no letters of a known script."""
    if isinstance(texts, str):
        raise TypeError("identify_languages takes a list of texts: write [text].")
    batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
    return [each for batch in batches for each in _shipped().identify(batch)]


def chances(costs: Floats, lengths: Ints, calibration: Sequence[float]) -> Floats:
    """A softmax. Characters are not independent evidence, so a bit counts less in a long text."""
    scale, power = calibration
    odds = np.exp((costs.min(axis=1, keepdims=True) - costs) * (scale / lengths**power)[:, None])
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def _shipped() -> LanguageModel:
    with (files(__package__) / "languages.npz").open("rb") as file:
        return load(file)


def load(file: IO[bytes]) -> LanguageModel:
    with np.load(file) as arrays:
        if arrays["format"] != FORMAT:
            raise DeepsiftError("The language model is of another version. Reinstall Deepsift.")
        levels = tuple(
            Level(
                _join(arrays[f"keys{n}"]).cumsum(),
                _join(arrays[f"cells{n}"]).cumsum(),
                _join(arrays[f"counts{n}"]),
            )
            for n in range(arrays["order"])
        )
        labels = arrays["labels"].tolist()
        coder = ContextCoder(Ngrams(len(labels), arrays["alphabet"], levels))
        return LanguageModel(labels, coder, arrays["calibration"].tolist())


def _join(rows: NDArray[np.uint8]) -> Ints:
    numbers = np.zeros(rows.shape[1], np.int64)
    for row in rows[::-1]:
        numbers <<= 8
        numbers |= row
    return numbers


class _Table(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __missing__(self, code: int) -> str:
        plain = unicodedata.normalize("NFKC", chr(code)).lower()
        is_sign = len(plain) > 1 and unicodedata.category(chr(code))[0] in "SN"  # such as ™
        self[code] = " " if is_sign else "".join(map(_letter, plain))
        return self[code]


def _letter(char: str) -> str:
    kind, script = unicodedata.category(char), unicodedata.name(char, "").partition(" ")[0]
    if kind[0] in "LM" and script in _ALPHABETS:
        return char
    if kind[0] == "M" or kind == "Cf":
        return ""
    return _STAND_INS.get(script, _FOREIGN) if kind[0] == "L" and kind != "Lm" else " "


_TABLE = _Table()


def sample(text: str) -> str:
    """Words from all over the text, so that a menu at the top does not decide."""
    if len(text) <= 2 * _WINDOWS * _WINDOW:
        return words(text)
    found = words(_spread(text, _WINDOW))
    if len(found) < _WINDOWS * _WINDOW / 3:  # mostly figures, addresses or blanks
        found = _spread(words(_spread(text, _WIDEST_WINDOW)), _WINDOW)
    return found


def words(text: str) -> str:
    """Lower-case words, each after a space. Empty if there are none in a known script."""
    if "@" in text or "://" in text or "www." in text:
        text = _ADDRESS.sub(" ", text)
    letters = _main_script(unicodedata.normalize("NFC", text).translate(_TABLE))
    found = letters.split()
    if not found:
        return ""
    # A text that ends in a letter may have been cut in the middle of a word.
    return " " + " ".join(found) + (" " if letters.endswith(" ") else "")


def _main_script(letters: str) -> str:
    """Otherwise a stray English phrase would choose between Russian and Bulgarian."""
    if letters.isascii() or not _OTHER_RUN.search(letters):
        return letters
    total = len(letters) - letters.count(" ")
    foreign, latin = letters.count(_FOREIGN), sum(map(len, _LATIN_RUN.findall(letters)))
    syllables = sum(map(letters.count, _STAND_INS.values()))  # each is worth several letters
    other = total - latin + 2 * syllables
    if other < _LEAST_SHARE * (other + latin):
        return _OTHER_RUN.sub(" ", letters)
    if 2 * foreign > other:
        return ""
    return _LATIN_RUN.sub(" ", letters).replace(_FOREIGN, " ") if latin or foreign else letters


def _spread(text: str, width: int) -> str:
    if len(text) <= _WINDOWS * width:
        return text
    starts = ((2 * n + 1) * len(text) // (2 * _WINDOWS) - width // 2 for n in range(_WINDOWS))
    return " ".join(_whole_words(text[start : start + width]) for start in starts)


def _whole_words(window: str) -> str:
    first, last = window.find(" ", 0, 10), window.rfind(" ", -10)
    return window[first + 1 : last if last > 0 else None]
