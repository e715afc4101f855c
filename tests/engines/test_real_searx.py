"""Through a search server that this project did not write. One test, as it is slow to start."""


def test_searching_through_searx(searx, engines):
    session = engines(f"searxng={searx.url}")
    pages = [session.search("replica watch", page) for page in (1, 2, 3)]
    assert session.meta.failures == {}
    assert [(len(page.hits), page.more) for page in pages] == [(5, True), (2, True), (0, False)]
    assert [hit.url for page in pages for hit in page.hits] == [
        f"{searx.site.url}/watches/{number}" for number in range(1, 8)
    ]
    assert pages[0].related == ("mirror quality",)
    assert [hit.title for hit in session.search("高仿").hits] == ["高仿手表批发"]
    assert [hit.title for hit in session.search("реплики").hits] == ["Реплики часов"]

    nothing = session.search("submarine")
    assert nothing.answered and not nothing.hits
    assert session.suggest("replica") == ()

    session.search("!lo :de <3 ?lo tomatoes")
    assert "q=lo+de+3+lo+tomatoes" in searx.index.hits[-1].path
    assert session.meta.failures == {}

    feed = engines(f"opensearch={searx.url}/search?format=rss&q={{searchTerms}}")
    assert [hit.url for hit in feed.search("高仿").hits] == [f"{searx.site.url}/zh"]

    searx.index.routes["/find"] = (500, {}, "")
    assert not session.search("watch").answered
    assert "upstream engines are down" in session.failure
