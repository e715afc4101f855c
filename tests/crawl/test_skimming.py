"""On a site that has given nothing, most pages get only a glance."""

import random

import pytest

from deepsift.topic import page_features
from deepsift.topic.skimming import SiteYield

WORDS = """garden beans soil frost compost shed seedling mulch pruning hedge orchard greenhouse
    tomato lettuce rake spade meadow clover nettle ivy moss pond apple plum cherry""".split()
SCAM = "1:1 quality, only $199. Order now on WhatsApp, free shipping, pay by USDT. Best price!"
PAGES = 160


def article(number, extra=""):
    draw = random.Random(number)
    lines = (" ".join(draw.choices(WORDS, k=14)) for _ in range(8))
    return f"<title>Plot {number} {extra[:15]}</title><p>{extra}<p>{'<p>'.join(lines)}"


@pytest.fixture
def garden(serve):
    def start(late):
        routes = {f"/{n}": article(n, late.get(n, "")) for n in range(PAGES)}
        front = "".join(f'<a href="/{n}">Plot {n}</a> ' for n in range(PAGES))
        return serve(routes | {"/": front})

    return start


def crawl_in_order(crawl, site, **options):
    usual = {"seek": "scams", "keep": "relevant", "strategy": "bfs", "images": False}
    return crawl(site.url, budget=2 * PAGES, **usual, **options)


def test_a_barren_sites_pages_are_spared_the_signs_of_a_scam(garden, crawl, monkeypatch):
    read, clues_of = set(), page_features.clues_of
    monkeypatch.setattr(
        page_features, "clues_of", lambda page, *rest: read.add(page.url) or clues_of(page, *rest)
    )
    status = crawl_in_order(crawl, garden({}), keywords="replica watch")
    assert (status.fetched, status.kept) == (PAGES + 1, 0)
    assert 30 < len(read) < PAGES / 2


@pytest.mark.parametrize("keyword", ["Replica watch", "R.e.p.l.i.c.a watch"])
def test_a_scam_deep_in_such_a_site_is_kept(garden, crawl, workspace, keyword):
    late = dict.fromkeys((141, 142, 143), f"{keyword} sale! {keyword}, {SCAM} " * 3)
    site = garden(late)
    crawl_in_order(crawl, site, keywords="replica watch")
    assert {page.url for page in workspace.pages("t")} == {f"{site.url}/{n}" for n in late}


def test_a_skimmed_page_is_judged_in_full_once_a_new_keyword_names_it(garden, crawl, workspace):
    late = dict.fromkeys((141, 142), f"Fake passport sale! Fake passport, {SCAM} " * 3)
    site = garden(late)
    assert crawl_in_order(crawl, site, keywords="replica watch").kept == 0
    crawl_in_order(crawl, site, keywords="fake passport")
    assert {page.url for page in workspace.pages("t")} == {f"{site.url}/{n}" for n in late}


def test_a_site_that_gives_more_than_next_to_nothing_is_never_skimmed():
    assert SiteYield(100, 2).may_skim(1) and not SiteYield(100, 3).may_skim(1)
    assert not SiteYield(29, 0).may_skim(1) and not SiteYield(100, 0).may_skim(32)
