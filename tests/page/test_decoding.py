import pytest

from deepsift.page.parse import looks_binary, page_of, parse_page
from deepsift.page.tree import read_served

HANS = "本店长期供应各类茶叶和茶具，欢迎新老顾客来电咨询。"
RUSSIAN = "Магазин работает каждый день, доставка по городу бесплатная."


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        (RUSSIAN, "koi8-r", "koi8-r", "<meta charset=windows-1251>"),
        (HANS, "gbk", None, "<meta charset=x-gbk>"),
        (HANS, "utf-8", "none", "<meta charset=utf-16>"),
        ("café “x” €5", "cp1252", "latin1", ""),
        ("œuf €5", "iso8859-15", None, '<?xml version="1.0" encoding="ISO-8859-15"?>'),
        (HANS, "utf-16-le", "utf-16", ""),
        # Labels that the bytes belie.
        ("café", "utf-8", "iso-8859-1", ""),
        (HANS, "utf-8", None, "<meta charset=gb2312>"),
        (HANS, "utf-8", "utf-16", ""),
        (HANS, "gbk", "utf-8", ""),
        (HANS, "gbk", "iso-8859-1", "<meta charset=gbk>"),
        (RUSSIAN, "cp1251", "iso-8859-1", ""),
        (RUSSIAN, "cp1251", "utf-8", "<meta charset=utf-8>"),
    ],
)
def test_the_text_comes_through(text, codec, header, head):
    body = f"{head}<p>{text}".encode(codec)
    assert not looks_binary(body)
    assert parse_page(body, charset=header).text == text


def test_a_stray_byte_does_not_overrule_the_label():
    assert parse_page(RUSSIAN.encode() + b"\xff", charset="utf-8").text == RUSSIAN + "\ufffd"


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_plain_text_has_no_tags(codec):
    assert page_of(read_served("<b>茶".encode(codec), "", "text/plain", None)).text == "<b>茶"


def test_an_inline_frame_is_part_of_its_page():
    page = parse_page('<iframe srcdoc="<a href=in>Tea</a>"></iframe>', "http://shop.example/")
    assert (page.text, page.links[0].url) == ("Tea", "http://shop.example/in")
