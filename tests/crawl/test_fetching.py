"""Responses that are large or slow."""

import gzip
import random
from threading import Event

import pytest

from deepsift.net.bodies import MAX_BODY


def sitemap(filler):
    return b"<urlset><url><loc>/a</loc></url><!--%b--><url><loc>/b</loc></url></urlset>" % filler


@pytest.mark.parametrize("form", ["plain", "encoded", "members", "file"])
def test_a_sitemap_may_be_larger_than_a_page(serve, crawl, page, kept, form):
    body, headers = sitemap(b" " * (MAX_BODY + 2**20)), {"Content-Type": "application/xml"}
    if form == "file":
        noise = random.Random(1).randbytes(MAX_BODY + 2**20).hex().encode()
        body = gzip.compress(sitemap(noise), 1)
    elif form != "plain":
        parts = [body] if form == "encoded" else [body[:99], body[99:]]
        body, headers["Content-Encoding"] = b"".join(map(gzip.compress, parts)), "gzip"
    crawl(serve({"/map": (200, headers, body), "*": page()}).url + "/map")
    assert kept() == ["/a", "/b"]


@pytest.mark.parametrize("headers", [{}, {"Content-Encoding": "gzip"}])
def test_the_rest_of_an_endless_sitemap_is_ignored(serve, crawl, page, kept, monkeypatch, headers):
    monkeypatch.setattr("deepsift.net.bodies.MAX_LIST", MAX_BODY + 2**20)
    body = sitemap(b" " * (MAX_BODY + 2**21))
    body = gzip.compress(body) if headers else body
    crawl(serve({"/map": (200, headers, body), "*": page()}).url + "/map")
    assert kept() == ["/a"]


def test_a_page_cannot_pass_for_a_sitemap(serve, crawl, problems):
    crawl(serve({"/": b"http://elsewhere.test/\n" * 500_000}).url)
    assert problems() == {"/": "the body is larger than 10 MB"}


def test_a_page_that_a_stop_cuts_short_is_charged_once(serve, crawl, page, kept):
    stop, over = Event(), Event()

    def slow(hit):
        stop.set()
        over.wait(30)
        return page()

    first = crawl(serve({"/": slow}).url, stop=stop, budget=1)
    over.set()
    assert (first.state, first.queued) == ("interrupted", 1)
    assert (crawl().spent, kept()) == (1, ["/"])
