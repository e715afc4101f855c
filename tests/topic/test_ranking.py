import random

import numpy as np
import pytest

from deepsift.topic.authority import authority
from deepsift.topic.leads import Lead
from deepsift.topic.ranking import Ranker
from deepsift.topic.text_features import Vectorizer
from deepsift.topic.word_odds import WordOdds

VECTORIZER = Vectorizer(["replica"])


def link(path="x", link_text="more", referrers=None, via="link"):
    return Lead(f"http://shop.example/{path}", via, link_text, referrers or {1: 0.5})


def prefers(ranker, better, worse):
    first, second = ranker.priorities([better, worse], VECTORIZER)
    return first > second


def taught(good, bad):
    pages = [VECTORIZER.snippet(text).vector for text in (*good, *bad)]
    return Ranker(words=WordOdds.of(pages, np.array([1.0] * len(good) + [0.0] * len(bad))))


def listed(snippet):
    return Lead("http://shop.example/x", "engine", snippet, listed=1)


def test_anchors_addresses_and_linking_pages_count():
    assert prefers(Ranker(), link(link_text="replicas"), link())
    assert prefers(Ranker(), link("replica-sale", link_text=""), link("about", link_text=""))
    assert prefers(Ranker(), link(referrers={1: 0.9}), link(referrers={2: 0.1}))


def test_a_new_score_of_the_linking_page_outranks_the_stored_one():
    assert prefers(Ranker(scores={1: 0, 2: 1}), link(referrers={2: 0.1}), link(referrers={1: 0.9}))


@pytest.mark.parametrize(
    ("name", "shared", "other"),
    [("daytona", "watches", "weather"), ("хронограф", "часы", "погода"), ("腕表", "价格", "天气")],
)
def test_a_name_on_one_good_page_beats_a_word_that_both_sides_have(name, shared, other):
    good, bad = [f"{name} {shared}", *[shared] * 5], [f"{other} {shared}", *[shared] * 4]
    ranker = taught(good, bad)
    assert prefers(ranker, link(link_text=name), link(link_text=shared))
    assert prefers(ranker, link(link_text=shared), link(link_text=other))


def test_unknown_words_count_against_a_result_but_less_beside_a_keyword():
    ranker, texts = taught(["watches"], ["weather"]), ["garden hoses", "replica garden hoses"]
    before, after = (a.priorities([*map(listed, texts)], VECTORIZER) for a in (Ranker(), ranker))
    plain, with_keyword = np.log(after / (1 - after)) - np.log(before / (1 - before))
    assert plain < with_keyword < 0


def test_texts_without_words_and_pages_of_one_side_give_a_chance():
    leads = [link("", link_text=""), link(link_text="2024"), link(link_text="watches")]
    for ranker in (taught([], []), taught([""], [""]), taught(["watches"] * 2000, [])):
        assert all(0 < chance < 1 for chance in ranker.priorities(leads, VECTORIZER))


def test_kinds_of_lead_that_never_pay_sink():
    leads = [link(f"a{n}", via=via) for via in ("link", "parent") for n in range(10)]
    fitted = Ranker().fitted(leads, np.array([1.0] * 10 + [0.0] * 10), VECTORIZER)
    assert prefers(fitted, link("a77"), link("a78", via="parent"))


def test_authority_goes_to_pages_that_other_sites_link_to():
    urls = ["http://a.example/", "http://b.example/", "http://a.example/2"]
    ranks = dict(authority(enumerate(urls), [(urls[0], urls[1:])]))
    assert ranks[1] > ranks[2] > ranks[0]


@pytest.mark.parametrize("seed", range(3))
def test_authority_is_the_same_in_however_small_parts_it_is_worked_out(seed, monkeypatch):
    draw, urls = random.Random(seed), [f"http://{n % 7}.example/{n}" for n in range(60)]
    links = [(url, draw.sample(urls, draw.randrange(6))) for url in urls]
    whole = dict(authority(enumerate(urls[:50]), links))
    monkeypatch.setattr("deepsift.topic.authority._PAGES", 4)
    monkeypatch.setattr("deepsift.topic.authority._ROWS", 5)
    assert dict(authority(enumerate(urls[:50]), links)) == pytest.approx(whole)
    assert len(whole) == 50 and max(whole.values()) > 0.5 and not list(authority([], links))
