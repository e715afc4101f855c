import pytest


@pytest.mark.parametrize("path", ["/w/api.php", "/w", "/w/index.php/Main", "/wiki/Main_Page"])
def test_search_and_paging(serve, engines, as_json, asked, path):
    first = {
        "continue": {"sroffset": 7},
        "query": {
            "general": {"articlepath": "/wiki/$1"},
            "searchinfo": {"suggestion": "watches"},
            "search": [{"title": "Q&A 表?", "snippet": '<span class="m">watch</span> fraud'}],
        },
    }
    last = {"query": {"search": [{"title": "B"}, {"pageid": 3}]}}
    pages = {"0": first, "7": last}
    site = serve({"/w/api.php": lambda hit: as_json(pages[asked(hit)["sroffset"]])})
    session = engines(f"mediawiki={site.url}{path}")
    one, two = session.search(), session.search(page=2)
    assert asked(site.hits[0])["srwhat"] == "text"
    assert [hit.url for hit in one.hits + two.hits] == [
        f"{site.url}/wiki/Q%26A_%E8%A1%A8%3F",
        f"{site.url}/w/index.php?title=B",
    ]
    assert (one.hits[0].snippet, one.related) == ("watch fraud", ("watches",))
    assert (one.more, two.more) == (True, False)


def test_nothing_found(serve, engines, as_json):
    site = serve({"/api.php": as_json({"query": {"search": []}})})
    results = engines(f"mediawiki={site.url}").search()
    assert results.answered and not results.hits


@pytest.mark.parametrize(("code", "lasting"), [("search-text-disabled", True), ("maxlag", False)])
def test_an_error_object_on_a_200(serve, engines, as_json, code, lasting):
    site = serve({"/api.php": as_json({"error": {"code": code, "info": "No."}})})
    session = engines(f"mediawiki={site.url}")
    assert not session.search().answered
    assert code in session.failure
    assert session.meta.usable is not lasting


def test_suggestions(serve, engines, as_json, asked):
    site = serve({"/api.php": as_json(["watch", ["Watch", "Watch fraud"], [], []])})
    assert engines(f"mediawiki={site.url}").suggest() == ("Watch fraud",)
    assert asked(site.hits[0])["action"] == "opensearch"


def test_a_later_run_goes_on_where_the_last_stopped(serve, engines, as_json, asked):
    site = serve({"/api.php": as_json({"query": {"search": []}})})
    engines(f"mediawiki={site.url}").search(page=3)
    assert int(asked(site.hits[0])["sroffset"]) == 2 * int(asked(site.hits[0])["srlimit"])
