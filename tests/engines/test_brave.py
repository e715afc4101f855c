import pytest

KEY = "BSA-hunter22/x"


@pytest.fixture
def brave(serve, engines, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", KEY)

    def start(reply):
        site = serve({"/search": reply})
        return site, engines(f"brave={site.url}/search")

    return start


def found(url="http://a.example/", more=True, title="A"):
    rows = [{"url": url, "title": title, "description": "<strong>x</strong> &amp; y"}]
    return {"type": "search", "query": {"more_results_available": more}, "web": {"results": rows}}


def test_paging_counts_pages_and_stops_at_ten(brave, as_json, asked):
    site, session = brave(lambda hit: as_json(found(f"http://a.example/{asked(hit)['offset']}")))
    pages = [session.search(page=page) for page in range(1, 12)]
    assert [page.more for page in pages] == [True] * 9 + [False] * 2
    assert [asked(hit)["offset"] for hit in site.hits] == list("0123456789")
    assert asked(site.hits[0])["spellcheck"] == "false"
    assert site.hits[0].headers["X-Subscription-Token"] == KEY
    assert pages[0].hits[0].snippet == "x & y"


def test_the_end_is_believed(brave, as_json):
    assert not brave(as_json(found(more=False)))[1].search().more


def test_no_web_section_is_nothing_found(brave, as_json):
    results = brave(as_json({"type": "search"}))[1].search()
    assert results.answered and not results.hits


def test_suggestions_are_free(brave):
    site, session = brave("")
    assert (session.suggest(), session.charged, site.hits) == ((), 0, [])


@pytest.mark.parametrize(
    ("status", "code", "cure", "lasting"),
    [
        (422, "SUBSCRIPTION_TOKEN_INVALID", "BRAVE_API_KEY", True),
        (401, None, "BRAVE_API_KEY", True),
        (429, "QUOTA_LIMITED", "quota", True),
        (402, None, "quota", True),
        (429, "RATE_LIMITED", "--delay", False),
        (422, "VALIDATION", "parameters", False),
    ],
)
def test_failures_hide_an_echoed_key(brave, as_json, status, code, cure, lasting):
    _, session = brave(as_json({"error": {"code": code, "detail": f"{KEY} " * 99}}, status))
    assert not session.search().answered
    assert cure in session.failure
    assert "BSA" not in session.failure
    assert session.meta.usable is not lasting


def test_results_hide_an_echoed_key(brave, as_json):
    reply = found(title=f"Key {KEY}")
    reply["query"]["altered"] = KEY
    reply["web"]["results"].append({"url": "http://b.example/?k=BSA-hunter22%2Fx"})
    results = brave(as_json(reply))[1].search()
    assert len(results.hits) == 1
    assert "hunter22" not in repr(results)


def rates(limit, remaining):
    return {
        "X-RateLimit-Limit": limit,
        "X-RateLimit-Remaining": remaining,
        "X-RateLimit-Reset": "1, 900000",
    }


def test_the_second_is_waited_out_and_an_uncapped_month_is_not(brave, as_json):
    site, session = brave(as_json(found(), headers=rates("1, 0", "0, 0")))
    assert session.search("a").answered and session.search("b").answered
    assert site.hits[1].at - site.hits[0].at >= 0.99


def test_a_spent_month_retires_the_engine(brave, as_json):
    site, session = brave(as_json(found(), headers=rates("1, 2000", "1, 0")))
    assert session.search("a").hits
    assert not session.search("b").answered
    assert (len(site.hits), session.meta.usable) == (1, False)
    assert "quota" in session.failure
