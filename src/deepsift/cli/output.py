"""Rows on standard output: a table for people, JSON Lines or CSV for programs."""

import csv
import json
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, is_dataclass
from datetime import datetime
from itertools import chain, islice
from typing import Any

from deepsift.cli.flags import Style
from deepsift.cli.terminal import harmless, say

Row = Mapping[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_WIDEST_CELL = 70
_MEASURED_ROWS = 200


def show(rows: Iterable[Any], style: Style, columns: Sequence[str], empty: str = "") -> None:
    """Print dataclasses or mappings. A table has only `columns`; the other styles have all."""
    mappings = (asdict(row) if is_dataclass(row) else row for row in rows)  # type: ignore[arg-type]
    first = next(mappings, None)
    if first is None:
        if empty:
            say(empty)
    elif style == "table":
        _table(chain([first], mappings), columns)
    elif style == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(first)
        writer.writerows(map(_cell, row.values()) for row in chain([first], mappings))
    else:
        for row in chain([first], mappings):
            print(_json(row))


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=_text)
    # Only characters inside strings can differ, and there an escape means the same.
    safe = harmless(text)
    if safe == text:
        return text
    return "".join(a if a == b else f"\\u{ord(a):04x}" for a, b in zip(text, safe, strict=True))


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list | tuple):
        return _json(value)
    return "" if value is None else str(value)


def _cell(value: object) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    text = "\n".join(map(harmless, _text(value).split("\n")))
    risky = isinstance(value, str) and text.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{text}" if risky else text


def _table(rows: Iterable[Row], columns: Sequence[str]) -> None:
    """Streamed, with widths from the first rows. URLs and the last column are never cut."""
    from rich.cells import cell_len, set_cell_size

    def cells(row: Row) -> list[str]:
        texts = [harmless(_text(row[name])) for name in columns]
        return [
            text
            if name in ("url", columns[-1]) or cell_len(text) <= _WIDEST_CELL
            else set_cell_size(text, _WIDEST_CELL - 1) + "…"
            for name, text in zip(columns, texts, strict=True)
        ]

    lines = map(cells, rows)
    head = [[name.upper() for name in columns], *islice(lines, _MEASURED_ROWS)]
    widths = [min(max(map(cell_len, column)), _WIDEST_CELL) for column in zip(*head, strict=True)]
    for line in chain(head, lines):
        padded = (a + " " * (width - cell_len(a)) for a, width in zip(line, widths, strict=True))
        print("  ".join(padded).rstrip())
