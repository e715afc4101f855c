import pytest

from deepsift.page.parse import looks_binary, page_of, parse_page
from deepsift.page.tree import read_dom, read_served, source_of

HANS = "本店长期供应各类茶叶和茶具，欢迎新老顾客来电咨询。"
RUSSIAN = "Магазин работает каждый день, доставка по городу бесплатная."


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        (RUSSIAN, "koi8-r", "koi8-r", "<meta charset=windows-1251>"),
        (HANS, "gbk", None, "<meta charset=x-gbk>"),
        (HANS, "utf-8", "none", "<meta charset=utf-16>"),
        ("café “x” €5", "cp1252", "latin1", ""),
        (HANS, "utf-16-le", "utf-16", ""),
        (HANS + "镕㐀𠮷", "gb18030", "gb2312", ""),
        (RUSSIAN, "utf-8-sig", "windows-1251", ""),
        (RUSSIAN, "cp1251", None, ""),
        (RUSSIAN, "koi8-r", "unheard-of", "<meta charset=koi8-r>"),
        (HANS, "gbk", "\udcff", ""),
    ],
)
def test_the_text_comes_through(text, codec, header, head):
    body = f"{head}<p>{text}".encode(codec)
    assert not looks_binary(body)
    assert parse_page(body, charset=header).text == text


def test_a_wrong_label_counts_as_it_does_in_a_browser():
    assert parse_page("café".encode(), charset="iso-8859-1").text == "cafÃ©"


@pytest.mark.parametrize(
    ("body", "header"),
    [(HANS.encode("utf-16-le"), "utf-16"), (b"\x80\x81", "latin1"), (b"\x80", "gbk")],
)
def test_the_source_is_decoded_as_the_tree_is(body, header):
    assert source_of(read_dom(body, charset=header)) == parse_page(body, charset=header).text


def test_plain_text_has_no_label_of_its_own():
    text = f"<meta charset=gbk> {RUSSIAN}"
    assert page_of(read_served(text.encode("cp1251"), "", "text/plain", None)).text == text


def test_a_stray_byte_does_not_overrule_the_label():
    assert parse_page(RUSSIAN.encode() + b"\xff", charset="utf-8").text == RUSSIAN + "\ufffd"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_text_has_no_tags(codec):
    assert page_of(read_served("<b>茶".encode(codec), "", "text/plain", None)).text == "<b>茶"


def test_an_inline_frame_is_part_of_its_page():
    page = parse_page('<iframe srcdoc="<a href=in>Tea</a>"></iframe>', "http://shop.example/")
    assert (page.text, page.links[0].url) == ("Tea", "http://shop.example/in")
