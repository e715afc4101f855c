import json

import pytest

from deepsift.forms.filling import fill
from deepsift.page.declared import declared_searches, description_links, read_description
from deepsift.page.tree import read_dom

SITE = "http://shop.example"


def linked(target, wrap="{}"):
    action = {"@type": "SearchAction", "target": target}
    data = json.dumps({"@graph": [{"@type": "WebSite", "potentialAction": [action]}]})
    markup = f'<script type="application/ld+json">{wrap.format(data)}</script>'
    return declared_searches(read_dom(markup, SITE + "/"))


@pytest.mark.parametrize(
    "target, action, sent",
    [
        (SITE + "/?s={search_term_string}", "/", "/?s=a%20%26b"),
        ({"@type": "EntryPoint", "urlTemplate": "/find/{q}/"}, "/find/", "/find/a%20%26b/"),
        (["android-app://x/{q}", "/s?a=1&amp;q=%7Bq%7D"], "/s", "/s?a=1&q=a%20%26b"),
        ("/s{?q}", "/s", "/s?q=a%20%26b"),
    ],
)
def test_search_actions(target, action, sent):
    [form] = linked(target)
    assert (form.action, fill(form, "a &b").url) == (SITE + action, SITE + sent)
    assert linked(target, "//<![CDATA[\n{};//]]>") == (form,)


@pytest.mark.parametrize(
    "target",
    [
        *(None, 7, "/s", "/s?q={q}&in={city}", "http://{q}.example/", "/#{q}", "javascript:{q}"),
        {"urlTemplate": "/s?q={q}", "httpMethod": "POST"},
    ],
)
def test_targets_that_cannot_be_used(target):
    assert linked(target) == ()


def test_json_that_is_too_deep():
    assert linked("/s?q={q}", '{{"a":' * 5000 + "{}") == ()


def test_microdata_and_description_links():
    dom = read_dom(
        '<link rel="Search" type="application/opensearchdescription+xml" href="/os.xml">'
        '<link rel="search" href="/find">'
        '<form itemscope itemtype="https://schema.org/SearchAction">'
        '<meta itemprop="target" content="/s?q={query}"></form>',
        SITE + "/",
    )
    assert [form.template for form in declared_searches(dom)] == [SITE + "/s?q={searchTerms}"]
    assert description_links(dom) == (SITE + "/os.xml",)


def described(inside):
    text = (
        '<?xml version="1.0" encoding="GBK"?>'
        '<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">'
        f"<ShortName>表城</ShortName>{inside}</OpenSearchDescription>"
    )
    return read_description(text.encode("gbk"), SITE + "/os.xml")


def test_a_description_gives_its_html_search_in_its_encoding():
    form = described(
        "<InputEncoding>gb2312</InputEncoding>"
        '<Url type="application/rss+xml" template="/rss?q={searchTerms}"/>'
        '<Url type="text/html" method="post" template="/post?q={searchTerms}"/>'
        '<Url type="text/html" template="/s?n={count?}&amp;p={startPage}">'
        '<Param name="q" value="{searchTerms}"/></Url>'
    )
    assert fill(form, "高仿").url == SITE + "/s?n=&p=1&q=%B8%DF%B7%C2"


def test_other_documents_give_none():
    assert described('<Url type="text/html" template="/s?q={searchTerms}&amp;k={key}"/>') is None
    for body in (b"", b"\xff\xfe\x00", b"<html>OpenSearchDescription", b"<rss/>"):
        assert read_description(body, SITE) is None
