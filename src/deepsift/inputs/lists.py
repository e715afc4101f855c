"""Keywords, seeds and excluded domains, from files and as they are typed."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.addresses import parse_url, refang
from deepsift.inputs.files import name_of, open_bytes
from deepsift.inputs.tables import Columns, Row, read_table, split_line

KEYWORD_HEADINGS = (
    *("keyword", "keywords", "search term", "search terms"),
    *("关键词", "关键字", "關鍵詞", "關鍵字", "ключевое слово", "ключевые слова"),
)
_URL_HEADINGS = (
    *("url", "urls", "seed", "seeds", "seed url", "link", "website", "site", "domain"),
    *("网址", "網址", "链接", "域名", "ссылка", "сайт", "домен"),
)
_DOMAIN_HEADINGS = (
    *("domain", "domains", "host", "hostname", "exclude", "excluded", "exclusions", "домены"),
    *_URL_HEADINGS,
)
_WEIGHT_HEADINGS = ("weight", "site weight", "权重", "權重", "вес")

_DELIMITERS = {"\t": "tab", ";": "semicolon", ",": "comma"}
_COMMENT = re.compile(r"\s#(?:\s.*)?$")
_HASHTAGS = re.compile(r"#\w+#?(?:\s+#\w+#?)*")
# Chinese list marks, and Western ones between two Chinese characters.
_BETWEEN_KEYWORDS = re.compile(r"[，、；､]|(?<=[\u3400-\u9fff]) ?[,;] ?(?=[\u3400-\u9fff])")
_DOMAIN = re.compile(r"[^\s,;，、；/]+(?:/[^\s，、；]*?(?=[,;]\w+://|[\s，、；]|$))?")
_QUOTED_URL = re.compile(r'"([^"]*)"[\s,;]*(.*)')
_SPACED_WEIGHT = re.compile(r"(\S+?)[,;]?\s+(.*)")
_JOINED_WEIGHT = re.compile(r'(.*?)[,;]("?-?\d{1,3}(?:\.\d+)?"?|"\d+,\d+"|(?<=;)\d+,\d+|)')
_WEIGHT = re.compile(r"\+?(?:\d{1,9}|\d{0,9}\.\d+|\d{1,9},\d\d?)(?:[eE][+-]?0?\d)?")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Seed:
    url: str
    weight: float | None = 1.0


def read_keywords(path: Path) -> list[str]:
    """The keywords of a list or a table, in order, each once."""
    rows = _rows(path, {"keyword": KEYWORD_HEADINGS}, "keywords", limits.MOST_KEYWORDS, _is_keyword)
    return list(dict.fromkeys(split_keywords(map(_keyword, rows))))


def typed_keywords(text: str) -> list[str]:
    """The keywords of a form's field, which has no header and no comments."""
    return split_keywords(_only_cell(row, row.text) for row in _typed(text, "Keywords"))


def split_keywords(entries: Iterable[str]) -> list[str]:
    """An entry may list several keywords, as `办证、刻章` and `#pills #tabs` do."""
    words: list[str] = []
    for entry in entries:
        parts = entry.split() if _HASHTAGS.fullmatch(entry) else _BETWEEN_KEYWORDS.split(entry)
        words += [" ".join(part.split()) for part in parts if part.strip()] or [entry]
    return words


def read_seeds(path: Path) -> list[Seed]:
    """The seeds of a list or a table, in order. A repeated address keeps its first weight."""
    columns = {"url": _URL_HEADINGS, "weight": _WEIGHT_HEADINGS}
    return _seeds(_rows(path, columns, "seeds", limits.MOST_SEEDS, _is_address), 1.0)


def typed_seeds(text: str) -> list[Seed]:
    """The seeds of a form's field, which has no header. One without a weight gets none."""
    return _seeds([row for row in _typed(text, "Seeds") if not row.text.startswith("#")], None)


def _seeds(rows: list[Row], default: float | None) -> list[Seed]:
    two_columns = _has_weight_column([_entry(row) for row in rows])
    seeds: dict[str, Seed] = {}
    for row in rows:
        if row.fields:
            url, weight = row.fields["url"], row.fields.get("weight", "")
        else:
            url, weight = _split_seed(_entry(row), two_columns)
        try:
            seed = Seed(parse_url(url).href, _weight(weight) if weight else default)
        except InputError as error:
            raise row.error(str(error)) from None
        seeds.setdefault(seed.url, seed)
    return list(seeds.values())


def read_domains(path: Path) -> list[str]:
    """The domains of a list or a table, in order, each once."""
    domains = []
    for row in _rows(path, {"url": _DOMAIN_HEADINGS}, "domains", limits.MOST_DOMAINS, _is_address):
        try:
            domains.append(parse_domain(row.fields.get("url") or _entry(row).strip('",;')))
        except InputError as error:
            raise row.error(str(error)) from None
    return list(dict.fromkeys(domains))


def typed_domains(text: str) -> list[str]:
    """The domains of a form's field, with any separators between them."""
    closed = re.sub(r"(?<!\s)\s+([\[({](?:\.|dot)[\])}])\s*", r"\1", text)
    return list(dict.fromkeys(map(parse_domain, _DOMAIN.findall(closed))))


