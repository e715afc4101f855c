"""Keywords and their monthly searches from a Google Keyword Planner export."""

import re
import unicodedata
from pathlib import Path

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.files import name_of
from deepsift.inputs.lists import KEYWORD_HEADINGS, read_list
from deepsift.inputs.tables import Row

_VOLUME_HEADINGS = (
    *("avg. monthly searches", "average monthly searches", "search volume", "volume"),
    *("平均每月搜索量", "平均每月搜尋量", "среднее число запросов в месяц"),
)
_TOTALS = ("", "total", "totals", "grand total", "合计", "总计", "總計", "итого", "всего")
_UNITS = (("k", 10**3), ("m", 10**6), ("тыс", 10**3), ("млн", 10**6), ("万", 10**4), ("萬", 10**4))
# Searches are whole, so three digits after a mark are thousands in every locale.
_COUNT = re.compile(r"(\d{1,12}|\d{1,3}(?:[,.'’]\d{2,3}){0,3}[,.'’]\d{3})(?:[.,]0{1,2})?")
_SHORT_COUNT = re.compile(r"(\d{1,6}(?:[.,]\d{1,2})?)(\D+?)\.?")


def read_planner(path: Path) -> list[tuple[str, int]]:
    """Each keyword with its volume, highest first. A blank volume is 0."""
    name = name_of(path)
    columns = {"keyword": KEYWORD_HEADINGS, "volume": _VOLUME_HEADINGS}
    volumes: dict[str, int] = {}
    for row in read_list(path, columns, "keyword ideas", limits.MOST_IDEAS):
        if "volume" not in row.fields:
            raise InputError(
                f"{name}: no header has the columns 'Keyword' and 'Avg. monthly searches'."
                " Download the keyword ideas as CSV, or rename those two columns."
            )
        keyword = " ".join(row.fields["keyword"].split())
        if keyword.casefold().rstrip(":：") not in _TOTALS:
            volumes[keyword] = max(_volume(row), volumes.get(keyword, 0))
    if not volumes:
        raise InputError(f"{name}: there are no keywords in this file. Download it again.")
    return sorted(volumes.items(), key=lambda pair: -pair[1])


def _volume(row: Row) -> int:
    """A band such as 1K–10K counts as half its top, which keeps it inside the band."""
    cell = row.fields["volume"]
    text = "".join(unicodedata.normalize("NFKC", cell).casefold().split())
    if text.strip("-–—") in ("", "n/a"):
        return 0
    ends = [_count(end or "0") for end in re.split(r"(?<=.)[-–—~]|^<", text)]
    match ends:
        case [int(count)]:
            return count
        case [int(low), int(high)] if low < high:
            return max(low, high // 2)
    raise row.error(
        f"{cell[:200]!r} is not a number of searches. Write a whole number such as 5400,"
        " or a band such as 1K-10K."
    )


def _count(text: str) -> int | None:
    if match := _COUNT.fullmatch(text):
        return int(re.sub(r"\D", "", match[1]))
    if re.fullmatch(r"\d(?:\.\d+)?e\+?0?\d", text):  # from a narrow spreadsheet column
        return round(float(text))
    if (match := _SHORT_COUNT.fullmatch(text)) and (unit := dict(_UNITS).get(match[2])):
        return round(float(match[1].replace(",", ".")) * unit)
    return None
