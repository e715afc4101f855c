"""One spelling for each word: case, width, styling and traditional characters folded away."""

import re
import unicodedata
from functools import cache

import opencc

# Variant characters that OpenCC's tables leave alone, each followed by its common form.
_VARIANTS = "鎗枪 砲炮 菸烟 妳你 祂他 牠它 舖铺 綫线 裡里 峯峰 羣群 恆恒 啓启 衆众 爲为 僞伪 賬账"
# NFKC has no mapping for small capitals; the Russian ё is usually written without its dots.
_LETTERS = dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢё’ʼ", "abcdefghijklmnopqrstuvwyzе''", strict=True))
_MARKS = "\u0300-\u036f\u3099\u309a"
_MARKED = re.compile(f".[{_MARKS}]+", re.DOTALL)
_HAS_MARK = re.compile(f"[{_MARKS}]")
_CLUSTER = re.compile(f".[{_MARKS}]*", re.DOTALL)
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_INVISIBLE = re.compile(
    # Marks left over after composing are stress accents or strike-throughs; the rest are
    # variation selectors and blank fillers.
    "[\u0300-\u036f\ufe00-\ufe0f\U000e0100-\U000e01ef\u115f\u1160\u3164\uffa0]"
)


class _Table(dict[int, str]):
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
def _table() -> _Table:
    return _Table()


def fold(text: str) -> str:
    """The form in which texts are compared. It is for matching, not for showing."""
    if text.isascii():
        return text.lower()
    if _HAS_MARK.search(text):
        text = _MARKED.sub(lambda match: unicodedata.normalize("NFC", match[0]), text)
    table = _table()
    # Translating costs by the character, so mostly-ASCII text is folded run by run.
    if len(text.encode("ascii", "ignore")) > 0.9 * len(text):
        return _NOT_ASCII.sub(lambda match: match[0].translate(table), text).lower()
    return text.translate(table).lower()


def fold_with_spans(text: str) -> tuple[str, list[tuple[int, int]]]:
    """`fold(text)`, and for each of its characters the span of `text` that it came from."""
    if not _HAS_MARK.search(text):  # then each character folds on its own
        folded = map(_table().__getitem__, map(ord, text))
        return fold(text), [(at, at + 1) for at, each in enumerate(folded) for _ in each]
    parts: list[str] = []
    spans: list[tuple[int, int]] = []
    for cluster in _CLUSTER.finditer(text):
        parts.append(fold(cluster[0]))
        spans += [cluster.span()] * len(parts[-1])
    return "".join(parts), spans
