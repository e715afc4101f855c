import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.page.cues import layout_of
from deepsift.page.main_text import main_text
from deepsift.page.parse import page_of
from deepsift.page.tree import read_dom

SENTENCES = {
    "en": "Callers who claim to be from a bank ask for the code that was just sent by text.",
    "zh": "来电者自称是银行客服，要求提供刚刚收到的短信验证码，随后转走了账户里的存款。",
    "ru": "Звонящие представляются сотрудниками банка и просят назвать код из сообщения.",
}
PIECES = [
    *"<div> </div> <p> <a> </a> <b> </b> <br> <table> <tr> <td> </table> <li>".split(),
    *[
        "<svg>",
        "<select>",
        "<noscript>",
        "<option>",
        "<nav>",
        "</nav>",
        "word",
        " ",
        "两个 词",
        "&nbsp;",
    ],
]


def menu(name):
    return "".join(f"<li><a href='/{name}{n}'>{name} {n}</a></li>" for n in range(8))


@pytest.mark.parametrize("language", SENTENCES)
@pytest.mark.parametrize("tags", [("nav", "article", "footer"), ("div", "div", "div")])
def test_an_article_is_kept_and_its_menus_are_not(language, tags):
    top, middle, bottom = tags
    paragraphs = [f"{n}. {SENTENCES[language] * 3}" for n in range(5)]
    html = (
        f"<{top}><ul>{menu('Section')}</ul></{top}>"
        f"<{middle}><p>{'<p>'.join(paragraphs)}</{middle}>"
        f"<{bottom}><ul>{menu('About')}</ul><div>© Example</div></{bottom}>"
    )
    assert main_text(read_dom(html)).split("\n") == paragraphs


@pytest.mark.parametrize("html", ["", "<p> </p>", "<frameset><frame src=a></frameset>"])
def test_a_page_without_text_has_none(html):
    assert main_text(read_dom(html)) == ""


def test_a_short_notice_is_its_own_main_text():
    assert main_text(read_dom("<p>加微信 abc")) == "加微信 abc"


def test_a_menu_left_unclosed_does_not_hide_the_page():
    assert SENTENCES["en"] in main_text(read_dom(f"<nav>{menu('A')}<p>{SENTENCES['en'] * 5}"))


def test_deep_nesting_needs_no_recursion():
    assert main_text(read_dom("<div><span>" * 10_000 + "Deep down.")) == "Deep down."


def test_lines_know_their_blocks_and_links():
    html = "<div id=a><nav><p>x<a>y</a></nav>one<p id=b>tw<a href=x>oo</a></p>three"
    html += "<a><h2 id=c>four</h2></a></div>"
    layout = layout_of(read_dom(html).skeleton)
    blocks = [layout.skeleton.elements[number] for number in layout.blocks]
    assert [blocks[owner].attr("id") for owner in layout.owners] == ["a", "b", "a", "c"]
    assert layout.linked == [0, 0.5, 0, 1]


@pytest.mark.parametrize("first", ["one\u2029two", "one<b>\u2029</b>two"])
def test_a_paragraph_separator_in_the_text_loses_nothing(first):
    layout = layout_of(read_dom(f"<p>{first}</p>three").skeleton)
    assert " ".join(layout.lines) == "one two three"


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_main_text_is_some_of_the_pages_lines_in_order(html):
    dom = read_dom(html)
    lines = page_of(dom).text.splitlines()
    if any(control in html for control in ("<svg>", "<select>", "<button>", "<textarea>")):
        letters = iter("".join(lines))
        assert all(letter in letters for letter in "".join(main_text(dom).split()))
        return
    if "<nav>" not in html:
        assert layout_of(dom.skeleton).lines == lines
    rest = iter(lines)
    found = main_text(dom).splitlines()
    assert all(line in rest for line in found)
