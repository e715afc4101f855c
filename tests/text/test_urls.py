import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.text.urls import domains_of, normalize, parents, site_of

BASE = "http://shop.example/a/b?c=1"


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("../x#top", "http://shop.example/x"),
        ("HTTP://Shop.Example:80/./y", "http://shop.example/y"),
        ("//0x7f.1/", "http://127.0.0.1/"),
        ("https://bank.example:pw@evil.example/", "https://evil.example/"),
        ("?id=2&utm_source=mail", "http://shop.example/a/b?id=2"),
        ("mailto:a@shop.example", None),
        ("http://[bad/", None),
    ],
)
def test_one_spelling(link, url):
    assert normalize(link, BASE) == url


def test_a_query_takes_the_encoding_of_its_page():
    assert (
        normalize("/茶?q=茶叶", BASE, "gb18030") == "http://shop.example/%E8%8C%B6?q=%B2%E8%D2%B6"
    )


@given(st.text() | st.text("/.?#@:%ab\\ 茶&="))
def test_a_normal_url_stays_as_it_is(link):
    url = normalize(link, BASE)
    assert url is None or normalize(url) == url


def test_sites_and_domains():
    assert site_of("a.b.example.co.uk:8080") == "example.co.uk"
    assert site_of("127.0.0.1:81") == "127.0.0.1:81"
    assert domains_of("a.b.example:81") == ["a.b.example:81", "a.b.example", "b.example", "example"]


def test_parents_run_up_to_the_root():
    assert parents(BASE) == ["http://shop.example/a/", "http://shop.example/"]
    assert parents("http://shop.example/") == []
