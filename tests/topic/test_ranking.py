import numpy as np

from deepsift.topic.authority import authority
from deepsift.topic.leads import Lead
from deepsift.topic.ranking import Ranker
from deepsift.topic.reading import Reader

READER = Reader(["replica"])


def link(path="x", cue="more", sources=None, via="link"):
    return Lead(f"http://shop.example/{path}", via, cue, sources or {1: 0.5})


def prefers(ranker, better, worse):
    first, second = ranker.priorities([better, worse], READER)
    return first > second


def test_anchors_addresses_and_linking_pages_count():
    assert prefers(Ranker(), link(cue="replicas"), link())
    assert prefers(Ranker(), link("replica-sale", cue=""), link("about", cue=""))
    assert prefers(Ranker(), link(sources={1: 0.9}), link(sources={2: 0.1}))


def test_a_new_score_of_the_linking_page_outranks_the_stored_one():
    assert prefers(Ranker(scores={1: 0, 2: 1}), link(sources={2: 0.1}), link(sources={1: 0.9}))


def test_kinds_of_lead_that_never_pay_sink():
    leads = [link(f"a{n}", via=via) for via in ("link", "parent") for n in range(10)]
    taught = Ranker().taught(leads, np.array([1.0] * 10 + [0.0] * 10), READER)
    assert prefers(taught, link("a77"), link("a78", via="parent"))


def test_authority_goes_to_pages_that_other_sites_link_to():
    urls = ["http://a.example/", "http://b.example/", "http://a.example/2"]
    ranks = authority({url: n for n, url in enumerate(urls)}, [(urls[0], urls[1:])])
    assert ranks[1] > ranks[2] > ranks[0]
