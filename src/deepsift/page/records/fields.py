"""Records as the rows of a table: a title, a link, a date, a price and the other columns."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from turbohtml import Element, Node, Text

from deepsift.page.tree import BLOCKS, Dom, line_of

_AMOUNT = r"\d{1,9}(?:[., \xa0]\d{3}){0,4}(?:[.,]\d{1,8})?(?!\d)"
_CODE = r"USDT?|EUR|GBP|RMB|CNY|RUB|UAH|BTC"
_PRICE = re.compile(
    rf"(?:[$€£¥￥₽₴₹]|\b(?:{_CODE})) ?{_AMOUNT}"
    rf"|(?<![\d.,]){_AMOUNT} ?(?:[$€£₽₴]|万?[元円]|(?:{_CODE}|руб(?:л\w+)?|грн)\b)"
)
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|(?:sept?|oct|nov|dec)(?:[eo]m?ber)?|ма[йя]|(?:янв|фев|мар|апр|июн|июл|авг|сен|окт|ноя|дек"
    r"|січ|лют|бер|кві|тра|чер|лип|сер|вер|жов|лис|гру)\w{0,6})\.?"
)
_DATE = re.compile(
    r"(?<![\d.])(?=\d)(?:(?:19|20)\d\d[-/.年]\d\d?[-/.月]\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d"
    rf"|\d\d?月\d\d?日|\d\d?(?:st|nd|rd|th)?[ -]{_MONTH},?[ -]\d{{4}}"
    r"|\d{1,3} (?:minute|hour|day|week|month|year)s? ago|\d{1,3} ?(?:分钟|小时|天)前"
    rf"|\d{{1,3}} \w+ (?:назад|тому))|\b{_MONTH} \d\d?(?:st|nd|rd|th)?,? \d{{4}}",
    re.IGNORECASE,
)
# The full patterns are slow, so they are tried only on texts with a sign of a match.
_SIGN_OF_PRICE = re.compile(rf"[$€£¥￥₽₴₹元円]|{_CODE}|руб|грн")
_SIGN_OF_DATE = re.compile(r"\d\d\d\d|[月前]| (?i:ago|назад|тому)")
_NAME = re.compile(r"[^\W\d_]{3}[^\d\s:]*")  # not a generated or numbered class
_TITLE = re.compile(r"title|subject|headline|name", re.IGNORECASE)
_BYLINE = re.compile(r"user|author|member|poster|profile", re.IGNORECASE)
_HEADINGS = frozenset("h1 h2 h3 h4 h5 h6".split())
_CELLS = frozenset({"td", "th"})
_STRUCK = frozenset({"s", "del", "strike"})
_PARTS = (BLOCKS - {"br"}) | _CELLS | _STRUCK | {"time"}
_OWN_NAMES = ("title", "link", "date", "price")
_LONGEST_TITLE, _LONGEST_LINE, _MOST_COLUMNS = 300, 120, 40


@dataclass(slots=True, eq=False)
class _Column:
    """One place in the records' template, and each record's text there."""

    name: str
    weight: int = 1  # how much its markup looks like a title's
    is_struck: bool = False
    pieces: dict[int, list[str]] = field(default_factory=dict)
    texts: dict[int, str] = field(default_factory=dict)
    links: dict[int, str] = field(default_factory=dict)
    inner: dict[tuple[str, str, int], "_Column"] = field(default_factory=dict)


def align(records: Sequence[Sequence[Element]], dom: Dom) -> list[dict[str, str]]:
    """The fields of each record. A name means the same column in all of them."""
    if not records:
        return []
    columns = _Template(records).columns
    rows: list[dict[str, str]] = [{} for _ in records]
    shared = [each for each in columns if 2 * len(each.texts) >= len(rows)]
    varied = [each for each in shared if len(set(each.texts.values())) > 1 or len(rows) == 1]
    title = max(varied, key=_title_score, default=None)
    for number, (row, record) in enumerate(zip(rows, records, strict=True)):
        if title and number in title.texts:
            row["title"] = title.texts[number][:_LONGEST_TITLE]
        if link := _link(title.links.get(number) if title else None, record, dom):
            row["link"] = link
    date = _find("date", _SIGN_OF_DATE, _DATE, columns, rows)
    price = _find("price", _SIGN_OF_PRICE, _PRICE, columns, rows)
    others = [each for each in shared if each not in (title, date, price)]
    _add_columns([each for each in others if _is_data(each)][:_MOST_COLUMNS], rows)
    return rows


class _Template:
    """The records laid over each other: parts with the same path share a column."""

    def __init__(self, records: Sequence[Sequence[Element]]) -> None:
        self._headers = _headers(records[0][0]) if records[0] else []
        root = _Column("")
        self._columns = [root]
        for number, record in enumerate(records):
            self._read(number, record, root)
        for column in self._columns:
            column.texts = {n: " ".join("".join(each).split()) for n, each in column.pieces.items()}
        self.columns = [column for column in self._columns if column.texts]

    def _read(self, number: int, record: Sequence[Element], root: _Column) -> None:
        seen: dict[tuple[_Column, str, str], int] = {}
        levels: list[tuple[Iterator[Node], _Column, str | None, bool]]
        # A record's own classes tell odd from even, or new from old, so they are not read.
        levels = [(iter(record), root, None, False)]
        while levels:
            nodes, column, link, by_class = levels[-1]
            for node in nodes:
                if type(node) is Text:
                    text = node.data
                    if not text.isspace():
                        column.pieces.setdefault(number, []).append(text)
                        if link:
                            column.links.setdefault(number, link)
                    elif number in column.pieces:
                        column.pieces[number].append(" ")
                elif type(node) is Element and (children := node.children):
                    tag, inner = node.tag, column
                    is_named = by_class or (tag in _PARTS and len(levels) > 1)
                    style = _style(node.attr("class")) if is_named else ""
                    if style or tag in _PARTS or (tag == "a" and by_class):
                        place = column, tag, "" if tag in _CELLS else style
                        seen[place] = count = seen.get(place, -1) + 1
                        key = tag, place[2], count * (tag != "p")
                        inner = column.inner.get(key) or self._inner(column, key, style)
                    target = node.attr("href") if tag == "a" else link
                    is_markup = len(children) == 1 or not _is_sentence(children)
                    levels.append((iter(children), inner, target, is_markup))
                    break
            else:
                levels.pop()

    def _inner(self, outer: _Column, key: tuple[str, str, int], style: str) -> _Column:
        tag, _, count = key
        header = self._headers[count] if tag in _CELLS and count < len(self._headers) else ""
        name = header or (outer.name if outer.name in self._headers else "") or style or outer.name
        is_struck = outer.is_struck or tag in _STRUCK
        outer.inner[key] = column = _Column(name, _weight(tag, style, outer.weight), is_struck)
        self._columns.append(column)
        return column


@lru_cache(maxsize=4096)
def _style(classes: str | None) -> str:
    return next(filter(_NAME.fullmatch, (classes or "").split()), "")


def _is_sentence(children: Iterable[Node]) -> bool:
    """Markup amid words, such as a search's highlights, starts no column."""
    for child in children:  # noqa: SIM110 (a generator is slower, and this runs for every element)
        if type(child) is Text and len(child.data.strip()) > 1:
            return True
    return False


