import pytest

ROW = {"url": "http://a.example/", "title": "A", "content": "text", "engines": ["bing"]}


@pytest.mark.parametrize("path", ["/sx", "/sx/", "/sx/search", "/sx/search/"])
def test_request(serve, engines, as_json, asked, path):
    reply = {"results": [ROW, {"url": None}], "suggestions": ["b"], "corrections": ["c"]}
    site = serve({"/sx/search": as_json(reply)})
    results = engines(f"searxng={site.url}{path}?language=zh&format=csv&q=old").search("高仿 !!g")
    assert asked(site.hits[0]) == {"language": "zh", "q": "高仿 g", "format": "json", "pageno": "1"}
    assert "text/html" in site.hits[0].headers["Accept"]
    assert [(hit.url, hit.title, hit.snippet) for hit in results.hits] == [
        (ROW["url"], "A", "text")
    ]
    assert results.related == ("b", "c")


@pytest.mark.parametrize(
    ("reply", "cure", "lasting"),
    [
        ((403, {}, "<html>Forbidden"), "search.formats", True),
        ((429, {}, "Too Many Requests"), "pass_ip", False),
        ((200, {}, "<html>Log in"), "HTML page", True),
        ((302, {"Location": "/elsewhere"}, ""), "/elsewhere", True),
        ((404, {}, ""), "Check the URL", True),
        ((400, {}, '{"error": "bad language"}'), "bad language", False),
        ((500, {}, '{"error": "search error"}'), "its log", False),
        ('{"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}', "bing: CAPTCHA", False),
    ],
)
def test_failures_are_not_empty_results(serve, engines, reply, cure, lasting):
    site = serve({"/search": reply})
    session = engines(f"searxng={site.url}")
    assert not session.search().answered
    assert cure in session.meta.failures[f"searxng={site.url}/"]
    assert session.meta.usable is not lasting
    assert all(path.startswith("/search?") for path in site.paths)


def test_nothing_found_while_a_proven_upstream_is_up(serve, engines, as_json):
    site = serve({"/search": as_json({"results": [ROW]})})
    session = engines(f"searxng={site.url}")
    session.search()
    site.routes["/search"] = as_json(
        {"results": [], "unresponsive_engines": [["qwant", "timeout"]]}
    )
    assert session.search("rare").answered
    site.routes["/search"] = as_json({"results": [], "unresponsive_engines": [["bing", "timeout"]]})
    assert not session.search("rarer").answered


def test_a_page_with_nothing_new_is_the_last(serve, engines, as_json):
    site = serve({"/search": as_json({"results": [ROW]})})
    session = engines(f"searxng={site.url}")
    assert [session.search(page=page).more for page in (1, 2, 3)] == [True, False, False]
    assert len(site.hits) == 2


@pytest.mark.parametrize("reply", [["watch", ["a", "b"], [], [], {}], ["a", "b"]])
def test_suggestions(serve, engines, as_json, reply):
    site = serve({"/autocompleter": as_json(reply)})
    assert engines(f"searxng={site.url}/search").suggest() == ("a", "b")


def test_missing_suggestions_are_asked_for_once(serve, engines):
    site = serve({})
    session = engines(f"searxng={site.url}")
    assert session.suggest() == session.suggest("other") == ()
    assert (len(site.hits), session.meta.failures, session.meta.usable) == (1, {}, True)
