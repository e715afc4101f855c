"""One spelling for each word: case, width, styling and traditional characters folded away."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate

import opencc

# Variant characters that OpenCC's tables leave alone, each followed by its common form.
_VARIANTS = "鎗枪 砲炮 菸烟 妳你 祂他 牠它 舖铺 綫线 裡里 峯峰 羣群 恆恒 啓启 衆众 爲为 僞伪 賬账"
# NFKC has no mapping for small capitals; the Russian ё is usually written without its dots.
_LETTERS = dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢё’ʼ", "abcdefghijklmnopqrstuvwyzе''", strict=True))
_MARKS = "\u0300-\u036f\u3099\u309a"
_MARKED = re.compile(f".[{_MARKS}]+", re.DOTALL)
_HAS_MARK = re.compile(f"[{_MARKS}]")
_CLUSTER = re.compile(f".[{_MARKS}]*", re.DOTALL)
_NOT_ASCII_OR_RUSSIAN = re.compile(r"[^\x00-\x7fА-я]+")
_ASCII = bytes(range(128))
FEW_KINDS = 40  # so many characters are replaced one by one faster than a text is translated
_INVISIBLE = re.compile(
    # Marks left over after composing are stress accents or strike-throughs; the rest are
    # variation selectors and blank fillers.
    "[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef\u115f\u1160\u3164\uffa0]"
)


class _FoldTable(dict[int, str]):
    """A table for `str.translate` that works out each character when it is first met."""

    def __init__(self) -> None:
        self._simplify = opencc.OpenCC("t2s").convert
        self._extra = _LETTERS | {pair[0]: pair[1] for pair in _VARIANTS.split()}

    def __missing__(self, code: int) -> str:
        text, previous = chr(code), None
        while text != previous:
            previous, text = text, "".join(map(self._step, unicodedata.normalize("NFKC", text)))
        self[code] = text
        return text

    def _step(self, char: str) -> str:
        if unicodedata.category(char) in ("Cf", "Cs") or _INVISIBLE.match(char):
            return ""
        if char in self._extra:
            return self._extra[char]
        if unicodedata.category(char) == "Lo":
            return str(self._simplify(char))
        return unicodedata.normalize("NFC", char.casefold())


@cache
def _table() -> _FoldTable:
    return _FoldTable()


def fold(text: str) -> str:
    """The form in which texts are compared. It is for matching, not for showing."""
    if text.isascii():
        return text.lower()
    table, rest = _table(), beyond_ascii(text)
    if _HAS_MARK.search(rest):
        text = _MARKED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    elif len(rest) < len(text) / 4 and len(kinds := set(rest)) <= FEW_KINDS:
        text = text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
        for char in kinds:
            text = text.replace(char, table[ord(char)].lower())
        return text
    elif "А" <= rest[len(rest) // 2] <= "я":  # likely Russian, whose letters need only `lower`
        return _NOT_ASCII_OR_RUSSIAN.sub(lambda match: match[0].translate(table), text).lower()
    return text.translate(table).lower()


def beyond_ascii(text: str) -> str:
    """The characters that are not ASCII. Bytes are sifted many times faster than by a pattern."""
    return (
        text.encode(errors="surrogatepass").translate(None, _ASCII).decode(errors="surrogatepass")
    )


def original_spans(text: str, spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans of `text` that these spans of `fold(text)` came from."""
    if text.isascii() or not spans:
        return list(spans)
    edges: Sequence[int]
    if _HAS_MARK.search(text):
        clusters = _CLUSTER.findall(text)
        edges, folded = [0, *accumulate(map(len, clusters))], map(fold, clusters)
    else:  # each character folds on its own
        edges, folded = range(len(text) + 1), map(_table().__getitem__, map(ord, text))
    ends = list(accumulate(map(len, folded)))
    return [(edges[bisect_right(ends, a)], edges[bisect_left(ends, b) + 1]) for a, b in spans]
