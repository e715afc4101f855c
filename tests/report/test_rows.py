import csv
import json
from dataclasses import dataclass

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.report.rows import as_json, csv_lines


@dataclass
class Row:
    value: object


def cell(value):
    return next(csv.reader(list(csv_lines([Row(value)], ["value"]))[1:]))[0]


@pytest.mark.parametrize("lead", ["", " ", "\t", "\r", "\n", "\xa0", "\u3000", "\u200b", "\ufeff"])
def test_text_that_starts_like_a_formula_gets_an_apostrophe(lead):
    for start in "=+-@＝＋－＠":
        assert cell(f"{lead}{start}1+1").startswith("'")


def test_a_semicolon_or_a_new_line_starts_no_formula_either():
    assert cell("a;=1+1\n@SUM(1)") == "a;'=1+1\n'@SUM(1)"


@pytest.mark.parametrize("value", [-1.5, "高仿, «часы»", 'a "b"\n- c (d)\n+7 (900) 1', "a=b"])
def test_other_values_stay_as_they_are(value):
    assert cell(value) == str(value)


@given(st.text())
def test_json_is_exact_and_one_harmless_line(text):
    line = as_json(Row(text))
    assert json.loads(line) == {"value": text}
    assert len(line.splitlines()) == 1 and "\x1b" not in line and "\u202e" not in line