def _weight(tag: str, style: str, outer: int) -> int:
    if _BYLINE.search(style) or not outer:
        return 0
    return max(outer, 4 if tag in _HEADINGS else 3 if _TITLE.search(style) else 1)


def _headers(record: Element) -> list[str]:
    """The column names of the table that a record is a row of."""
    table = record.closest("table") if record.tag == "tr" else None
    row = table.find("tr") if table else None
    if row is None or row == record:
        return []
    cells = [cell for cell in row.children if isinstance(cell, Element)][:_MOST_COLUMNS]
    if not any(cell.tag == "th" for cell in cells) and row.closest("thead") is None:
        return []
    return [line_of(cell)[:40].lower() for cell in cells]


def _title_score(column: _Column) -> float:
    """Titles are linked or set as headings, differ from each other, and are a line long."""
    texts = set(column.texts.values())
    letters = sum(map(str.isalpha, "".join([text[:40] for text in texts])))
    is_prose = sum(map(len, texts)) > _LONGEST_TITLE // 2 * len(texts)
    linked = len(set(column.links.values())) / len(column.texts)
    return float(letters**0.5 * len(texts) * (column.weight + 0.2) * (1 + 3 * linked)) / (
        4 if is_prose else 1
    )


def _link(of_title: str | None, record: Iterable[Element], dom: Dom) -> str | None:
    """The title's link, or else the record's first."""
    if of_title and (url := _elsewhere(of_title, dom)):
        return url
    anchors = (each for part in record for each in part.iter_elements("a", include_self=True))
    return next(filter(None, (_elsewhere(each.attr("href"), dom) for each in anchors)), None)


def _elsewhere(reference: str | None, dom: Dom) -> str | None:
    url = dom.resolve(reference) if reference and not reference.startswith("#") else None
    return url if url != dom.url else None


def _find(
    name: str,
    sign: re.Pattern[str],
    pattern: re.Pattern[str],
    columns: list[_Column],
    rows: list[dict[str, str]],
) -> _Column | None:
    """Fill in a field, from the column that most often has it. Returns one that holds no more."""
    found = [(_matches(sign, pattern, each), each) for each in columns if not each.is_struck]
    found.sort(key=lambda pair: (-len(pair[0]), pair[1].weight != 1))
    for matches, _ in found:
        for number, match in matches.items():
            rows[number].setdefault(name, match)
    return found[0][1] if found and found[0][0] == found[0][1].texts else None


def _matches(sign: re.Pattern[str], pattern: re.Pattern[str], column: _Column) -> dict[int, str]:
    return {
        number: match[0]
        for number, text in column.texts.items()
        if len(text) <= _LONGEST_LINE and sign.search(text) and (match := pattern.search(text))
    }


def _is_data(column: _Column) -> bool:
    """A button or a label reads the same in every record; so may a named column."""
    texts = set(column.texts.values())
    if not any(char.isalnum() for text in texts for char in text):
        return False
    return len(texts) > 1 or bool(column.name and not column.links)


def _add_columns(columns: list[_Column], rows: list[dict[str, str]]) -> None:
    taken = Counter(_OWN_NAMES)
    for place, column in enumerate(columns, 1):
        stem = name = re.sub(r"\W+", "_", column.name.lower()).strip("_") or f"column_{place}"
        while taken[name]:
            taken[stem] += 1
            name = f"{stem}_{taken[stem]}"
        taken[name] += 1
        for number, text in column.texts.items():
            rows[number][name] = text
