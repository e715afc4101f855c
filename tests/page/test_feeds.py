import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.page import feeds
from deepsift.page.feeds import Feed, FeedEntry, read_feed, strip_markup

SITE = "http://shop.example.com"
URL = f"{SITE}/maps/map.xml"


def urlset(*locs):
    urls = "".join(f"<url><loc>{loc}</loc></url>" for loc in locs)
    return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'.encode()


def rss(title):
    return f"<rss><channel><item><title>{title}</title><link>/a</link></item></channel></rss>"


def paths(body):
    return [entry.url.removeprefix(SITE) for entry in read_feed(body, URL).entries]


def test_sitemap_keeps_its_own_site_once():
    body = urlset(f" {SITE}/a#x\n", "/a", "http://other.test/", "https://example.com/b", "")
    assert read_feed(body, URL) == Feed(
        "sitemap", (FeedEntry(f"{SITE}/a"), FeedEntry("https://example.com/b"))
    )


def test_index_with_a_prefix():
    body = b"<s:sitemapindex><s:sitemap><s:loc>/1.xml</s:loc></s:sitemap></s:sitemapindex>"
    assert read_feed(body, URL) == Feed("index", (FeedEntry(f"{SITE}/1.xml"),))


def test_an_image_is_not_the_page():
    image = b"<image:image><image:loc>/a.png</image:loc></image:image>"
    assert paths(b"<urlset><url>%b<loc>/a</loc></url></urlset>" % image) == ["/a"]


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_sitemap(codec):
    assert paths(f"\r\n{SITE}/a \r\njunk\r\n{SITE}/茶\r\n".encode(codec)) == ["/a", "/%E8%8C%B6"]


def test_rss():
    body = """<rss><channel><title>Shop</title><link>/</link>
      <item><media:title>Photo</media:title><title>A&nbsp;&amp; B&#8217;s&#0;</title>
        <link>http://other.test/a?x=1&copy=2&#38;z</link>
        <description><![CDATA[<p>One &amp; <b>t</b>wo</p><p>three</p>]]></description></item>
      <item><guid>http://other.test/b</guid></item>
      <item><guid isPermaLink="false">http://other.test/c</guid></item></channel></rss>"""
    assert read_feed(body.encode(), URL).entries == (
        FeedEntry("http://other.test/a?x=1&copy=2&z", "A & B’s\ufffd", "One & two three"),
        FeedEntry("http://other.test/b"),
    )


def test_rss_1():
    body = f'<rdf:RDF><channel/><item rdf:about="{SITE}/a"><title>T</title></item></rdf:RDF>'
    assert read_feed(body.encode(), URL) == Feed("feed", (FeedEntry(f"{SITE}/a", "T"),))


def test_atom():
    body = b"""<feed xml:base="/blog/"><entry><link rel="edit" href="edit"/><link href="a"/>
      <source><title>Other</title></source><title type="html">&lt;i>T&lt;/i></title>
      <content type="xhtml"><div><p>One</p><p>two</p></div></content></entry></feed>"""
    assert read_feed(body, URL).entries == (FeedEntry(f"{SITE}/blog/a", "T", "One two"),)


@pytest.mark.parametrize(
    ("label", "codec", "title"),
    [
        ("GB2312", "gb18030", "高仿镕𠮷"),
        ("big5", "big5", "高仿手錶"),
        ("windows-1251", "cp1251", "Часы"),
        ("utf-16", "utf-16", "Часы"),
        ("utf-16", "utf-8", "Часы"),
        ("gbk", "utf-8-sig", "高仿"),
        ("hex", "utf-8", "高仿"),
        ("unheard-of", "utf-8", "高仿"),
    ],
)
def test_encodings(label, codec, title):
    body = f'\n<?xml version="1.0" encoding="{label}"?><!-- hi -->{rss(title)}'.encode(codec)
    assert read_feed(body, URL).entries[0].title == title


def test_gzip_once_and_twice():
    once = gzip.compress(urlset("/a"))
    assert paths(once) == paths(gzip.compress(once)) == paths(once[:-8]) == ["/a"]


def test_limits(monkeypatch):
    body = urlset(*(f"/{n}" for n in range(9)))
    monkeypatch.setattr(feeds, "MAX_ENTRIES", 3)
    assert paths(body) == ["/0", "/1", "/2"]
    monkeypatch.setattr(feeds, "MAX_SIZE", body.index(b"/2"))
    assert paths(body) == paths(gzip.compress(body)) == ["/0", "/1"]


def test_entries_before_a_syntax_error_are_kept():
    assert paths(urlset("/a", "/b", "<", "/c")) == ["/a", "/b"]


def test_entities_are_not_expanded():
    body = '<!DOCTYPE rss [<!ENTITY own "expanded">]>' + rss("&own;")
    assert read_feed(body.encode(), URL).entries[0].title == "&own;"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "<!DOCTYPE html><html><rss>",
        '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"/>',
        "<feed-list></feed-list>",
        f"{SITE}/a\nis a fine shop.\nDo visit.",
        "http://other.test/a",
        "<!---->" * 2000,
    ],
    ids=range(7),
)
def test_anything_else_is_none(text):
    assert read_feed(text.encode(), URL) is None


@given(st.integers(0, 90), st.binary(max_size=9) | st.text().map(str.encode))
def test_damage_never_raises(at, noise):
    body = rss("title").encode()
    feed = read_feed(body[:at] + noise + body[at:], URL)
    assert feed is None or all(entry.url.startswith("http") for entry in feed.entries)


def test_strip_markup():
    html = "<b>高</b>仿<br>1 < 2 &amp;<script>x()</script><!-- no -->\n more"
    assert strip_markup(html) == "高仿 1 < 2 & more"
