"""Keywords, seeds and excluded domains, from files and from flags."""

import re
import unicodedata
from collections.abc import Iterator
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

_COMMENT = re.compile(r"\s#(?:\s.*)?$")
_QUOTED_URL = re.compile(r'"([^"]*)"[\s,;]*(.*)')
_SPACED_WEIGHT = re.compile(r"(\S+?)[,;]?\s+(.*)")
_JOINED_WEIGHT = re.compile(r'(.*?)[,;]("?-?\d{1,3}(?:\.\d+)?"?|"\d+,\d+"|(?<=;)\d+,\d+|)')
_WEIGHT = re.compile(r"\+?(?:\d{1,9}|\d{0,9}\.\d+|\d{1,9},\d\d?)(?:[eE][+-]?0?\d)?")


@dataclass(frozen=True)
class Seed:
    url: str
    weight: float = 1.0


def read_keywords(path: Path) -> list[str]:
    """The keywords of a list or a table, in order, each once."""
    rows = _rows(path, {"keyword": KEYWORD_HEADINGS}, "keywords", limits.MOST_KEYWORDS)
    return list(dict.fromkeys(" ".join(_keyword(row).split()) for row in rows))


def read_seeds(path: Path) -> list[Seed]:
    """The seeds of a list or a table, in order. A repeated address keeps its first weight."""
    columns = {"url": _URL_HEADINGS, "weight": _WEIGHT_HEADINGS}
    rows = _rows(path, columns, "seeds", limits.MOST_SEEDS)
    two_columns = _has_weight_column([_entry(row) for row in rows])
    seeds: dict[str, Seed] = {}
    for row in rows:
        if row.fields:
            url, weight = row.fields["url"], row.fields.get("weight", "")
        else:
            url, weight = _split_seed(_entry(row), two_columns)
        try:
            seed = Seed(parse_url(url).href, _weight(weight))
        except InputError as error:
            raise row.error(str(error)) from None
        seeds.setdefault(seed.url, seed)
    return list(seeds.values())


def read_domains(path: Path) -> list[str]:
    """The domains of a list or a table, in order, each once."""
    domains = []
    for row in _rows(path, {"url": _DOMAIN_HEADINGS}, "domains", limits.MOST_DOMAINS):
        try:
            domains.append(parse_domain(row.fields.get("url") or _entry(row).strip('",;')))
        except InputError as error:
            raise row.error(str(error)) from None
    return list(dict.fromkeys(domains))


def parse_seed(text: str) -> Seed:
    """One address, which may lack its scheme or be defanged."""
    return Seed(parse_url(text).href)


def parse_domain(text: str) -> str:
    """The host of a domain, `*.domain` or URL: lower case, punycode, with any unusual port."""
    url = parse_url(re.sub(r"^(\w+://)?\*?\.", r"\1", refang(text.strip())))
    return url.hostname.rstrip(".") + (f":{url.port}" if url.port else "")


def read_list(path: Path, columns: Columns, what: str, most: int) -> Iterator[Row]:
    """The rows of a table that is to be held whole."""
    with open_bytes(Path(path), limits.LARGEST_LIST) as stream:
        for count, row in enumerate(read_table(stream, name_of(path), columns), 1):
            if count > most:
                raise row.error(f"a list may have at most {most:,} rows of {what}. Shorten it.")
            if max(map(len, (row.text, *row.fields.values()))) > limits.LONGEST_ENTRY:
                raise row.error(
                    f"this entry is longer than the limit of {limits.LONGEST_ENTRY:,} characters."
                    " Write one on each line."
                )
            yield row


def _rows(path: Path, columns: Columns, what: str, most: int) -> list[Row]:
    """The rows that hold an entry, without comments."""
    key, name = next(iter(columns)), name_of(path)
    table = read_list(path, columns, what, most)
    rows = [row for row in table if row.fields.get(key, row.text).lstrip('"')[:1] not in ("", "#")]
    if not rows:
        raise InputError(f"{name}: there are no {what} in this file. Write one on each line.")
    return rows


def _keyword(row: Row) -> str:
    if row.fields:
        return row.fields["keyword"]
    line = _COMMENT.sub("", row.text)
    unquoted = re.sub(r'"[^"]*"', "", line)
    delimiter = next((mark for mark in "\t;," if mark in unquoted), "\t")
    cells = [cell for cell in split_line(line, delimiter) if cell.strip()]
    if len(cells) != 1:
        raise row.error(
            f"{line[:200]!r} has {len(cells)} cells. Write one keyword a line, in quotes if it"
            " holds a comma or semicolon, or add a header with a column named keyword."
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
    if not text:
        return 1.0
    text = unicodedata.normalize("NFKC", text)
    if _WEIGHT.fullmatch(text) and (weight := float(text.replace(",", "."))) > 0:
        return weight
    raise InputError(
        f"{text[:200]!r} is not a site weight. Write a positive number such as 2 or 0.5,"
        " or start a remark with # and a space."
    )
