"""Rows as an Excel workbook. Text is written as strings, never as a formula or a hyperlink."""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from html import escape
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from traceback import clear_frames
from typing import IO, Any

from rich.cells import cell_len
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError

from deepsift.report.rows import as_text, harmless_lines

MOST_ROWS = 1_048_576  # on a sheet, with the header
_LONGEST_CELL = 32_767  # in UTF-16 code units
_LARGEST_SHEET = 2_000_000_000  # more bytes need ZIP64, which some spreadsheets cannot read
_MARKUP = 100  # bytes around a cell's value, at most
_CUT = "… [cut]"
_MEASURED_ROWS, _WIDEST_COLUMN = 200, 60
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_OPTIONS = {
    "constant_memory": True,
    "remove_timezone": True,
    "default_date_format": 'yyyy-mm-dd hh:mm:ss "UTC"',
    "use_zip64": True,  # only for a whole file that needs it
}

log = logging.getLogger(__name__)


def write_xlsx(file: IO[bytes], rows: Iterable[Any], names: Sequence[str], title: str) -> None:
    """Sheets are spooled beside the file, as page text must not reach a folder that others use."""
    lines = _fitted([getattr(row, name) for name in names] for row in rows)
    try:
        with (
            TemporaryDirectory(".part", ".deepsift-", Path(file.name).parent) as spool,
            Workbook(file, {**_OPTIONS, "tmpdir": spool}) as book,
        ):
            _add_sheets(book, lines, names, title)
    except FileCreateError as error:
        clear_frames(error.args[0].__traceback__)  # its ZIP must close while the file is open
        raise error.args[0] from None
    if (sheets := len(book.worksheets())) > 1:
        log.warning(f"The rows are too many for one sheet, so they fill {sheets} sheets.")


def _add_sheets(book: Any, lines: Iterator[list[Any]], names: Sequence[str], title: str) -> None:
    head = list(islice(lines, _MEASURED_ROWS))
    widths = list(map(_width, zip(names, *head, strict=True)))
    bold, text = (
        book.add_format({"bold": 1}),
        book.add_format({"num_format": 49, "quote_prefix": 1}),
    )
    while not (made := len(book.worksheets())) or head:
        sheet = book.add_worksheet(f"{title} {made + 1}" if made else title)
        sheet.freeze_panes(1, 0)
        for at, name in enumerate(names):
            sheet.set_column(at, at, widths[at])
            sheet.write_string(0, at, name, bold)
        _fill(sheet, lines := chain(head, lines), text)
        head = list(islice(lines, 1))


def _fill(sheet: Any, lines: Iterator[list[Any]], text: Any) -> None:
    size = 0
    for number, values in enumerate(islice(lines, MOST_ROWS - 1), 1):
        for at, value in enumerate(values):
            if isinstance(value, str):
                sheet.write_string(number, at, value, text)
                size += len(escape(value).encode())
            else:
                sheet.write(number, at, value)
        if (size := size + _MARKUP * len(values)) > _LARGEST_SHEET:
            break


def _fitted(lines: Iterable[list[Any]]) -> Iterator[list[Any]]:
    cut = 0
    for line in lines:
        values = list(map(_value, line))
        long = [at for at, value in enumerate(values) if _is_too_long(value)]
        for at in long:
            units = values[at].encode("utf-16-le")[: 2 * (_LONGEST_CELL - len(_CUT))]
            values[at] = units.decode("utf-16-le", "ignore") + _CUT
        cut += len(long)
        yield values
    if cut:
        log.warning(
            f"A cell holds {_LONGEST_CELL:,} characters, so {cut:,} had to be cut short. "
            "Export JSON Lines for the whole text."
        )


def _value(value: object) -> Any:
    """Text, unless Excel can hold the value exactly. It keeps 15 digits of a number."""
    if value is None or isinstance(value, datetime):
        return value
    if isinstance(value, int | float) and math.isfinite(value) and abs(value) < 10**15:
        return value
    return _NOT_XML.sub("\ufffd", harmless_lines(as_text(value)))


def _is_too_long(value: object) -> bool:
    return isinstance(value, str) and len(value.encode("utf-16-le")) > 2 * _LONGEST_CELL


def _width(column: Iterable[object]) -> int:
    widest = max(cell_len(as_text(value)[:_WIDEST_COLUMN]) for value in column)
    return min(widest + 3, _WIDEST_COLUMN)
