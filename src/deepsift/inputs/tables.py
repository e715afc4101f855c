"""The one reader of tables and lists: delimited text or an Excel workbook."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

from deepsift.errors import InputError
from deepsift.inputs.files import peek, read_lines

# Each wanted column and its headings, best first. A header is a row that has the first column.
Columns = Mapping[str, Sequence[str]]
_Numbered = tuple[int, list[str]]

HEADER_WITHIN = 30  # lines
MAX_CELL = 2**30
_DELIMITERS = "\t;,"
_FENCE = re.compile(r"^```\w*$")  # around a table copied from a chat


@dataclass(frozen=True)
class Row:
    """A row that is not empty. Without a header, `fields` is empty and `text` is the line."""

    file: str
    line: int
    fields: Mapping[str, str]
    text: str = ""

    def error(self, message: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {message}")


@dataclass(frozen=True)
class _Header:
    line: int
    width: int
    places: Mapping[str, int]

    @property
    def fit(self) -> tuple[int, int, int]:
        return len(self.places), self.width, -self.line


def read_table(stream: IO[bytes], name: str, columns: Columns) -> Iterator[Row]:
    """The rows below the header, or every line if there is no header."""
    magic = peek(stream, 4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{name}: this is an old or locked Office file. Save it as .xlsx or CSV.")
    if magic == b"PK\x03\x04":
        return _from_workbook(_sheets(stream, name), name, columns)
    return _from_text(read_lines(stream, name), name, columns)


def split_line(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _from_text(lines: Iterator[str], name: str, columns: Columns) -> Iterator[Row]:
    csv.field_size_limit(MAX_CELL)  # the default is smaller than a long article
    head = list(islice(lines, HEADER_WITHIN))
    lines = chain(head, lines)
    found = [
        (header, delimiter)
        for delimiter in _DELIMITERS
        if (header := _header(enumerate((split_line(x, delimiter) for x in head), 1), columns))
    ]
    if not found:
        return _plain(enumerate(lines, 1), name)
    header, delimiter = max(found, key=lambda pair: pair[0].fit)
    rows = _split(islice(lines, header.line, None), delimiter, name, header.line)
    return _named(rows, header, name, columns)


def _split(lines: Iterable[str], delimiter: str, name: str, above: int) -> Iterator[_Numbered]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = above + 1
    try:
        for cells in reader:
            yield line, cells
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise Row(name, line, {}).error(
            "a quoted cell does not end at its closing quote. Put the whole cell in quotes,"
            " and double the quotes inside it."
        ) from error


def _sheets(stream: IO[bytes], name: str) -> list[list[_Numbered]]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # some writers misstate them
            return [list(enumerate(map(_as_text, sheet.values), 1)) for sheet in sheets]
    except Exception as error:  # openpyxl lets its zip and XML parsers' errors through
        raise InputError(
            f"{name}: this is not a readable Excel workbook. Save it again as .xlsx or CSV."
        ) from error


def _as_text(values: Iterable[object]) -> list[str]:
    return ["" if value is None else str(value) for value in values]


def _from_workbook(sheets: list[list[_Numbered]], name: str, columns: Columns) -> Iterator[Row]:
    """The first sheet that has a header, or else the first that has anything."""
    for rows in sheets:
        if header := _header(rows[:HEADER_WITHIN], columns):
            return _named(rows[header.line :], header, name, columns)
    rows = next((rows for rows in sheets if any(any(cells) for _, cells in rows)), [])
    return _plain(((line, "\t".join(map(_quoted, cells))) for line, cells in rows), name)


def _quoted(cell: str) -> str:
    cell = " ".join(cell.split())
    return '"' + cell.replace('"', '""') + '"' if re.search('[,;"]', cell) else cell


def _header(rows: Iterable[_Numbered], columns: Columns) -> _Header | None:
    """The row that names most columns: a title above it may name one too."""
    key = next(iter(columns))
    headers = [
        _Header(line, _width(cells), places)
        for line, cells in rows
        if key in (places := _places(cells, columns))
    ]
    return max(headers, key=lambda header: header.fit, default=None)


def _places(cells: list[str], columns: Columns) -> dict[str, int]:
    headings = [_heading(cell) for cell in cells]
    return {
        column: found[0]
        for column, names in columns.items()
        if (found := [headings.index(h) for h in map(_heading, names) if h in headings])
    }


def _heading(cell: str) -> str:
    """A heading without its case, spacing or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\s_.:*-]", "", unicodedata.normalize("NFKC", cell).casefold())


def _width(cells: list[str]) -> int:
    return max((at for at, cell in enumerate(cells, 1) if cell.strip()), default=0)


def _named(
    rows: Iterable[_Numbered], header: _Header, name: str, columns: Columns
) -> Iterator[Row]:
    for line, cells in rows:
        width = _width(cells)
        cells = cells + [""] * (header.width - len(cells))
        row = Row(name, line, {key: cells[at].strip() for key, at in header.places.items()})
        if width > header.width and not cells[0].startswith("#"):
            raise row.error(
                f"{width} cells, but the header has {header.width}. Put quotes around a cell"
                " that holds the separator, or give every column a heading."
            )
        is_fence = width == 1 and _FENCE.match(cells[0])
        if width and not is_fence and not _repeats_header(row, columns):
            yield row


def _repeats_header(row: Row, columns: Columns) -> bool:
    return all(
        len(cell) < 80 and _heading(cell) in map(_heading, columns[column])
        for column, cell in row.fields.items()
    )


def _plain(lines: Iterable[tuple[int, str]], name: str) -> Iterator[Row]:
    for number, line in lines:
        if re.search(r'[^\s,;"]', line) and not _FENCE.match(line):
            yield Row(name, number, {}, line.strip())
