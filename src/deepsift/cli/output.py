"""Rows on standard output: a table for people, JSON Lines or CSV for programs."""

import csv
import io
import json
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from datetime import datetime
from itertools import chain, islice
from typing import Any

from deepsift.cli.flags import Style
from deepsift.cli.terminal import harmless, say
from deepsift.errors import DeepsiftError

Row = Mapping[str, Any]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_WIDEST_CELL = 70
_MEASURED_ROWS = 200


def show(
    rows: Iterable[Any], kind: type, style: Style, columns: Sequence[str], empty: str = ""
) -> None:
    """Print dataclasses of one `kind`. A table has only `columns`; the other styles have all."""
    rest = map(_row, rows)
    first = list(islice(rest, 1))  # so that an unknown topic fails before a header is printed
    if not first and empty:
        say(empty)
    if style == "csv":
        write(_csv(chain(first, rest), [field.name for field in fields(kind)]))
    elif style == "jsonl":
        write(map(_json, chain(first, rest)))
    elif first:
        write(_table(chain(first, rest), columns))


def write(lines: Iterable[str]) -> None:
    """A reader that has seen enough, such as `head`, is no failure. A full disk is."""
    try:
        for line in lines:
            print(line)
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python would try the buffer again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise DeepsiftError(
                f"Cannot write the output: {error.strerror}. Send it somewhere else."
            ) from error


def _row(value: Any) -> Row:
    """Unlike `asdict`, this copies nothing."""
    return {field.name: getattr(value, field.name) for field in fields(value)}


def _csv(rows: Iterable[Row], names: Sequence[str]) -> Iterator[str]:
    for values in chain([names], (row.values() for row in rows)):
        line = io.StringIO()
        csv.writer(line, lineterminator="\n").writerow(map(_cell, values))
        yield line.getvalue().removesuffix("\n")


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=_plain)
    # Only characters inside strings can differ, and there an escape means the same.
    safe = harmless(text)
    if safe == text:
        return text
    return "".join(a if a == b else f"\\u{ord(a):04x}" for a, b in zip(text, safe, strict=True))


def _plain(value: object) -> Row | str:
    return _row(value) if is_dataclass(value) else _text(value)


def _text(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, dict | list | tuple) or is_dataclass(value):
        return _json(value)
    return "" if value is None else str(value)


def _cell(value: object) -> str:
    """A spreadsheet would run text that starts like a formula, so that gets an apostrophe."""
    text = "\n".join(map(harmless, _text(value).split("\n")))
    risky = isinstance(value, str) and text.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{text}" if risky else text


def _table(rows: Iterable[Row], columns: Sequence[str]) -> Iterator[str]:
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
        yield "  ".join(padded).rstrip()
