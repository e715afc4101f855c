import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import FetchError, RefusedAddressError
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.robots import MAX_SIZE, fetch_robots, parse_robots

SITE = "http://shop.test"
ALL = b"User-agent: *\n"
SHUT = ALL + b"Disallow: /shut\n"
CASES = {  # the file, a path that it shuts and one that it leaves open
    "bom": (b"\xef\xbb\xbf" + SHUT, "/shut", "/Shut"),
    "utf-16": (SHUT.decode().encode("utf-16"), "/shut", "/"),
    "bad-bytes": (b"\xff\x00\x85\n" + SHUT, "/shut", "/"),
    "bare-cr": (SHUT.replace(b"\n", b" # note\r"), "/shut", "/"),
    "misspelt": (b"User agent *\nDissalow /shut", "/shut", "/"),
    "own-group": (SHUT + b"user-agent: DEEPSIFT/2.0\ndisallow: /a", "/a", "/shut"),
    "star-ignored": (ALL + b"Disallow: /\nUser-agent: deepsift\nDisallow: /a", "/a", "/b"),
    "part-of-name": (
        SHUT + b"User-agent: Deep\nUser-agent: deepsift-x\nDisallow: /a",
        "/shut",
        "/a",
    ),
    "merged": (
        SHUT + b"User-agent: x\nDisallow: /\n" + ALL + b"Allow: /shut/a",
        "/shut",
        "/shut/a",
    ),
    "unknown-line": (ALL + b"Note: hi\nUser-agent: x\nDisallow: /shut", "/shut", "/"),
    "tie": (SHUT + b"Disallow: /a\nAllow: /a\nAllow: /sh", "/shut", "/a"),
    "wildcards": (ALL + b"Disallow: /*.php$", "/a/b.php", "/b.php?x"),
    "query": (ALL + b"Disallow: /*?", "/a?", "/a"),
    "index": (ALL + b"Disallow: /\nAllow: /index.html", "/", "/index.html"),
    "itself": (ALL + b"Disallow: /", "/", "/robots.txt"),
    "unreserved": (ALL + b"Disallow: /%7ea/b", "/~%61/b", "/~a%2Fb"),
    "utf-8": (ALL + "Disallow: /茶".encode(), "/%e8%8c%b6", "/%E8%8C%B7"),
    "gbk": (ALL + "Disallow: /茶".encode("gbk"), "/%B2%E8", "/%D0%C2"),
    "gbk-escaped": (ALL + b"Disallow: /%b2%e8", "/%B2%E8", "/%D0%C2"),
    "large": (b"#" * (MAX_SIZE - 41) + b"\n" + SHUT + b"Disallow: /cut-here", "/shut", "/"),
}


@pytest.mark.parametrize("name", CASES)
def test_rules(name):
    body, shut, left_open = CASES[name]
    robots = parse_robots(body, SITE + "/robots.txt")
    assert (robots.allows(SITE + shut), robots.allows(SITE + left_open)) == (False, True)


@pytest.mark.parametrize(
    ("value", "delay"), [(b"2.5", 2.5), (b"soon", 0), (b"-1", 0), (b"nan", 0), (b"inf", 0)]
)
def test_delay(value, delay):
    assert parse_robots(ALL + b"Crawl-delay: " + value, SITE).delay == delay


def test_sitemaps():
    body = "Sitemap: /茶.xml\nSITEMAP:HTTP://Shop.test/a\nSitemap: /a\nSitemap: ftp://x/\nSitemap:"
    assert parse_robots(body.encode(), SITE).sitemaps == (SITE + "/%E8%8C%B6.xml", SITE + "/a")


@given(st.sampled_from([b"", b"Allow: ", b"Sitemap: ", b"Crawl-delay: "]), st.binary())
def test_noise_does_not_undo_rules(start, noise):
    assert not parse_robots(SHUT + start + noise, SITE).allows(SITE + "/shut")


def fetch(site, allow=("127.0.0.1",), may_visit=lambda url: True):
    async def run():
        async with Client(Guard(allow), timeout=10) as client:
            return await fetch_robots(client, site.url, may_visit)

    return asyncio.run(run())


@pytest.mark.parametrize("status", [302, 401, 403, 404])
def test_missing_or_looping_allows_all(serve, status):
    site = serve({"*": (status, {"Location": "/again"}, SHUT)})
    assert fetch(site).allows(site.url + "/shut")


@pytest.mark.parametrize("status", [429, 500, 503])
def test_outage_allows_nothing(serve, status):
    with pytest.raises(FetchError, match=f"robots.txt: HTTP {status}") as caught:
        fetch(serve({"*": (status, {}, "")}))
    assert caught.value.transient


def test_failures(serve):
    site = serve({"*": (200, {"Content-Encoding": "br"}, "x")})
    with pytest.raises(FetchError, match=r"^robots\.txt: "):
        fetch(site)
    with pytest.raises(RefusedAddressError):
        fetch(site, allow=())


def test_redirect_to_another_host(serve):
    away = serve({"*": SHUT})
    site = serve({"*": (301, {"Location": away.url}, "")})
    assert fetch(site, may_visit=lambda url: False).allows(site.url + "/shut")
    assert not away.hits
    assert not fetch(site).allows(site.url + "/shut")
