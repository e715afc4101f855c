from dataclasses import dataclass
from datetime import UTC, datetime
from tempfile import NamedTemporaryFile
from types import SimpleNamespace

import openpyxl
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from deepsift.report import xlsx


@dataclass
class Row:
    value: object


def book_of(*values):
    with NamedTemporaryFile() as file:
        xlsx.write_xlsx(file, map(Row, values), ["value"], "pages")
        return openpyxl.load_workbook(file)


def cells(*values):
    return book_of(*values).active["A"][1:]


def test_text_stays_text():
    texts = ["=1+1", "＝1", " +7", "@a", "#N/A", "007", "6222020200112233445", "http://a.example/"]
    texts += ["高仿手表\nчасы", "<b>&amp;", "_x0041_", "{=1+1}", "<r><t>a</t></r>"]
    found = cells(*texts)
    assert [unescape(cell.value) for cell in found] == texts
    assert {(a.data_type, a.number_format, a.hyperlink) for a in found} == {("s", "@", None)}


def test_numbers_and_times_keep_their_types():
    at = datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC)
    found = [cell.value for cell in cells(-0.5, True, None, at, 10**17, ("a", "б"))]
    assert found == [-0.5, True, None, at.replace(tzinfo=None), str(10**17), '["a", "б"]']


@settings(max_examples=20)
@given(st.lists(st.text(st.characters(exclude_categories=()), min_size=1), max_size=20))
def test_no_character_breaks_the_file(texts):
    texts = [*texts, "a\x00\x0b\r\ud800\uffffb"]
    assert [len(unescape(cell.value)) for cell in cells(*texts)] == list(map(len, texts))


def test_a_long_text_is_cut_and_that_is_said(caplog):
    fits, long, wide = cells("a" * 32_767, "a" * 32_768, "a" + "😀" * 20_000)
    assert fits.value == "a" * 32_767
    for cut in (long, wide):
        assert cut.value.endswith("[cut]") and len(cut.value.encode("utf-16-le")) <= 2 * 32_767
    assert "2 had to be cut" in caplog.text


def test_rows_go_on_to_further_sheets(monkeypatch, caplog):
    monkeypatch.setattr(xlsx, "MOST_ROWS", 4)
    book = book_of(*range(6))
    assert {sheet.title: [cell.value for cell in sheet["A"]] for sheet in book} == {
        "pages": ["value", 0, 1, 2],
        "pages 2": ["value", 3, 4, 5],
    }
    assert "2 sheets" in caplog.text


def test_the_header_is_frozen_and_columns_fit():
    assert book_of().active.freeze_panes == "A2"
    widths = [book_of(a).active.column_dimensions["A"].width for a in ("a", "表" * 9, "a" * 999)]
    assert list(map(int, widths)) == [8, 21, 60]


def test_a_large_sheet_goes_on_to_another(monkeypatch):
    monkeypatch.setattr(xlsx, "_LARGEST_SHEET", 1500)
    assert [sheet.max_row for sheet in book_of(*["表" * 300] * 3)] == [3, 2]


def test_columns_go_beyond_z(tmp_path):
    row = {f"c{n}": n for n in range(30)}
    with (tmp_path / "a.xlsx").open("wb") as file:
        xlsx.write_xlsx(file, [SimpleNamespace(**row)], list(row), "pages")
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["AD2"].value == 29


def test_sheets_are_spooled_beside_the_file_and_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with (tmp_path / "a.xlsx").open("wb") as file:
        xlsx.write_xlsx(file, [Row("text")], ["value"], "pages")
    assert [each.name for each in tmp_path.iterdir()] == ["a.xlsx"]
