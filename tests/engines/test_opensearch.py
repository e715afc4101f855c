import pytest

SPACE = "http://a9.com/-/spec/opensearch/1.1/"
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><entry><title>A</title>
<link href="/a"/><summary>text</summary></entry></feed>"""


def description(inside):
    return f'<OpenSearchDescription xmlns="{SPACE}">{inside}</OpenSearchDescription>'


def url(template, attributes="", inside="", kind="rss+xml"):
    return f'<Url type="application/{kind}" template="{template}" {attributes}>{inside}</Url>'


def rss(numbers, total):
    rows = "".join(f"<item><link>http://a.example/{n}</link></item>" for n in numbers)
    counter = f'<os:totalResults xmlns:os="{SPACE}">{total}</os:totalResults>'
    return f'<rss version="2.0"><channel>{counter}{rows}</channel></rss>'


def test_paging_by_index(serve, engines, asked):
    def results(hit):
        start = int(asked(hit)["i"])
        return rss(range(start, min(start + 3, 5)), 5)

    template = "/s?q={searchTerms}&amp;i={startIndex?}&amp;g={geo:box?}"
    urls = url("/no", 'rel="unknown"') + url(template, 'indexOffset="0"')
    site = serve({"/d": description(urls), "/s": results})
    session = engines(f"opensearch={site.url}/d")
    pages = [session.search("a&b c", page) for page in (1, 2, 3)]
    assert [(len(page.hits), page.more) for page in pages] == [(3, True), (2, False), (0, False)]
    assert session.suggest() == ()
    assert site.paths == ["/d", "/s?q=a%26b%20c&i=0&g=", "/s?q=a%26b%20c&i=3&g="]
    assert session.charged == 3


def test_a_bare_template_and_atom(serve, engines):
    site = serve({"*": ATOM})
    results = engines(f"opensearch={site.url}/{{searchTerms}}?p={{startPage}}").search("a/b")
    assert site.paths == ["/a%2Fb?p=1"]
    assert [(hit.url, hit.snippet) for hit in results.hits] == [(f"{site.url}/a", "text")]
    assert not results.more


def test_an_empty_feed_is_nothing_found(serve, engines):
    site = serve({"/s": rss([], 0)})
    results = engines(f"opensearch={site.url}/s?q={{searchTerms}}").search()
    assert results.answered and not results.hits


def test_gbk_throughout_and_post(serve, engines):
    document = '<?xml version="1.0" encoding="GB2312"?>' + description(
        "<ShortName>搜索</ShortName><InputEncoding>KOI8-R</InputEncoding>"
        "<InputEncoding>GB2312</InputEncoding>"
        + url("/s", 'method="post"', '<Param name="q" value="{searchTerms}"/>')
        + url("/c?q={searchTerms}", kind="x-suggestions+json")
    )
    gbk = {"Content-Type": "text/javascript; charset=gbk"}
    terms = (200, gbk, '["高仿", ["高仿表"]]'.encode("gbk"))
    site = serve({"/d": document.encode("gbk"), "/s": ATOM, "/c": terms})
    session = engines(f"opensearch={site.url}/d")
    assert session.search("高仿").hits
    assert session.suggest("高仿") == ("高仿表",)
    assert (site.hits[1].method, site.hits[1].body) == ("POST", b"q=%B8%DF%B7%C2")
    assert site.paths[2] == "/c?q=%B8%DF%B7%C2"


@pytest.mark.parametrize(
    ("document", "cure"),
    [
        ("<html><p>Welcome", "HTML page"),
        (description('<Url type="text/html" template="/s?q={searchTerms}"/>'), "no RSS or Atom"),
        (description(url("/s?q={searchTerms}&amp;k={my:key}")), "{my:key}"),
        (description(url("mailto:{searchTerms}")), "not an HTTP URL"),
        (description(url("/html?q={searchTerms}")), "RSS or Atom feed"),
        ('<!DOCTYPE d [<!ENTITY e "x">]>' + description("&e;"), "OpenSearch description"),
    ],
)
def test_unusable_descriptions(serve, engines, document, cure):
    site = serve({"/d": document, "/html": "<html><p>Results"})
    session = engines(f"opensearch={site.url}/d")
    assert not session.search().answered
    assert cure in session.failure
    assert not session.meta.usable


def test_a_description_cannot_lend_its_trust(serve, engines):
    other = serve({"*": ATOM})
    site = serve({"/d": description(url(other.url + "/s?q={searchTerms}"))})
    session = engines(f"opensearch={site.url}/d")
    assert not session.search().answered
    assert other.hits == []
    assert "opensearch=TEMPLATE" in session.failure


@pytest.mark.parametrize("place", ["i={startIndex}", "p={startPage}"])
def test_a_later_run_goes_on_at_the_servers_own_page_size(serve, engines, asked, place):
    def results(hit):
        start = int(asked(hit).get("i") or 3 * int(asked(hit)["p"]) - 2)
        return rss(range(start, min(start + 3, 11)), 10)

    site = serve({"/s": results})
    session = engines(f"opensearch={site.url}/s?q={{searchTerms}}&{place}")
    for query in "ab":
        third = session.search(query, 3)
        assert ([hit.url[-1] for hit in third.hits], third.more) == (["7", "8", "9"], True)
    assert len(site.hits) == 3  # the size is learned once


def test_an_offset_that_is_no_number_is_the_default(serve, engines):
    offered = url("/s?q={searchTerms}&amp;p={startPage}", 'pageOffset=""')
    site = serve({"/d": description(offered), "/s": ATOM})
    engines(f"opensearch={site.url}/d").search()
    assert site.paths[1] == "/s?q=watch&p=1"


def test_another_servers_limit_on_suggestions_does_not_stop_searches(serve, engines):
    other = serve({"/c": (429, {"Retry-After": "3600"}, ""), "/s": ATOM})
    suggestions = url(other.url + "/c?q={searchTerms}", kind="x-suggestions+json")
    site = serve({"/d": description(url("/s?q={searchTerms}") + suggestions), "/s": ATOM})
    # Naming the other server as an engine is what lets it be on loopback.
    session = engines(f"opensearch={site.url}/d", f"opensearch={other.url}/s?q={{searchTerms}}")
    assert session.suggest() == () and other.paths == ["/c?q=watch"]
    assert len(session.search().hits) == 2 and not session.meta.failures
