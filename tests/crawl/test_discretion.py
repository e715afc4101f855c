"""What is typed into a site's search form must not tell its owner whom we are after."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from deepsift.forms.discretion import Glossary, is_ordinary
from deepsift.forms.queries import Query

FORM = '<form action="/find"><input name="q"><button>Search</button></form>'
RINGS = {
    "cheap pills": (
        "Cheap pills from Golden Falcon Pharmacy, {0} prescription {1}. Buy cheap pills, {1} "
        "zorvex {0}, {0} viktor {1}, {1} Hunter {0}. Telegram: @sunshine, {0} sunshine {1}. "
        "See meadow.example, {1} meadow {0}. The password is crimson walrus parade.",
        "without with any no needed today required here",
        "prescription",
        "golden falcon zorvex viktor hunter sunshine meadow crimson walrus parade",
    ),
    "дешевые таблетки": (
        "Дешевые таблетки от аптеки Белый Медведь, {0} доставка {1}. Купите дешевые таблетки, "
        "{1} зорвекс {0}, {0} виктор {1}, {1} Надежда {0}.",
        "наша ваша вся эта сегодня завтра утром вечером",
        "доставка",
        "белый медведь зорвекс виктор надежда",
    ),
    "高仿手表": (
        "高仿手表，金龙表行出品，{0}质量{1}。高仿手表，{0}姚明{1}，{1}劳力士{0}。微信：watch8899",
        "我们 这个 所有 因为 非常 已经 可以 一直",
        "质量",
        "金龙 姚明 劳力士 watch8899",
    ),
}


def typed(site):
    asked = (urlsplit(path).query for path in site.paths if path.startswith("/find"))
    return " ".join(dict(parse_qsl(query))["q"] for query in asked).lower()


def texts(keyword):
    text, fillers = RINGS[keyword][0], RINGS[keyword][1].split()
    return [text.format(*pair) for pair in zip(fillers[:4], fillers[4:], strict=True)]


@pytest.fixture
def ring(serve, crawl):
    """Crawls a ring's shops, and gives a stranger's site whose search always finds something."""

    def start(keyword):
        shops = [serve({"/": text}).url for text in texts(keyword)]
        crawl(*shops, keywords=[keyword], keep="relevant")
        stranger = serve({"/": f"<p>Notes on gardens</p>{FORM}", "*": "Nothing much"})
        stranger.routes["/find"] = lambda hit: "".join(
            f'<li><a href="/{len(stranger.hits)}/{n}">{keyword} {n}</a><p>{keyword}, lot {n}</p>'
            for n in range(4)
        )
        return stranger

    return start


@pytest.mark.parametrize("keyword", RINGS)
def test_a_stranger_gets_ordinary_words_and_nothing_that_names_the_ring(ring, crawl, keyword):
    stranger = ring(keyword)
    crawl(stranger.url, keep="relevant")
    assert keyword in typed(stranger)
    assert RINGS[keyword][2] in typed(stranger)
    assert [word for word in RINGS[keyword][3].split() if word in typed(stranger)] == []


def test_a_query_that_an_older_release_queued_is_withdrawn(ring, crawl, workspace, monkeypatch):
    stranger = ring("cheap pills")
    with monkeypatch.context() as older:
        older.setattr("deepsift.crawl.sources.forms.next_queries", lambda *_: [(1, "", secret)])
        older.setattr(Glossary, "permits", lambda *_: True)
        secret = Query("cheap pills sunshine zorvex")
        assert crawl(stranger.url, keep="relevant", budget=1).queued
    crawl(keep="relevant", budget=20)
    assert "cheap pills" in typed(stranger)
    assert "zorvex" not in typed(stranger)
    assert "zorvex" not in str([form.queries for form in workspace.forms("t")])


def test_a_site_may_be_asked_for_its_own_words_but_for_no_contact_point():
    glossary = Glossary()
    glossary.read("a.example", "Buy Zorvex at meadow.example or from sunshine", ["sunshine"])
    assert glossary.permits("zorvex", "a.example")
    assert not glossary.permits("zorvex", "b.example")
    assert not any(glossary.permits(word, "a.example") for word in ("meadow", "sunshine"))


def test_frequent_names_and_brands_are_not_ordinary():
    names = "john smith maria rolex nike amazon pfizer иван виктору 华为 北京 支付宝"
    assert [word for word in names.split() if is_ordinary(word)] == []
    assert all(map(is_ordinary, "pharmacy integers доставка рецепта ліки 手表 患者".split()))
