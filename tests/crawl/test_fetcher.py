"""Politeness, as the sites see it."""

from itertools import pairwise

import pytest


def gaps(site):
    return [b.at - a.at for a, b in pairwise(site.hits)]


def test_robots_rules_hold_for_links_and_redirects(serve, crawl, page, problems):
    site = serve(
        {
            "/robots.txt": "User-agent: *\nDisallow: /private",
            "/": page("/private/a", "/door"),
            "/door": (302, {"Location": "/private/b"}, ""),
        }
    )
    assert crawl(site.url).spent == 2
    assert site.paths == ["/", "/door"]
    assert problems() == dict.fromkeys(["/private/a", "/private/b"], "robots.txt forbids it")


def test_nothing_is_fetched_until_robots_txt_works(serve, crawl, page, problems, kept):
    site = serve({"/robots.txt": (503, {}, ""), "/": page()})
    assert crawl(site.url).spent == 0
    assert [hit.path for hit in site.hits] == ["/robots.txt"] * 3
    assert problems() == {"/": "robots.txt: HTTP 503"}
    del site.routes["/robots.txt"]
    crawl()
    assert (kept(), problems()) == (["/"], {})


@pytest.mark.parametrize(("delay", "asked"), [(0.1, 0), (0, 0.1), (0.1, 0.01)])
def test_the_longer_delay_is_kept_even_across_runs(serve, crawl, page, delay, asked):
    site = serve({"/robots.txt": f"User-agent: *\nCrawl-delay: {asked}", "*": page(*"abcd")})
    crawl(site.url, delay=delay, budget=3)
    crawl(delay=delay)
    assert len(site.paths) == 5
    assert min(gaps(site)) >= 0.095


def test_retry_after_holds_the_whole_host(serve, crawl, page, kept):
    replies = iter([(429, {"Retry-After": "1"}, ""), page()])
    site = serve({"/": page("a", "b"), "/a": lambda hit: next(replies), "/b": page()})
    crawl(site.url, delay=0.01)
    assert site.paths[:2] == ["/", "/a"]
    assert gaps(site)[2] >= 0.99
    assert kept() == ["/", "/a", "/b"]


def test_a_long_retry_after_ends_the_run_and_binds_the_next(serve, crawl, page):
    site = serve({"/": page(*"abcdefgh"), "/a": (429, {"Retry-After": "3600"}, "")})
    status = crawl(site.url, delay=0.01)
    assert "wait 60 minutes" in status.ending
    assert (status.spent, status.queued) == (2, 8)
    assert crawl().spent == 0
    assert site.paths == ["/", "/a"]


def test_a_huge_crawl_delay_ends_the_run_after_one_page(serve, crawl, page):
    site = serve({"/robots.txt": "User-agent: *\nCrawl-delay: 3600", "*": page()})
    status = crawl(site.url + "/a", site.url + "/b")
    assert "wait 60 minutes" in status.ending
    assert (status.spent, status.kept, len(site.paths)) == (1, 1, 1)
    assert crawl().spent == 0


def test_sitemaps_named_in_robots_txt_and_feeds_give_pages(serve, crawl, page, kept):
    xml = {"Content-Type": "application/xml"}
    site = serve({"/": '<link rel=alternate type="application/rss+xml" href=/rss>Hi', "*": page()})
    index = f"<sitemapindex><sitemap><loc>{site.url}/map.xml</loc></sitemap></sitemapindex>"
    site.routes |= {
        "/robots.txt": f"Sitemap: {site.url}/index.xml",
        "/index.xml": (200, xml, index),
        "/map.xml": (200, xml, f"<urlset><url><loc>{site.url}/mapped</loc></url></urlset>"),
        "/rss": (
            200,
            xml,
            f"<rss><channel><item><link>{site.url}/fed</link></item></channel></rss>",
        ),
    }
    assert crawl(site.url).spent == 6
    assert kept() == ["/", "/fed", "/mapped"]