def parse_seed(text: str) -> Seed:
    """One address, which may lack its scheme or be defanged."""
    return Seed(parse_url(text).href)


def parse_domain(text: str) -> str:
    """The host of a domain, `*.domain` or URL: lower case, punycode, with any unusual port."""
    url = parse_url(re.sub(r"^(\w+://)?\*?\.", r"\1", refang(text.strip())))
    return url.hostname.rstrip(".") + (f":{url.port}" if url.port else "")


def read_list(
    path: Path, columns: Columns, what: str, most: int, *, titles: bool = False
) -> Iterator[Row]:
    """The rows of a table that is to be held whole."""
    with open_bytes(Path(path), limits.LARGEST_LIST) as stream:
        for count, row in enumerate(read_table(stream, name_of(path), columns, titles=titles), 1):
            if count > most:
                raise row.error(f"a list may have at most {most:,} rows of {what}. Shorten it.")
            _check_length(row)
            yield row


def _check_length(row: Row) -> None:
    if max(map(len, (row.text, *row.fields.values()))) > limits.LONGEST_ENTRY:
        raise row.error(
            f"this entry is longer than the limit of {limits.LONGEST_ENTRY:,} characters."
            " Write one on each line."
        )


def _typed(text: str, field: str) -> Iterator[Row]:
    for number, line in enumerate(text.splitlines(), 1):
        row = Row(field, number, {}, line.strip())
        _check_length(row)
        if row.text:
            yield row


def _rows(
    path: Path, columns: Columns, what: str, most: int, is_entry: Callable[[Row, str], bool]
) -> list[Row]:
    """The rows that hold an entry, without comments and titles."""
    key, table = next(iter(columns)), read_list(path, columns, what, most, titles=True)
    cells = ((row, row.fields.get(key, row.text).lstrip('"')) for row in table)
    if rows := [row for row, cell in cells if cell and is_entry(row, cell)]:
        return rows
    raise InputError(f"{name_of(path)}: there are no {what} in this file. Write one on each line.")


def _is_address(row: Row, cell: str) -> bool:
    if row.above_header:  # a title, unless two lists were joined
        with suppress(InputError):
            return bool(parse_domain(_split_seed(_entry(row), False)[0]))
        return False
    return not cell.startswith("#")


def _is_keyword(row: Row, cell: str) -> bool:
    is_hashtag = _HASHTAGS.fullmatch(_COMMENT.sub("", cell).rstrip('",;\t '))
    if cell.startswith("#") and (row.above_header or not is_hashtag):
        return False
    if row.above_header == 1:
        raise row.error(
            f"{row.text[:200]!r} stands right above a header, so it may be a title or a keyword."
            " Put an empty line below a title, or move the header to the first line."
        )
    if row.above_header:
        log.warning("%s, line %d: skipped %.200r as a title.", row.file, row.line, row.text)
    elif is_hashtag and row.text.startswith("#"):
        message = "%s, line %d: %.200r is read as a hashtag. A comment has a space after its #."
        log.warning(message, row.file, row.line, is_hashtag[0])
    return not row.above_header


def _keyword(row: Row) -> str:
    return row.fields["keyword"] if row.fields else _only_cell(row, _COMMENT.sub("", row.text))


def _only_cell(row: Row, line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", line)
    delimiter = next((mark for mark in _DELIMITERS if mark in unquoted), "\t")
    cells = [cell for cell in split_line(line, delimiter) if cell.strip()]
    if len(cells) != 1:
        raise row.error(
            f"{line[:200]!r} has {len(cells)} cells, parted by a {_DELIMITERS[delimiter]}. Write"
            " one keyword a line, in quotes if it holds one. In a file of several columns, give"
            " one the heading `keyword`."
        )
    return cells[0]


def _entry(row: Row) -> str:
    return refang(_COMMENT.sub("", row.text)).strip()


def _has_weight_column(lines: list[str]) -> bool:
    """Whether every line ends in a second cell, and at least one unmistakably."""
    matches = [_JOINED_WEIGHT.fullmatch(line) for line in lines]
    return all(matches) and any(not _may_go_on(match[1]) for match in matches if match)


def _may_go_on(url: str) -> bool:
    """Whether a comma and a number may be more of this address, as in `?ids=1,2`."""
    return "?" in url or "," in url


def _split_seed(line: str, two_columns: bool) -> tuple[str, str]:
    line = line.strip(",;")
    match = _QUOTED_URL.fullmatch(line) or _SPACED_WEIGHT.fullmatch(line)
    if not match and (joined := _JOINED_WEIGHT.fullmatch(line)):
        match = joined if two_columns or not _may_go_on(joined[1]) else None
    return (match[1], match[2].strip('"')) if match else (line, "")


def _weight(text: str) -> float:
    text = unicodedata.normalize("NFKC", text)
    if _WEIGHT.fullmatch(text) and (weight := float(text.replace(",", "."))) > 0:
        return weight
    raise InputError(
        f"{text[:200]!r} is not a site weight. Write a positive number such as 2 or 0.5,"
        " or start a remark with # and a space."
    )
