import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.text.urls import domains_of, normalize, parents, site_of, tidy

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


@given(st.text("/.?;%2e7Eab&=") | st.text())
def test_a_tidy_url_stays_as_it_is(link):
    if url := normalize(link, BASE):
        assert tidy(tidy(url)) == normalize(tidy(url)) == tidy(url)


@given(st.lists(st.text("ab~-茶я", min_size=1), min_size=1, max_size=4), st.data())
def test_equivalent_spellings_agree(names, data):
    def either(*spellings):
        return data.draw(st.sampled_from(spellings))

    def spell(char):
        escaped = "".join(f"%{byte:02x}" for byte in char.encode())
        return either(char, escaped, escaped.upper(), char + "\t")

    link = either("http://", " HTTP://", "//", "http:\\\\", "http://me@")
    link += either("пример.example", "ПРИМЕР。example:80", "xn--e1afmkfd.EXAMPLE")
    for name in names:
        link += either("/", "\\", "/./", "/x/../", "/x/%2E%2e/") + "".join(map(spell, name))
    link += either("", "#top", "?utm_source=a", ";jsessionid=A1", "?PHPSESSID=a1")
    assert tidy(normalize(link, BASE)) == normalize("http://пример.example/" + "/".join(names))


def test_a_short_sid_names_a_page():
    assert tidy(BASE + "&sid=12") == BASE + "&sid=12"
    assert tidy(BASE + "&sid=" + "0f" * 16) == BASE


def test_sites_and_domains():
    assert site_of("a.b.example.co.uk:8080") == "example.co.uk"
    assert site_of("127.0.0.1:81") == "127.0.0.1:81"
    assert domains_of("a.b.example:81") == ["a.b.example:81", "a.b.example", "b.example", "example"]


def test_parents_run_up_to_the_root():
    assert parents(BASE) == ["http://shop.example/a/", "http://shop.example/"]
    assert parents("http://shop.example/") == []
