import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.engines.meta import clean_query


@pytest.mark.parametrize(
    ("query", "cleaned"),
    [
        ("!!g :de <3 ?wp watch", "g de 3 wp watch"),
        ('site:a.example -cheap "a b" OR c*', "site a.example cheap a b or c"),
        ("高仿\u3000e-mail c++ t.me/shop @shop", "高仿 e-mail c++ t.me/shop @shop"),
        ("!! \ud800", ""),
    ],
)
def test_operators_become_words(query, cleaned):
    assert clean_query(query) == cleaned


@given(st.text() | st.text("!:<?-+ a", max_size=900))
def test_no_word_is_a_command(query):
    cleaned = clean_query(query * 20)
    assert len(cleaned) <= 400 and len(cleaned.split()) <= 50
    assert not any(word[0] in "!:<?-+" for word in cleaned.split())
