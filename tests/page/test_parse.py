import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.page.parse import Link, looks_binary, parse_page

URL = "http://shop.example/a/"
TEA = "本店长期供应各类茶叶和茶具，欢迎新老顾客来电咨询，全国各地都可以送货。"


def test_text_is_what_a_reader_sees():
    page = parse_page(
        "<title> A\nshop </title><style>p{}</style><p>高<b>仿</b>\nwatch<script>x()</script>"
        "<table><tr><td>one<td>two</table><footer>Telegram: @shop<br>555 0100</footer>"
    )
    assert page.title == "A shop"
    assert page.text == "高仿 watch\none two\nTelegram: @shop\n555 0100"


def test_links_are_absolute_and_listed_once():
    page = parse_page(
        '<a href="x"><img src="x.png"></a><a href="x#more">Item</a><a href="#top">Top</a>'
        '<a href="javascript:go()">Go</a><a href="/y"><img alt="Logo"></a><iframe src="z"></iframe>'
        '<link rel="alternate" type="application/rss+xml" href="/feed">',
        URL,
    )
    assert page.links == (
        Link(f"{URL}x", "Item"),
        Link("http://shop.example/y", "Logo"),
        Link(f"{URL}z"),
    )
    assert page.feeds == ("http://shop.example/feed",)


def test_a_base_element_moves_links():
    assert parse_page('<a href="x">x</a><base href="/b/">', URL).links[0].url.endswith("/b/x")


@pytest.mark.parametrize("charset", [None, "gb2312", "no-such-charset"])
def test_gbk_pages_are_read_and_their_queries_stay_gbk(charset):
    page = parse_page(f'<p>{TEA}<a href="?q=茶叶">找</a>'.encode("gbk"), URL, charset)
    assert TEA in page.text
    assert page.links[0].url == f"{URL}?q=%B2%E8%D2%B6"


@pytest.mark.parametrize("content", ["0; url=new", "1;URL='new'", "0,new"])
def test_refresh(content):
    assert parse_page(f'<meta content="{content}" http-equiv=Refresh>', URL).refresh == f"{URL}new"


def test_deep_nesting_loses_no_text():
    assert parse_page("<table><tr><td>" * 2000 + "bottom").text == "bottom"


def test_an_unclosed_tracking_frame_loses_no_text():
    assert parse_page('<body><noscript><iframe src="/t"/></noscript><p>Shop').text == "Shop"


def test_binary_data_is_told_from_text():
    assert looks_binary(bytes(range(256)))
    assert not looks_binary(TEA.encode("utf-16"))


@given(
    st.lists(st.sampled_from([b"<a href=", b"<meta charset=", b"<base href=", b">"]) | st.binary())
)
def test_any_bytes_give_text_that_can_be_stored(parts):
    page = parse_page(b"".join(parts), URL)
    assert b"\0" not in f"{page.title}{page.text}".encode()
    assert all(link.url.startswith("http") for link in page.links)
