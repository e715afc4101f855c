import numpy as np

from deepsift.topic.authority import authority
from deepsift.topic.leads import Lead
from deepsift.topic.ranking import Ranker
from deepsift.topic.text_features import Vectorizer

VECTORIZER = Vectorizer(["replica"])


def link(path="x", link_text="more", referrers=None, via="link"):
    return Lead(f"http://shop.example/{path}", via, link_text, referrers or {1: 0.5})


def prefers(ranker, better, worse):
    first, second = ranker.priorities([better, worse], VECTORIZER)
    return first > second


def test_anchors_addresses_and_linking_pages_count():
    assert prefers(Ranker(), link(link_text="replicas"), link())
    assert prefers(Ranker(), link("replica-sale", link_text=""), link("about", link_text=""))
    assert prefers(Ranker(), link(referrers={1: 0.9}), link(referrers={2: 0.1}))


def test_a_new_score_of_the_linking_page_outranks_the_stored_one():
    assert prefers(Ranker(scores={1: 0, 2: 1}), link(referrers={2: 0.1}), link(referrers={1: 0.9}))


def test_kinds_of_lead_that_never_pay_sink():
    leads = [link(f"a{n}", via=via) for via in ("link", "parent") for n in range(10)]
    fitted = Ranker().fitted(leads, np.array([1.0] * 10 + [0.0] * 10), VECTORIZER)
    assert prefers(fitted, link("a77"), link("a78", via="parent"))


def test_authority_goes_to_pages_that_other_sites_link_to():
    urls = ["http://a.example/", "http://b.example/", "http://a.example/2"]
    ranks = authority({url: n for n, url in enumerate(urls)}, [(urls[0], urls[1:])])
    assert ranks[1] > ranks[2] > ranks[0]
