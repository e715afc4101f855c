"""Folded text as terms for machines (stems and character pairs) and as words for people."""

import re
from collections import Counter
from functools import lru_cache
from itertools import filterfalse
from threading import get_ident
from typing import Literal

import Stemmer

from deepsift.text.fold import FEW_KINDS, beyond_ascii

# Scripts written without spaces: kana, Han and Hangul.
CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
# Indic and Thai vowel signs belong to their word, though `\w` does not match them.
_LETTER = f"(?:[^\\W_{CJK}]|[\u0900-\u0963\u0966-\u0e4e])"
RUN = re.compile(f"[{CJK}]+|{_LETTER}+")
_CJK_START = re.compile(f"[{CJK}]")
_ASCII_GAPS = bytes(b if chr(b).isalnum() or b > 127 else 32 for b in range(256))
_LONGEST_WORD = 40

Script = Literal["other", "cjk", "cyrillic"]
_SCRIPTS: tuple[tuple[Script, re.Pattern[str], int], ...] = (
    ("other", re.compile(f"[^\\W\\d{CJK}\u0400-\u04ff]"), 1),
    ("cjk", _CJK_START, 3),
    ("cyrillic", re.compile("[\u0400-\u04ff]"), 1),
)


def is_cjk(run: str) -> bool:
    return _CJK_START.match(run) is not None


def script_of(text: str) -> Script:
    """The script that most of a text is in. A Chinese character counts as three letters."""
    if text.isascii():
        return "other"
    sample = text[:: 1 + len(text) // 500]
    if 10 * len(beyond_ascii(sample)) < sum(map(str.isalpha, sample)):
        return "other"
    sizes = {name: weight * len(letters.findall(sample)) for name, letters, weight in _SCRIPTS}
    return max(sizes, key=sizes.__getitem__)


def runs(folded: str) -> list[str]:
    """Words of spaced scripts, and unbroken stretches of the others."""
    # Splitting bytes is several times faster than the pattern, which only the rest needs.
    spaced = folded.encode(errors="replace").translate(_ASCII_GAPS).decode()
    if spaced.isascii():
        return spaced.split()
    rest = beyond_ascii(spaced)
    if (
        not _CJK_START.search(rest)
        and len(gaps := set(RUN.sub("", "".join(set(rest))))) <= FEW_KINDS
    ):
        for gap in gaps:
            spaced = spaced.replace(gap, " ")
        return spaced.split()
    pieces = spaced.split()
    return [
        run for piece in pieces for run in ((piece,) if piece.isascii() else RUN.findall(piece))
    ]


@lru_cache(maxsize=200_000)
def stem(word: str) -> str:
    """The Snowball stem of an English or Cyrillic word; other words are their own stem."""
    word = word[:_LONGEST_WORD]
    if word.isascii():
        language = "english"
    elif "\u0400" <= word[-1] <= "\u04ff":
        language = "russian"
    else:
        return word
    return str(_stemmer(language, get_ident()).stemWord(word))


@lru_cache(maxsize=64)
def _stemmer(language: str, thread: int) -> Stemmer.Stemmer:
    """One for each thread, as they must not be shared."""
    return Stemmer.Stemmer(language, 0)


def run_terms(run: str) -> list[str]:
    """A word's stem, or the overlapping character pairs of a stretch without spaces."""
    if run.isascii() or not is_cjk(run):
        return [stem(run)]
    return [run[at : at + 2] for at in range(max(1, len(run) - 1))]


def terms(folded: str) -> list[str]:
    """The terms of a text, in order."""
    return [term for run in runs(folded) for term in run_terms(run)]


def word_counts(folded: str) -> Counter[str]:
    """How often each word occurs, with Chinese segmented into dictionary words."""
    counts = Counter(runs(folded))
    if unspaced := list(filter(is_cjk, filterfalse(str.isascii, counts))):
        import rjieba  # its dictionary takes 0.2 s to load, and many crawls never need it

        text = " ".join(" ".join([run] * counts.pop(run)) for run in unspaced)
        counts.update(rjieba.cut(text))
        del counts[" "]
    return counts
