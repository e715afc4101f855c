"""Finding a keyword where it is written so that filters miss it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from os.path import commonprefix
from typing import NamedTuple

from deepsift.text import masks
from deepsift.text.fold import fold, original_spans
from deepsift.text.masks import DIVIDERS, FILLERS, LEET
from deepsift.text.tokens import CJK, is_cjk, runs, stem
from deepsift.topic.vectors import frequency

_BELOW_CJK = bytes(range(0xE3))  # in UTF-8, its characters start with higher bytes
_GAP = f"[{FILLERS}{DIVIDERS}]"
_BETWEEN_WORDS = f"(?:{masks.DOT}|[\\W_]{{0,3}}|\\[://\\]|\\[:\\]//)"
_ORDINARY_WORD, _ORDINARY_CHARACTER = 1e-5, 5e-4  # shares of running text
_UNKNOWN_WORD = 1e-6
_MOST_PROPOSED = 5


class DisguiseSighting(NamedTuple):
    start: int
    end: int
    weak: bool  # leetspeak, pinyin or a homophone, any of which may be innocent


class Disguised:
    """The disguises of one keyword. Its plain spellings are not among them."""

    def __init__(self, keyword: str) -> None:
        self._words = runs(fold(keyword))
        self._stems = list(map(stem, self._words))
        self._is_unspaced = any(map(is_cjk, self._words))
        heads = [_head(a) for a in self._words if not is_cjk(a) and a not in ("http", "https")]
        self._outline = _outline(max(heads, key=len, default=""))
        self._patterns: dict[bool, re.Pattern[str]] = {}

    def find(self, folded: str) -> Iterator[DisguiseSighting]:
        has_cjk = not folded.isascii() and _may_have_cjk(folded)
        if self._is_unspaced and not has_cjk:
            return
        if self._outline and self._outline not in _outline(folded):
            return
        for match in self._pattern(has_cjk).finditer(folded):
            if list(map(stem, runs(match[0]))) == self._stems:
                continue
            kinds = [
                _weakness(word, folded, *match.span(at)) for at, word in enumerate(self._words, 1)
            ]
            if None not in kinds:
                yield DisguiseSighting(*match.span(), any(kinds))

    def _pattern(self, has_cjk: bool) -> re.Pattern[str]:
        """A class with the CJK ranges takes milliseconds to compile, so it waits for a need."""
        if has_cjk not in self._patterns:
            any_letter = f"[^\\W_{CJK if has_cjk else ''}]"
            groups = (f"({_source(word, any_letter)})" for word in self._words)
            self._patterns[has_cjk] = re.compile(_BETWEEN_WORDS.join(groups) or "(?!)")
        return self._patterns[has_cjk]


@lru_cache(maxsize=1000)
def disguised(keyword: str) -> Disguised:
    return Disguised(keyword)


def disguises(keyword: str, text: str) -> list[str]:
    """The keyword's disguises in an original text that are worth searching for, as written.

    Left out are spellings that fold to the keyword, and real words that only sound like it.
    """
    folded = fold(text)
    found = {folded[start:end]: (start, end) for start, end, _ in disguised(keyword).find(folded)}
    odd = [span for spelling, span in found.items() if frequency(spelling) <= _UNKNOWN_WORD]
    return [" ".join(each.split()) for each in as_written(text, odd[:_MOST_PROPOSED])]


def as_written(text: str, spans: list[tuple[int, int]]) -> list[str]:
    """What stands in `text` where `fold(text)` has these spans."""
    return [text[start:end] for start, end in original_spans(text, spans)]


@lru_cache(maxsize=4)
def _may_have_cjk(folded: str) -> bool:
    return bool(folded.encode(errors="replace").translate(None, _BELOW_CJK))


@lru_cache(maxsize=4)
def _outline(folded: str) -> bytes:
    """Only the letters, with all that may stand for each other made one.

    It is made once for all keywords, and spares most texts the pattern.
    """
    encoding = "ascii" if folded.isascii() else "cp1251"
    return folded.encode(encoding, "ignore").translate(*_outline_tables())


@cache
def _outline_tables() -> tuple[bytes, bytes]:
    table = bytes(range(256))
    alike = [*zip(masks.LATIN, masks.CYRILLIC, strict=True)]
    alike += [(letter, sign) for letter, signs in LEET.items() for sign in signs]
    for pair in alike:
        one, other = "".join(pair).encode("cp1251").translate(table)
        table = table.replace(bytes([other]), bytes([one]))
    chars = bytes(range(256)).decode("cp1251", "replace")
    return table, bytes(at for at, a in enumerate(chars) if not a.isalnum() and a not in "@$")


def _head(word: str) -> str:
    """What all inflections start with."""
    return commonprefix([word, stem(word)]) or word  # noqa: RUF071 (words, not paths)


def _source(word: str, any_letter: str) -> str:
    if word in ("http", "https"):
        return f"(?:http|{masks.SCHEME}){word[4:]}"
    if is_cjk(word):
        return f"{_GAP}{{0,3}}".join(map(_sounding_like, word)) if word[1:] else word
    first, *rest = map(_looking_like, word)
    letters = [f"{_GAP}{{0,3}}{letter}" for letter in rest]
    size = len(_head(word)) - 1
    ending = f"(?:{''.join(letters[size:])})?"
    return f"{first}(?<!{any_letter}.){''.join(letters[:size])}{ending}{any_letter}*"


def _looking_like(letter: str) -> str:
    twins = letter.translate(masks.TO_LATIN) + letter.translate(masks.TO_CYRILLIC)
    return f"[{letter}{twins}{LEET.get(letter, '')}]"


def _sounding_like(char: str) -> str:
    if not (sound := masks.pinyin(char)):
        return char
    # One class comes first, not a choice, so that the search can skip ahead to it.
    first, rest = sound[0], sound[1:]
    return f"[{masks.homophones(char)}{first}](?:(?<!{first})|(?<={first}){rest})"


def _weakness(word: str, text: str, start: int, end: int) -> bool | None:
    """Whether a stretch is only weak evidence of the word. None if it is no evidence."""
    if word in ("http", "https") or stem(text[start:end]) == stem(word):
        return False
    if is_cjk(word):
        return _unspaced_weakness(word, text, start, end)
    return _spaced_weakness(word, text[start:end])


def _spaced_weakness(word: str, written: str) -> bool | None:
    pieces = re.split(f"{_GAP}+", written)
    letters = "".join(pieces)
    is_spelt_out = len(pieces) == len(letters) > 2
    if pieces[1:] and not is_spelt_out and (" " in written or len(word) < 5):
        return None
    own = letters.translate(masks.TO_LATIN if word.isascii() else masks.TO_CYRILLIC)
    if all(a != b for a, b in zip(own, letters, strict=True) if a.isalpha()):
        return None  # a word wholly in the other script is a word of another language
    meant = (b if a in LEET.get(b, "") else a for a, b in zip(own, word, strict=False))
    plain = "".join(meant) + own[len(word) :]
    swaps = sum(a != b for a, b in zip(own, plain, strict=True))
    if stem(plain) != stem(word) or (swaps and (len(word) < 4 or 2 * swaps > len(word))):
        return None
    return swaps > 0


def _unspaced_weakness(word: str, text: str, start: int, end: int) -> bool | None:
    written, before, after = text[start:end], text[max(0, start - 4) : start], text[end : end + 4]
    if re.search(r"\. ", written) and len(word) < 3:
        return None  # a sentence ends
    if re.search(f"[{DIVIDERS}]", written) and not _has_lone(before[-1:] + written + after[:1]):
        return None
    letters = re.sub(_GAP, "", written)
    if letters == word:
        return False
    if not any(char in word for char in letters) and re.search("[a-z]", letters):
        return None
    if re.search("[a-z]", letters):
        return True if _is_whole_pinyin(written, before, after) else None
    return True if _stands_out(word, before, written, after) else None


def _has_lone(stretch: str) -> bool:
    """Spaced-out writing leaves characters alone; 清洗 钱包 is two honest words."""
    return any(len(piece) == 1 for piece in re.split(f"{_GAP}+", stretch) for piece in runs(piece))


def _is_whole_pinyin(written: str, before: str, after: str) -> bool:
    joints = (before[-1:] + written[0], written[-1] + after[:1])
    return not any(re.fullmatch("[a-z]{2}", joint) for joint in joints)


def _stands_out(word: str, before: str, written: str, after: str) -> bool:
    """Most homophones are chance: everyday words, or the ends of two neighbours."""
    import rjieba

    pieces = rjieba.cut(before + written + after)
    cuts = [0, *accumulate(map(len, pieces))]
    if len(before) not in cuts or len(before + written) not in cuts:
        return len(word) > 3 and sum(char not in word for char in written) == 1
    inside = pieces[cuts.index(len(before)) : cuts.index(len(before + written))]
    return all(
        frequency(piece) < (_ORDINARY_WORD if piece[1:] else _ORDINARY_CHARACTER)
        for piece in inside
        if piece not in word and is_cjk(piece)
    )
