"""Rows as an Excel workbook.

It is written here, straight into the ZIP, as the libraries spool page text to the temporary
folder. Nothing in this file can write a formula or a hyperlink.
"""

import logging
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from html import escape
from itertools import chain, islice
from string import ascii_uppercase
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from rich.cells import cell_len

from deepsift.report.rows import as_text, harmless_lines

MOST_ROWS = 1_048_576  # on a sheet, with the header
_LONGEST_CELL = 32_767  # in UTF-16 code units
_LARGEST_SHEET = 2_000_000_000  # more bytes need ZIP64, which some spreadsheets cannot read
_CUT = "… [cut]"
_MEASURED_ROWS, _WIDEST_COLUMN = 200, 60
_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")  # Excel reads _x0041_ as A

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f"{_SCHEMAS}/spreadsheetml/2006/main"
_RELATIONS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TEXT, _HEADER, _TIME = 1, 2, 3  # places in cellXfs
_STYLES = f"""<styleSheet xmlns="{_MAIN}">
<numFmts><numFmt numFmtId="164" formatCode="yyyy-mm-dd hh:mm:ss &quot;UTC&quot;"/></numFmts>
<fonts><font><sz val="11"/><name val="Calibri"/></font>
<font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills><fill><patternFill patternType="none"/></fill>
<fill><patternFill patternType="gray125"/></fill></fills>
<borders><border><left/><right/><top/><bottom/><diagonal/></border></borders>
<cellStyleXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>
<cellXfs><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>
<xf numFmtId="49" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"
 quotePrefix="1"/>
<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/>
<xf numFmtId="164" fontId="0" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/></cellXfs>
<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>
</styleSheet>"""
_FROZEN = """<sheetViews><sheetView workbookViewId="0">
<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>
</sheetView></sheetViews>"""

log = logging.getLogger(__name__)


def write_xlsx(file: IO[bytes], rows: Iterable[Any], names: Sequence[str], title: str) -> None:
    """Rows that one sheet cannot hold go on to another."""
    lines = _fitted([getattr(row, name) for name in names] for row in rows)
    head, titles = list(islice(lines, _MEASURED_ROWS)), list[str]()
    top = _top(names, head)
    with ZipFile(file, "w", ZIP_DEFLATED) as book:
        while head or not titles:
            titles.append(f"{title} {len(titles) + 1}" if titles else title)
            lines = chain(head, lines)
            with book.open(f"xl/worksheets/sheet{len(titles)}.xml", "w") as sheet:
                _write_sheet(sheet, top, lines)
            head = list(islice(lines, 1))
        for name, xml in _parts(titles).items():
            book.writestr(name, _XML + xml)
    if len(titles) > 1:
        log.warning(f"The rows are too many for one sheet, so they fill {len(titles)} sheets.")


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


def _top(names: Sequence[str], sample: Sequence[Sequence[Any]]) -> str:
    """A sheet, up to the end of its header."""
    columns = "".join(
        f'<col min="{at}" max="{at}" width="{_width(column)}" customWidth="1"/>'
        for at, column in enumerate(zip(names, *sample, strict=True), 1)
    )
    start = f'{_XML}<worksheet xmlns="{_MAIN}">{_FROZEN}<cols>{columns}</cols><sheetData>'
    return start + _row(1, names, _HEADER)


def _width(column: Iterable[object]) -> int:
    widest = max(cell_len(as_text(value)[:_WIDEST_COLUMN]) for value in column)
    return min(widest + 3, _WIDEST_COLUMN)


def _write_sheet(sheet: IO[bytes], top: str, lines: Iterator[list[Any]]) -> None:
    size = sheet.write(top.encode())
    for number, values in enumerate(islice(lines, MOST_ROWS - 1), 2):
        size += sheet.write(_row(number, values, _TEXT).encode())
        if size > _LARGEST_SHEET:
            break
    sheet.write(b"</sheetData></worksheet>")


def _row(number: int, values: Sequence[Any], style: int) -> str:
    cells = (_cell(f"{ascii_uppercase[at]}{number}", a, style) for at, a in enumerate(values))
    return f'<row r="{number}">{"".join(cells)}</row>'


def _cell(place: str, value: Any, style: int) -> str:
    if value is None:
        return ""
    if isinstance(value, str):
        text = f'<t xml:space="preserve">{_LIKE_AN_ESCAPE.sub("_x005F_", escape(value))}</t>'
        return f'<c r="{place}" s="{style}" t="inlineStr"><is>{text}</is></c>'
    if isinstance(value, datetime):
        return f'<c r="{place}" s="{_TIME}"><v>{(value - _DAY_ZERO) / timedelta(days=1)}</v></c>'
    if isinstance(value, bool):
        return f'<c r="{place}" t="b"><v>{value:d}</v></c>'
    return f'<c r="{place}"><v>{value}</v></c>'


def _parts(titles: Sequence[str]) -> dict[str, str]:
    """All that a workbook has beside its sheets."""
    numbered = list(enumerate(titles, 1))
    kinds = {f"worksheets/sheet{n}.xml": "worksheet" for n, _ in numbered}
    kinds["styles.xml"] = "styles"
    sheets = "".join(f'<sheet name="{a}" sheetId="{n}" r:id="rId{n}"/>' for n, a in numbered)
    return {
        "[Content_Types].xml": _content_types({"workbook.xml": "sheet.main", **kinds}),
        "_rels/.rels": _relations({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _relations(kinds),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}">'
        f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets></workbook>",
        "xl/styles.xml": _STYLES,
    }


def _content_types(kinds: dict[str, str]) -> str:
    vendor = "application/vnd.openxmlformats"
    parts = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="{vendor}-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in kinds.items()
    )
    return (
        f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        f'<Default Extension="rels" ContentType="{vendor}-package.relationships+xml"/>'
        f'<Default Extension="xml" ContentType="application/xml"/>{parts}</Types>'
    )


def _relations(kinds: dict[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{n}" Type="{_RELATIONS}/{kind}" Target="{name}"/>'
        for n, (name, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'
