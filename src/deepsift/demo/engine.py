"""A search engine with SearXNG's interface, which knows only some of the fictional pages."""

import json
from collections.abc import Mapping
from urllib.parse import parse_qsl

from deepsift.demo.content import DemoPage
from deepsift.demo.publisher import NOT_FOUND, DemoReply
from deepsift.text.fold import fold

PAGE_SIZE = 5
SNIPPET_LENGTH = 160
# What other people searched for. Some of it leads away from the subject, as it does in life.
POPULAR = (
    *("replica watch shop", "replica watch super clone", "replica watch free shipping"),
    *("super clone movement", "watch repair", "watch the sunrise", "replica steam engine"),
    *("高仿手表", "高仿 复刻表", "高仿 一比一", "复刻表 货到付款", "仿古茶具"),
)


class DemoEngine:
    def __init__(self, pages: Mapping[str, DemoPage]) -> None:
        self._pages = {url: page for url, page in pages.items() if page.indexed}

    def answer(self, method: str, path: str, encoded: str) -> DemoReply:
        query = dict(parse_qsl(encoded))
        words, number = query.get("q", "").strip(), query.get("pageno", "1")
        if path == "/autocompleter":
            terms = [term for term in POPULAR if term.startswith(fold(words))]
            return _json([words, terms, [], [], {}])
        if path != "/search":
            return NOT_FOUND
        if query.get("format") != "json":
            return _json({"error": "Only format=json is served"}, 400)
        if not words or not number.isdecimal() or int(number) < 1:
            return _json({"error": "No query, or a bad page number"}, 400)
        return _json(self._search(words, int(number)))

    def _search(self, query: str, number: int) -> dict[str, object]:
        words = fold(query).replace('"', " ").split()
        scores = {url: _score(page, words) for url, page in self._pages.items()}
        ranked = sorted((url for url in scores if scores[url]), key=lambda url: -scores[url])
        shown = ranked[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        related = [term for term in POPULAR if any(word in term for word in words)]
        return {
            "query": query,
            "results": [_result(url, self._pages[url], scores[url]) for url in shown],
            "suggestions": [term for term in related if term.split() != words],
            **{key: [] for key in ("answers", "corrections", "infoboxes", "unresponsive_engines")},
        }


def _score(page: DemoPage, words: list[str]) -> float:
    title, text = fold(page.title), fold(page.plain_text)
    return sum((word in title) / 2 + (word in title or word in text) for word in words)


def _result(url: str, page: DemoPage, score: float) -> dict[str, object]:
    return {
        "url": url,
        "title": page.title,
        "content": page.plain_text[:SNIPPET_LENGTH],
        "score": score,
        "engine": "demo",
        "engines": ["demo"],
    }


def _json(value: object, status: int = 200) -> DemoReply:
    return DemoReply(json.dumps(value).encode(), "application/json", status)
