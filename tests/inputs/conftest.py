import csv
import gzip
import io

import openpyxl
import pytest


def delimited(rows, delimiter=",", ending="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter, lineterminator=ending).writerows(rows)
    return out.getvalue()


def workbook(rows):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes on the next sheet"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(out)
    return out.getvalue()


def untidy(rows):
    header, blank = [f" {cell.upper()} " for cell in rows[0]], [""] * len(rows[0])
    return [["Export, 5 May"], blank, header, *rows[1:2], blank, [], *rows[2:], blank]


WAYS = {
    "clean.csv": lambda rows: delimited(rows).encode(),
    "bom.csv": lambda rows: delimited(rows, ending="\r\n").encode("utf-8-sig"),
    "semicolons.csv": lambda rows: delimited(rows, ";").encode(),
    "utf16.tsv": lambda rows: delimited(rows, "\t", "\r\n").encode("utf-16"),
    "gbk.csv": lambda rows: delimited(rows).encode("gbk"),
    "untidy.csv": lambda rows: delimited(untidy(rows)).encode(),
    "joined.csv": lambda rows: (
        delimited(rows[:2]).encode("utf-8-sig") + delimited(rows[:1] + rows[2:]).encode("utf-8-sig")
    ),
    "packed.CSV.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "book.xlsx": lambda rows: workbook(untidy(rows)),
}


@pytest.fixture
def write(tmp_path):
    """`write(content, name)` gives the path of a new file."""

    def write(content, name="list.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(params=WAYS)
def save(request, write):
    """`save(rows)` writes a table in each of the ways that people do."""
    return lambda rows: write(WAYS[request.param](rows), request.param)
