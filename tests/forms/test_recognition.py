from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.errors import InputError
from deepsift.forms.recognition import Recognizer
from deepsift.page.controls import Control, Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

MODEL = Recognizer.shipped()
TOKEN = "<input type=hidden name=anti_forgery value=8f3a>"


def form(body, attributes="action=/x", url="http://a.example/"):
    return read_forms(read_dom(f"<form {attributes}>{body}</form>", url))[0]


def tiny(word, method="get", name="zz"):
    body = f"{TOKEN * (method == 'post')}<input name={name}><button>{word}</button>"
    return form(body, f"action=/handler method={method}")


@pytest.mark.parametrize("method", ["get", "post"])
@pytest.mark.parametrize("name", ["zz", "box7", "needle", "q"])
class TestOnlyTheButtonTells:
    @pytest.mark.parametrize("word", ["Search", "Find", "搜索", "搜尋", "查询", "Найти", "Пошук"])
    def test_a_search_is_submitted(self, word, method, name):
        found = MODEL.recognize(tiny(word, method, name))
        assert (found.type, found.query_interface, found.refusal) == ("search", False, None)

    @pytest.mark.parametrize(
        "word", ["Subscribe", "订阅", "Подписаться", "Track", "Apply coupon", "Join", "领取"]
    )
    def test_anything_else_is_not(self, word, method, name):
        assert MODEL.recognize(tiny(word, method, name)).refusal


def test_a_box_that_says_nothing_is_not_posted():
    assert MODEL.recognize(tiny("OK", "post")).refusal


def test_two_controls_make_a_query_interface():
    body = "<input name=q><select name=c><option>All</select><button>Search</button>"
    assert MODEL.recognize(form(body)).query_interface


def test_a_login_is_named():
    found = MODEL.recognize(form("<input name=u><input type=password><button>登录</button>"))
    assert (found.type, found.refusal) == ("login", "it has a password field")


def test_the_host_plays_no_part():
    one, other = (form("<input name=a>", url=f"http://{a}.example/") for a in ("search", "login"))
    assert MODEL.recognize(one) == MODEL.recognize(other)


def test_a_post_needs_more_confidence_also_when_a_button_asks_for_it():
    assert MODEL.least_post > MODEL.least_get
    wary = replace(MODEL, least_post=1.1)
    assert wary.recognize(tiny("Search")).refusal is None
    for posted in tiny("Search", "post"), form("<input name=q><button formmethod=post>Search"):
        assert wary.recognize(posted).refusal == "it is not surely a search"


def test_a_declared_search_is_a_search():
    found = MODEL.recognize(Form("", template="http://a.example/?q={searchTerms}"))
    assert (found.search, found.probability, found.refusal) == (True, 1, None)


def test_a_model_survives_its_file(tmp_path):
    MODEL.save(tmp_path / "m")
    assert Recognizer.load(tmp_path / "m").recognize(tiny("Go")) == MODEL.recognize(tiny("Go"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"PK", "not a form model"),
        (lambda data: data[:20], "damaged"),
        (lambda data: data[:-2], "damaged"),
        (lambda data: data[:500] + b"junk" + data[504:], "damaged"),
        (lambda data: data[:15] + b"\x09" + data[16:], "newer Deepsift"),
        (lambda data: data[:27] + bytes([data[27] ^ 1]) + data[28:], "damaged"),  # a threshold
        (lambda data: replace(MODEL, slope=float("nan")).to_bytes(), "damaged"),
        (lambda data: replace(MODEL, weights=MODEL.weights + float("inf")).to_bytes(), "damaged"),
        (lambda data: replace(MODEL, weights=np.zeros(10**7, "f2")).to_bytes(), "damaged"),
    ],
)
def test_a_bad_model_is_named(spoil, cause):
    with pytest.raises(InputError, match=cause):
        Recognizer.from_bytes(spoil(MODEL.to_bytes()))


def test_a_full_disk_keeps_the_old_model(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    MODEL.save(tmp_path / "m")
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(InputError, match="No space"):
        replace(MODEL, slope=1).save(tmp_path / "m")
    assert [Recognizer.load(each).slope for each in tmp_path.iterdir()] == [MODEL.slope]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text(), st.lists(st.tuples(st.sampled_from(["text", "submit", "hidden"]), st.text())))
def test_any_form_gets_a_probability(text, controls):
    parts = tuple(Control(kind, a, a, a) for kind, a in controls)
    found = MODEL.recognize(Form(f"http://a.example/{text}", controls=parts, text=text))
    assert 0 <= found.probability <= 1
    assert found.search or found.refusal
