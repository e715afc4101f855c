import math

import pytest
from train_forms import train_bayes

from deepsift.forms.bayes import Bayes, features, normalise
from deepsift.forms.training import Example
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

BOOKS = """<form name=search method=post action=user/getbook.asp>
图书类别 <select name=type><option>计算机<option>外语</select>
书名 <input name=title> 作者 <input name=author> 出版社 <input name=publisher>
<input type=hidden name=bk value=aa><input type=submit name=submit value=搜索></form>"""


def form(html):
    return read_forms(read_dom(html, "http://a.example/"))[0]


def test_the_worked_example_of_gao_zhao_and_cui():
    expected = """Type=select Type=submit Type=hidden SelectName=type TextName=title
        TextName=author TextName=publisher HiddenName=bk HiddenValue=aa SubmitName=submit
        SubmitValue=搜索 FormName=search Action=user Action=getbook.asp
        图书 类别 书名 作者 出版社"""
    assert set(features(form(BOOKS))) == {*expected.split(), "Type=multiple text"}
    assert Bayes.shipped().recognize(form(BOOKS)).query_interface


def test_normalising():
    words = normalise("Find the KW (any) 检索（选）")
    assert words == {
        "search": 1,
        "keyword": 1,
        "搜索": 1,
    }


@pytest.mark.parametrize("control", ["<input type=password>", "<textarea></textarea>"])
def test_a_password_or_a_text_area_means_no(control):
    assert not Bayes.shipped().recognize(form(BOOKS.replace("书名", control))).search


def test_one_box_is_a_search_but_no_query_interface():
    found = Bayes.shipped().recognize(form("<form action=/search><input name=q></form>"))
    assert (found.search, found.query_interface) == (True, False)


def test_counts_are_smoothed_by_one():
    red, blue = Example(Form("", text="red"), "search"), Example(Form("", text="blue"), "other")
    model = train_bayes([red, blue] * 2)
    assert model.evidence["red"] == pytest.approx(math.log(3), abs=1e-3)
    assert model.recognize(Form("", text="red")).probability == pytest.approx(0.75, abs=1e-3)
