import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.page.skeleton import BREAK
from deepsift.page.tree import read_dom
from deepsift.text.urls import normalize

STORY = "A seller asks for a deposit and is never heard from again."


def texts(html):
    return [text for _, _, text in read_dom(html).skeleton.texts]


def test_only_elements_with_text_are_numbered():
    skeleton = read_dom("<div><i></i><p class=x>a<b>b</b> <u>c</u></p><hr></div>d").skeleton
    assert skeleton.tags == ("body", "div", "p", "b", "u")
    assert skeleton.parents == (0, 0, 1, 2, 2)
    assert skeleton.classes[2] == "x"
    assert skeleton.texts == [(2, BREAK, "a"), (3, "", "b"), (4, " ", "c"), (0, BREAK, "d")]


@pytest.mark.parametrize(
    "extra",
    [
        "<nav>Home</nav>",
        "<div role=navigation><b>Home</b> <i>Help</i></div>",
        "<ul class=TopMenu><li>Home</ul>",
        "<button>Buy</button>",
        "<select><option>Kyiv</select>",
        "<nav>" + "<a href=/>Watches</a>" * 50 + "</nav>",
    ],
)
def test_menus_and_controls_are_left_out(extra):
    assert texts(f"{extra}<p>{STORY}") == [STORY]


@pytest.mark.parametrize(
    "opening", ["<nav>", "<button>", "<div class=has-menu>", "<div role=navigation>"]
)
def test_what_wraps_the_page_stays(opening):
    assert texts(f"{opening}<p>{STORY}") == [STORY]


def test_what_holds_only_a_menu_is_not_numbered():
    menu = "<nav><a>Home</a> <a>Help</a></nav>"
    skeleton = read_dom(f"<header>{menu}</header><main>{menu}<a><b>{STORY}</b></a>").skeleton
    assert skeleton.tags == ("body", "main", "a", "b")
    assert skeleton.in_link == (False, False, True, True)
    assert skeleton.texts == [(3, BREAK, STORY)]


def test_marked_up_code_is_one_text():
    html = "<pre><span class=k>pay</span> <span>now</span></pre><p>Send <code>5</code> coins"
    assert texts(html) == ["pay now", "Send 5 coins"]


def test_a_page_of_frames_is_empty():
    assert texts("<frameset><frame src=a></frameset>") == []


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.sampled_from([*"/.?#:\\ aя", "..", "http:", "https://"]), max_size=6).map("".join),
    st.sampled_from(["http://a.test/b/c?d=/e", "https://a.test:8/", "http://a.test", "x", ""]),
)
def test_a_remembered_link_is_the_one_that_the_whole_base_gives(reference, base):
    assert read_dom("", base).resolve(reference) == normalize(reference, base)
