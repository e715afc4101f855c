"""What a crawl does, and says, when its engines fail."""

from collections import Counter

import pytest

from deepsift import Workspace
from deepsift.crawl.sources import engines
from deepsift.errors import ProxyError

SUSPENDED = [["qwant", "Suspended: access denied"]]


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "PAUSES", (0.01, 0.01))
    with Workspace(tmp_path / "data") as workspace:
        yield lambda words, *sites, **options: workspace.crawl(
            "t",
            keywords=words,
            engines=[f"searxng={site.url}" for site in sites],
            **{"delay": 0, "allow_net": ["127.0.0.1"], **options},
        )


@pytest.fixture
def shop(serve):
    return serve({"/robots.txt": (404, {}, ""), "*": "<p>cheap tabs</p>"})


@pytest.fixture
def engine(serve, shop, as_json, asked):
    """`answer(query, how often it was asked)` is a status, or the path of the one result."""

    def start(answer, down=()):
        def search(hit):
            query = asked(hit)["q"]
            site.asked[query] += 1
            if isinstance(path := answer(query, site.asked[query]), int):
                return path, {}, ""
            rows = [{"url": shop.url + path, "engines": ["bing"]}] if path else []
            return as_json({"results": rows, "unresponsive_engines": down})

        site = serve({"/search": search})
        site.asked = Counter()
        return site

    return start


@pytest.mark.parametrize("lucky", ["aspirin", "eszopiclone"])
def test_a_suspended_upstream_does_not_cost_the_other_keywords(crawl, engine, shop, lucky):
    words = ["aspirin", "bupropion", "codeine", "diazepam", "eszopiclone"]
    site = engine(lambda query, _: "/a" if query == lucky else None, SUSPENDED)
    status = crawl(words, site)
    assert {*words} <= {*site.asked}
    assert (shop.paths[0], status.engine_failures, status.error) == ("/a", {}, None)


def test_upstreams_that_never_answer_are_a_failure(crawl, engine):
    assert "qwant" in crawl(["cheap tabs"], engine(lambda *_: None, SUSPENDED)).error


@pytest.mark.parametrize("has_company", [False, True])
def test_a_query_that_failed_is_asked_again(crawl, engine, shop, has_company):
    shaky, steady = engine(lambda _, n: 502 if n <= 2 else "/a"), engine(lambda *_: None)
    status = crawl(["cheap tabs"], shaky, *[steady][:has_company])
    assert "/a" in shop.paths
    assert steady.asked["cheap tabs"] == has_company
    assert status.engine_failures == {}


def test_a_query_that_always_fails_is_given_up_and_spares_the_other_engine(crawl, engine, shop):
    broken, steady = engine(lambda *_: 502), engine(lambda _, n: f"/{min(n, 2)}")
    status = crawl(["cheap tabs"], broken, steady, strategy="bfs")
    assert {"/1", "/2"} <= {*shop.paths}
    assert status.engine_failures
    assert status.error is None
    assert status.engine_spent < 40


def test_a_run_that_its_engine_left_with_nothing_says_so(crawl, engine, shop):
    gone = engine(lambda *_: 404)
    status = crawl(["cheap tabs"], gone)
    assert status.ending == "the search engines failed"
    assert "HTTP 404" in status.error
    assert crawl([], gone, seeds=[shop.url]).error is None


def test_finding_nothing_is_no_failure(crawl, engine, monkeypatch):
    monkeypatch.setenv("GOOGLE_ADS_CUSTOMER_ID", "123-456-7890")  # and none of the others
    status = crawl(["cheap tabs"], engine(lambda *_: None))
    assert (status.ending, status.error) == ("there is nothing left to fetch", None)


@pytest.mark.parametrize("by_variable", [False, True])
def test_a_proxy_that_refuses_stops_the_work(tmp_path, serve, monkeypatch, by_variable):
    """The engine has a public name, as local ones are reached directly. Only the proxy sees it."""
    proxy = serve({"*": (407, {}, "")})
    engines = ["searxng=http://search.example"]
    url = f"http://me:sesame@{proxy.host}"
    if by_variable:
        monkeypatch.setenv("http_proxy", url)
    with Workspace(tmp_path / "data") as workspace:
        options = {"engines": engines, "proxy": None if by_variable else url}
        with pytest.raises(ProxyError) as caught:
            workspace.crawl("t", keywords=["pills"], **options)
        with pytest.raises(ProxyError):
            workspace.check_engines("t", **options)
        assert workspace.status("t").engine_failures == {}
    assert proxy.paths[0].startswith("http://search.example/search?")
    assert "sesame" not in str(caught.value)


def test_a_watch_tells_of_a_failing_engine(tmp_path, engine, shop, caplog):
    usual = {"keywords": ["cheap tabs"], "delay": 0, "allow_net": ["127.0.0.1"]}
    engines, problems = [f"searxng={engine(lambda *_: 404).url}"], []
    with Workspace(tmp_path / "data") as workspace:
        workspace.configure("bare", engines=engines, **usual)
        workspace.configure("seeded", engines=engines, seeds=[shop.url], **usual)
        workspace.watch(on_problem=problems.append)
    assert [each.startswith("bare: ") and "HTTP 404" in each for each in problems] == [True]
    assert "seeded: searxng=" in caplog.text
