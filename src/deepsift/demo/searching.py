"""A fictional site's own search: its form, and the pages of results."""

from collections.abc import Mapping
from html import escape
from urllib.parse import urlencode

from deepsift.demo.content import DemoPage, DemoSite
from deepsift.text.fold import fold

PATH = "/search"
TOKEN = "7c1e9b52"
PAGE_SIZE = 3
_WORDS = {
    "en": {"go": "Search", "title": "Results for {}", "none": "Nothing found.", "next": "Next"},
    "zh": {"go": "搜索", "title": "{}的搜索结果", "none": "没有找到相关商品。", "next": "下一页"},
}


def search_form(site: DemoSite) -> str:
    token = f'<input type="hidden" name="token" value="{TOKEN}">' if site.search == "POST" else ""
    return (
        f'<form action="{PATH}" method="{site.search}">{token}<input name="keyword">'
        f"<button>{_WORDS[site.language]['go']}</button></form>"
    )


def accepts(site: DemoSite, method: str, fields: Mapping[str, str]) -> bool:
    """A POST search needs its token. Its later pages are plain links, as on many real sites."""
    if site.search == "GET":
        return method == "GET"
    return fields.get("token") == TOKEN if method == "POST" else "page" in fields


def results(site: DemoSite, fields: Mapping[str, str]) -> tuple[DemoPage, list[DemoPage], str]:
    """A page that repeats the query, the results on it, and its link to the next page."""
    query, page, words = fields.get("keyword", ""), fields.get("page", ""), _WORDS[site.language]
    number = max(1, int(page[:6])) if page.isdecimal() else 1
    rest = _matches(site, query)[(number - 1) * PAGE_SIZE :]
    following = urlencode(
        {"keyword": query, "page": number + 1}, encoding=site.encoding, errors="replace"
    )
    link = f'<p><a rel="next" href="{PATH}?{escape(following)}">{words["next"]}</a></p>'
    heading = DemoPage(PATH, words["title"].format(query), "" if rest else words["none"])
    return heading, rest[:PAGE_SIZE], link if rest[PAGE_SIZE:] else ""


def _matches(site: DemoSite, query: str) -> list[DemoPage]:
    words = fold(query).split()
    goods = (page for page in site.pages.values() if page.price and words)
    return [page for page in goods if all(word in fold(page.title + page.text) for word in words)]
