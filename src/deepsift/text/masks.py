"""The ways in which spam writes a word so that filters miss it. All text here is folded."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from itertools import combinations, product

from deepsift.text.tokens import CJK, runs

# Pairs that look alike in either case: folding has made the в of ВEST a small letter.
LATIN, CYRILLIC = "abcehijkmopstuxy", "авсеніјкморѕтиху"
TO_LATIN, TO_CYRILLIC = str.maketrans(CYRILLIC, LATIN), str.maketrans(LATIN, CYRILLIC)
LEET = dict(
    zip(
        "abegilostабезоч",
        ["4@", "8", "3", "9", "1", "1", "0", "5$", "7", "@", "6", "3", "3", "0", "4"],
        strict=True,
    )
)
# For character classes. Fillers have no business inside a word; dividers also part honest words.
FILLERS = "*._~^#+=·•\u2500-\u27bf\U0001f300-\U0001faff"
DIVIDERS = r" /|\\\-"
_DOTS = ("dot", "点", "точка")
DOT = rf" ?[\[({{](?:\.|{'|'.join(_DOTS)})[\])}}] ?"
SCHEME = r"h(?:xx|\*\*)p(?=s?\[?:)"

_WORD = re.compile("[a-zа-яіјѕ]+")
# Each pattern starts with something rare, so that the search can skip ahead to it.
_SCRIPT_CHANGE = re.compile("[a-z](?:[а-яіјѕ]|(?<=[а-яіјѕ].))")
_FILLED = re.compile(f"[{FILLERS}](?<=[{CJK}].)[{FILLERS}]{{0,2}}(?=[{CJK}])")
_GAP = f"[{FILLERS}{DIVIDERS}]{{1,3}}"
_LONE = re.compile(f"(?<![{CJK}])[{CJK}](?:{_GAP}[{CJK}])+|[{CJK}]{_GAP}[{CJK}](?![{CJK}])")
_SPELT_OUT = re.compile(rf"\b[a-zа-я]({_GAP})[a-zа-я](?:\1[a-zа-я])+(?![a-zа-я])")
_THREE_LONE, _ONE_LONE = re.compile(" [a-zа-я] [a-zа-я] [a-zа-я] "), re.compile(f" [{CJK}] ")
_CYRILLIC_LEADS, _HAN_LEADS = b"\xd0\xd1", range(0xE4, 0xEA)  # first bytes in UTF-8


def unmasked_runs(folded: str) -> list[str]:
    """The runs of a text, without the disguises that can be told without knowing the word.

    Each slow pattern waits behind a quick test, as nearly all texts hide nothing.
    """
    words, bare = runs(folded), _refanged(folded)
    spaced, utf8 = f" {' '.join(words)} ", folded.encode(errors="replace")
    if _THREE_LONE.search(spaced):
        bare = _SPELT_OUT.sub(lambda match: match[0].replace(match[1], ""), bare)
    if any(byte in utf8 for byte in _CYRILLIC_LEADS) and _SCRIPT_CHANGE.search(bare):
        bare = _WORD.sub(lambda match: _in_one_script(match[0]), bare)
    if any(byte in utf8 for byte in _HAN_LEADS):
        bare = _FILLED.sub("", bare)
        if _ONE_LONE.search(spaced):
            bare = _LONE.sub(lambda match: re.sub(_GAP, "", match[0]), bare)
    return words if bare == folded else runs(bare)


def _refanged(folded: str) -> str:
    if "hxxp" in folded or "h**p" in folded:
        folded = re.sub(SCHEME, "http", folded)
    if any(word + end in folded for word in _DOTS if word in folded for end in "])}"):
        folded = re.sub(DOT, ".", folded)
    return folded


def _in_one_script(word: str) -> str:
    latin = len(word.encode("ascii", "ignore"))
    if latin in (0, len(word)):
        return word
    as_latin, as_cyrillic = word.translate(TO_LATIN), word.translate(TO_CYRILLIC)
    if as_cyrillic.encode("ascii", "ignore"):
        return as_latin if as_latin.isascii() else word
    return as_latin if as_latin.isascii() and 2 * latin >= len(word) else as_cyrillic


def leet_spellings(word: str) -> list[str]:
    """The word with up to three letters, and no more than half, written as digits."""
    places = [at for at, letter in enumerate(word[:16]) if LEET.get(letter, "@")[0].isdigit()]
    sizes = range(1, min(3, len(word) // 2) + 1) if len(word) > 3 else ()
    return [
        "".join(LEET[letter][0] if at in chosen else letter for at, letter in enumerate(word))
        for size in sizes
        for chosen in combinations(places, size)
    ]


def pinyin_spellings(word: str) -> list[str]:
    """A short Chinese word with some of its characters, but not all, in pinyin."""
    choices = product(*((char, pinyin(char) or char) for char in word)) if len(word) < 6 else ()
    return [each for each in map("".join, choices) if each != word and not each.isascii()]


def pinyin(char: str) -> str:
    """A Chinese character's commonest reading, without its tone. Others have none."""
    from anyascii import anyascii

    reading = anyascii(char).lower() if "\u4e00" <= char <= "\u9fff" else ""
    return reading if reading.isalpha() else ""


def homophones(char: str) -> str:
    """The character, and the common ones that sound like it."""
    return char + _by_sound().get(pinyin(char), "").replace(char, "")


@cache
def _by_sound() -> Mapping[str, str]:
    codes = bytes(byte for pair in product(range(0xB0, 0xF8), range(0xA1, 0xFF)) for byte in pair)
    table: defaultdict[str, str] = defaultdict(str)
    for at in range(0, len(codes), 2):  # the 6,763 characters of GB 2312
        if reading := pinyin(char := codes[at : at + 2].decode("gb2312", "ignore")):
            table[reading] += char
    return table
