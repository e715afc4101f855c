"""The sheets of an Excel workbook, a row at a time."""

import io
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.files import Stream, check_expansion, read_whole, too_large

Numbered = tuple[int, list[str]]
_AT_ONCE = 100  # rows


def read_sheets(stream: Stream, name: str) -> list[Iterator[Numbered]]:
    """The visible sheets."""
    import openpyxl

    packed = read_whole(stream, name, limits.LARGEST_WORKBOOK)
    with _reading(name):
        _check_size(packed, name)
        book = openpyxl.load_workbook(
            io.BytesIO(packed), read_only=True, data_only=True, keep_links=False
        )
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers misstate them
        return [_rows(iter(sheet.values), name) for sheet in sheets]


def _check_size(packed: bytes, name: str) -> None:
    """`zipfile` unpacks no more than the sizes that a file states."""
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    check_expansion(name, len(packed), size)
    if size > limits.LARGEST_UNPACKED_WORKBOOK:
        raise too_large(f"{name}, unpacked", limits.LARGEST_UNPACKED_WORKBOOK)


def _rows(values: Iterator[Iterable[object]], name: str) -> Iterator[Numbered]:
    numbered = enumerate(values, 1)
    while True:
        with _reading(name):
            batch = list(islice(numbered, _AT_ONCE))
        if not batch:
            return
        if batch[-1][0] > limits.MOST_SHEET_ROWS:
            raise InputError(
                f"{name}: a sheet has more than {limits.MOST_SHEET_ROWS:,} rows. Save it as CSV."
            )
        for line, row in batch:
            yield line, ["" if value is None else str(value) for value in row]


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
            yield
    except InputError:
        raise
    except Exception as error:  # openpyxl lets its zip and XML parsers' errors through
        raise InputError(
            f"{name}: this is not a readable Excel workbook. Save it again as .xlsx or CSV."
        ) from error
