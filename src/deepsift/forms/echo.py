"""A search page repeats its query, which proves nothing about the site."""

import re
from collections.abc import Sequence
from urllib.parse import unquote_to_bytes

from deepsift.page.records import Record
from deepsift.text.fold import fold
from deepsift.text.tokens import runs
from deepsift.topic.leads import Lead
from deepsift.topic.text_features import Vectorizer

_SEARCH = re.compile(
    r"[?&](?:q|s|k|kw|wd|key|text|terms?|[\w-]*(?:query|keywords?|search|word)[\w-]*)=([^&]+)"
    r"|/(?:search|find|so|poisk)/([^?]+)",
    re.IGNORECASE,
)
_NOTHING = re.compile(
    r"nothing (?:was )?found|no (?:results|matches)|did not match|\b0 results"
    r"|没有找到|未找到|找不到|暂无(?:结果|数据)"
    r"|ничего не найдено|не дал результатов|нічого не знайдено"
)
_RESULTS = re.compile(r"search|results?\b|搜索|查询|поиск|результат|пошук")
_PARAGRAPH = 120  # bytes, so that it means about as much in each script
_SHORT = 80  # characters of a record that is only a link to another search


def asked_in(url: str) -> str:
    """The words that a URL searches for, if it looks like a search."""
    raw = unquote_to_bytes(" ".join(a or b for a, b in _SEARCH.findall(url)).replace("+", " "))
    try:
        return raw.decode()
    except UnicodeDecodeError:  # the site's own encoding, whichever that is
        return f"{raw.decode('gb18030', 'replace')} {raw.decode('cp1251', 'replace')}"


def answers_our_search(lead: Lead, vectorizer: Vectorizer) -> bool:
    """Whether a page answers a search for our words, and so is judged only by its records."""
    if lead.trial is not None:
        return True
    asked = "" if lead.via == "result" else asked_in(lead.url)
    return bool(asked) and vectorizer.snippet(asked).has_hit


def repeats(url: str, words: str) -> bool:
    """Whether a URL searches for some of the same words again, as sorting and paging links do."""
    asked = fold(asked_in(url))
    return bool(asked) and any(word in asked for word in runs(fold(words)))


def without_words(url: str, words: str) -> str:
    """A result's URL without the parameters that carry the query along, for highlighting."""
    path, _, query = url.partition("?")
    rest = "&".join(pair for pair in query.split("&") if not _is_among(pair, words))
    return f"{path}?{rest}" if rest else path


def _is_among(pair: str, words: str) -> bool:
    value = runs(fold(asked_in("?q=" + pair.partition("=")[2])))
    return bool(value) and set(value) <= set(runs(fold(words)))


def says_nothing_found(text: str) -> bool:
    return _NOTHING.search(fold(text)) is not None


def is_article(title: str, text: str, words: str) -> bool:
    """Whether the page that a search jumped to has the words in prose of its own."""
    if _RESULTS.search(fold(title)) or says_nothing_found(text):
        return False
    asked = fold(words)
    lines = (line for line in fold(text).split("\n") if any(a in line for a in asked.split()))
    prose = (line.replace(asked, "") for line in lines if not _RESULTS.search(line))
    return any(len(line.encode(errors="replace")) >= _PARAGRAPH for line in prose)


def true_results(found: Sequence[Record], text: str, words: str) -> list[Record]:
    """A result page's records, without related searches and without advice on spelling."""
    is_empty = says_nothing_found(text)

    def is_echo(record: Record) -> bool:
        if not record.links:
            return is_empty or len(found) < 3
        searches = (repeats(link.url, words) for link in record.links)
        return len(record.text) < _SHORT and all(searches)

    return [record for record in found if not is_echo(record)]
