import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.engines.spec import BRAVE_URL, parse_engine
from deepsift.errors import InputError


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        ("google", "one of"),
        ("http://a.example/?key=hunter22", "one of"),
        ("searxng", "searxng=http"),
        ("searxng=localhost:8888", "http://"),
        ("mediawiki=ftp://a.example/", "http://"),
        ("searxng=http://me:hunter22@a.example/", "Remove them"),
        ("opensearch=http://{searchTerms}.example/", "http://"),
        ("opensearch=http://a.example/?q={query}", "{searchTerms}"),
        ("brave", "BRAVE_API_KEY"),
        ("brave=hunter22", "http://"),
    ],
)
def test_bad_engines_get_a_cure_and_are_not_quoted(text, cure):
    with pytest.raises(InputError) as caught:
        parse_engine(text)
    assert cure in str(caught.value)
    assert "hunter22" not in str(caught.value)


def test_keys_stay_out_of_labels_and_reprs(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", " hunter22\n")
    brave = parse_engine("Brave")
    assert (brave.url, brave.key, repr(brave)) == (BRAVE_URL, "hunter22", "EngineSpec('brave')")
    assert "hunter22" not in repr(parse_engine("searxng=http://a.example/?tokens=hunter22"))


def test_a_key_that_cannot_be_a_header(monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "hunter\n22")
    with pytest.raises(InputError, match="line break"):
        parse_engine("brave")


@given(st.sampled_from(["searxng=http://", "opensearch=https://a.example/", ""]), st.text())
def test_any_text_is_an_engine_or_an_input_error(start, rest):
    try:
        spec = parse_engine(start + rest)
    except InputError:
        return
    assert spec.url.startswith("http")
