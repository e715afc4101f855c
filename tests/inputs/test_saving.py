"""Every kind of file, in every combination of the ways that people save one."""

import csv
import gzip
import io
from itertools import product

import openpyxl
import pytest

from deepsift.inputs.documents import read_documents
from deepsift.inputs.lists import Seed, read_domains, read_keywords, read_seeds
from deepsift.inputs.planner import read_planner
from deepsift.web.pages.fields import read_as_file

UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# Two words, a title, and the old encoding that has their letters.
LANGUAGES = {
    "gbk": ("高仿手表", "复刻", "导出"),
    "big5": ("高仿手錶", "復刻", "匯出"),
    "cp1251": ("копии часов", "реплика", "Отчёт"),
}


def read_labelled(path):
    return [(each.text, each.label) for each in read_documents(path)]


def kinds(a, b):
    """The reader, the header, the rows and what they mean."""
    word = a.split()[0] + b  # a lone word is too little to tell Big5 by
    seeds = [[f"hxxps://a[.]example/?q={word}", "2"], ["b.example", "0.5"]]
    query = "".join(f"%{byte:02X}" for byte in word.encode())
    return {
        "keywords": (read_keywords, ["keyword"], [[a], [b], ["x, y"]], [a, b, "x, y"]),
        "seeds": (
            *(read_seeds, ["url", "weight"], seeds),
            [Seed(f"https://a.example/?q={query}", 2), Seed("https://b.example/", 0.5)],
        ),
        "exclusions": (
            *(read_domains, ["domain"], [[f"# {a}"], ["*.A[.]example"], ["hxxp://b.example/x"]]),
            ["a.example", "b.example"],
        ),
        "examples": (
            *(read_labelled, ["label", "text"], [["scam", f'{a}; "1",\n2'], [b, "tea"]]),
            [(f'{a}; "1",\n2', "scam"), ("tea", b)],
        ),
        "planner": (
            *(read_planner, ["Keyword", "Avg. monthly searches"], [[b, "90"], [a, "5,400"]]),
            [(a, 5400), (b, 90)],
        ),
    }


def layouts(kind, header, rows, title):
    blank = [""] * len(header)
    yield [header, *rows]
    yield [[title], blank, [f" {each.upper()}" for each in header], rows[0], [], *rows[1:], blank]
    if kind not in ("examples", "planner"):
        yield [blank, *rows, []]


def savings(rows, legacy):
    book, packed = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(packed)
    yield "xlsx", packed.getvalue()
    for delimiter, (ending, hint) in product(",;\t", [("\n", False), ("\r\n", True)]):
        text = io.StringIO()
        text.write(f"sep={delimiter}{ending}" * hint)
        quoting = csv.QUOTE_MINIMAL if delimiter == "," else csv.QUOTE_ALL
        csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=quoting).writerows(
            rows
        )
        for encoding in (*UNICODE, legacy):
            yield f"{encoding} {delimiter!r} {ending!r}", text.getvalue().encode(encoding)
    yield "gzip", gzip.compress(text.getvalue().encode(legacy))


@pytest.mark.slow
@pytest.mark.parametrize("legacy", LANGUAGES)
@pytest.mark.parametrize("kind", kinds("a", "b"))
def test_every_way_of_saving_gives_the_same(kind, legacy):
    """Through the workbench's way in, which hands the command line's reader a file."""
    a, b, title = LANGUAGES[legacy]
    read, header, rows, expected = kinds(a, b)[kind]
    for layout in layouts(kind, header, rows, title):
        for way, content in savings(layout, legacy):
            name = "saved.xlsx" if way == "xlsx" else "saved.csv"
            assert read_as_file(read, content, name) == expected, (way, layout)
