import asyncio
import threading
from itertools import pairwise

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from deepsift.engines.meta import MetaSearch


@pytest.fixture
def found(as_json):
    return lambda *urls: as_json({"results": [{"url": f"http://{url}"} for url in urls]})


def test_engines_are_asked_together_and_fused(serve, engines, found):
    together = threading.Barrier(2, timeout=5)

    def after_the_other(reply):
        return lambda hit: (together.wait(), reply)[1]

    one = serve({"*": after_the_other(found("a.example", "b.example#x", "A.example:80/"))})
    two = serve({"*": after_the_other(found("c.example", "b.example/?utm_source=x"))})
    hits = engines(f"searxng={one.url}", f"searxng={two.url}").search().hits
    assert [(hit.url, hit.score) for hit in hits] == [
        ("http://b.example/", 2 / 62),
        ("http://a.example/", 1 / 61),
        ("http://c.example/", 1 / 61),
    ]


def test_ranks_continue_over_pages_and_runs(serve, engines, found, asked):
    pages = {"1": found("a.example", "b.example"), "2": found("b.example", "c.example")}
    site = serve({"*": lambda hit: pages[asked(hit)["pageno"]]})
    session = engines(f"searxng={site.url}")
    session.search()
    assert [hit.score for hit in session.search(page=2).hits] == [1 / 63]
    assert engines(f"searxng={site.url}").search(page=2).hits[0].score == 1 / 71


def test_one_failure_does_not_spoil_the_rest(serve, engines, found, asked):
    site = serve({"*": lambda hit: found("a.example") if asked(hit)["x"] == "1" else (403, {}, "")})
    session = engines(f"searxng={site.url}?x=1", f"searxng={site.url}?x=2")
    assert session.search("a").hits and session.search("b").hits
    assert list(session.meta.failures) == [f"searxng={site.url}/ #2"]
    assert (len(site.hits), session.meta.usable) == (3, True)


def test_three_transient_failures_in_a_row_retire(serve, engines, found):
    site = serve({"*": lambda hit: found() if "q=good" in hit.path else (503, {}, "")})
    session = engines(f"searxng={site.url}")
    for query in ("a", "b", "good", "c", "d"):
        session.search(query)
    assert session.meta.usable
    session.search("e")
    assert not session.meta.usable
    assert not session.search("good again").answered
    assert session.charged == len(site.hits) == 11


def test_failing_suggestions_are_no_failure_of_the_engine(serve, engines, found, caplog):
    site = serve({"/search": found("a.example"), "/autocompleter": (500, {}, "")})
    session = engines(f"searxng={site.url}")
    assert not any(session.suggest() for _ in range(5))
    assert len(site.hits) == 6
    assert session.search().hits and not session.meta.failures
    [warning] = caplog.messages
    assert "without suggestions" in warning and "HTTP 500" in warning


def test_a_dropped_connection(serve, engines):
    site = serve({"*": lambda hit: 1 / 0})
    session = engines(f"searxng={site.url}")
    assert not session.search().answered
    assert "Check that it is running" in session.failure
    assert session.charged == len(site.hits) == 2


def test_the_budget_is_exact_and_requests_are_paced(serve, engines, found):
    site = serve({"*": found("a.example")})
    session = engines(f"searxng={site.url}", budget=3, delay=0.05)

    async def burst():
        return await asyncio.gather(*(session.meta.search(f"q{n}") for n in range(6)))

    assert sum(results.answered for results in session.run(burst())) == len(site.hits) == 3
    assert all(later.at - earlier.at >= 0.049 for earlier, later in pairwise(site.hits))
    assert (session.meta.spent, session.meta.usable, session.meta.failures) == (True, False, {})


def test_a_retry_needs_budget_too(serve, engines):
    site = serve({"*": (503, {}, "")})
    session = engines(f"searxng={site.url}", budget=1)
    session.search()
    assert (len(site.hits), session.meta.spent) == (1, True)
    assert "503" in session.failure


