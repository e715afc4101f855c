import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.forms.filling import fill
from deepsift.page.forms import form_from_json, form_key, read_forms
from deepsift.page.tree import read_dom
from deepsift.text.urls import normalize


def forms(markup, path="/"):
    return read_forms(read_dom(markup, "http://shop.example" + path))


def test_words_labels_and_hints():
    [form] = forms(
        "<form id=f role=search>Find <label for=q>goods</label><input id=q name=q title=Words>"
        "<select name=c><option>All</select><button>Go</button></form>"
    )
    assert (form.text, form.hints) == ("Find goods Go", "f search")
    assert [control.label for control in form.controls] == ["goods Words", "", "Go"]
    assert forms("<input name=q>") == ()


@pytest.mark.parametrize("newline", ["", "\n", "\r\n", "\r"])
@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "gbk"])
def test_a_form_in_a_table_owns_what_precedes_its_end_tag(newline, codec):
    lines = [
        "<meta charset=gbk><input name=before><table><form>",
        "<tr><td>搜索商品名称<input name=q></form><input name=after>",
        "<form><input name=a><td><input name=b></FORM><input name=c></table>",
    ]
    first, second = forms(newline.join(lines).encode(codec))
    assert [[each.name for each in form.controls] for form in (first, second)] == [
        ["q"],
        ["a", "b"],
    ]
    assert first.text == "搜索商品名称"


def key(attributes, inside="<input name=q>", path="/"):
    return form_key(forms(f"<form {attributes}>{inside}</form>", path)[0])


def test_one_form_on_many_pages_has_one_key():
    assert key("") == key("action=#", "<input name=q value=x><input type=hidden name=f3>", "/a?b")
    assert key("method=post action=/s;jsessionid=1?sid=2") == key("method=post action=/s")


def test_different_forms_have_different_keys():
    routed = "<input name=q><input type=hidden name=do value={}>"
    keys = [
        *map(key, ["", "action=/s", "action=//b.example/s", "action=/s method=post"]),
        key("action='/s?mod=login' method=post"),
        key("", "<input name=email>"),
        *(key("", routed.format(word)) for word in ("search", "login")),
    ]
    assert len(set(keys)) == len(keys)


PIECES = (
    "<form>|<form id=f method=post action='/a b?c'>|</form>|<table>|<td>|</div>|<div>|<option>高|\r"
    "|<input name=q maxlength=2>|<input form=f name=é>|<select name=s>|<textarea name=t>"
    "|<button formaction=javascript:1>|<fieldset disabled>|<form accept-charset=koi8-r>"
).split("|")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.text(max_size=8))
def test_any_form_survives_json_and_can_be_filled(markup, words):
    for form in forms(markup):
        assert form_from_json(json.loads(json.dumps(asdict(form)))) == form
        url = fill(form, words).url
        assert url == (normalize(url) or "")