def test_retry_after_is_obeyed(serve, engines, found):
    replies = [found("a.example"), (429, {"Retry-After": "1"}, "")]
    site = serve({"*": lambda hit: replies.pop()})
    session = engines(f"searxng={site.url}")
    assert session.search().hits and not session.meta.failures
    assert site.hits[1].at - site.hits[0].at >= 0.99


def test_a_long_retry_after_is_neither_awaited_nor_broken(serve, engines):
    site = serve({"*": (429, {"Retry-After": "3600"}, "")})
    session = engines(f"searxng={site.url}")
    session.search("a")
    session.search("b")
    assert (len(site.hits), session.meta.usable) == (1, False)


def test_a_query_of_operators_costs_nothing(serve, engines):
    session = engines(f"searxng={serve({}).url}")
    assert (session.search("!! :").hits, session.suggest("<"), session.charged) == ((), (), 0)


def test_suggestions_are_merged_in_turns(serve, engines, as_json):
    one = serve({"*": as_json(["watch", ["a", "b", "Watch"]])})
    two = serve({"*": as_json(["watch", ["c", "A", 7, "d\x1b\ud800"]])})
    assert engines(f"searxng={one.url}", f"searxng={two.url}").suggest() == ("a", "c", "b", "d")


@pytest.mark.parametrize(
    "body", ["", "[" * 10**5, "9" * 10**4, b"\xff\xfe\x00", '{"results": ['], ids=len
)
@pytest.mark.parametrize("charset", ["utf-8", "nonsense", "hex", "idna"])
def test_broken_json_is_a_failure(serve, engines, body, charset):
    site = serve({"*": (200, {"Content-Type": f"application/json; charset={charset}"}, body)})
    session = engines(f"searxng={site.url}")
    assert not session.search().answered
    assert "JSON" in session.failure


KEYS = st.sampled_from(
    [
        "results",
        "url",
        "title",
        "content",
        "engines",
        "suggestions",
        "unresponsive_engines",
        "error",
        "code",
        "web",
        "query",
        "search",
        "continue",
        "sroffset",
        "general",
        "articlepath",
        "text",
        "keywordIdeaMetrics",
        "nextPageToken",
    ]
)
LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
SHAPES = st.recursive(
    LEAVES | st.sampled_from(["http://a.example/", "\ud800"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)
ROWS = st.lists(SHAPES, max_size=3).map(
    lambda rows: {"results": rows, "web": {"results": rows}, "query": {"search": rows}}
)


def test_no_shape_of_json_crashes(serve, as_json, monkeypatch):
    site = serve({})
    monkeypatch.setenv("BRAVE_API_KEY", "hunter22")
    for name in ("ENDPOINT", "TOKEN_URL"):
        monkeypatch.setenv(f"GOOGLE_ADS_{name}", site.url)
    for name in ("CUSTOMER_ID", "DEVELOPER_TOKEN", "ACCESS_TOKEN"):
        monkeypatch.setenv(f"GOOGLE_ADS_{name}", "1234567")
    specs = [f"{kind}={site.url}" for kind in ("searxng", "brave", "mediawiki", "opensearch")]

    async def ask():
        async with MetaSearch(specs, timeout=10, delay=0, proxy=None, charge=lambda: True) as meta:
            results = await meta.search("a")
            words = [*results.related, *await meta.suggest("a"), *dict(await meta.ideas("a"))]
            assert all(word.encode() for word in words)
            assert all(hit.url.startswith("http") for hit in results.hits)
            assert f"opensearch={site.url}/" in meta.failures

    @settings(max_examples=60, suppress_health_check=[HealthCheck.too_slow])
    @given(SHAPES | ROWS, st.sampled_from([200, 200, 422]))
    def check(shape, status):
        site.routes["*"] = as_json(shape, status)
        asyncio.run(ask())

    check()
