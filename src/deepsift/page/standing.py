"""What a page says of itself: its subject, and whether it asks to be left out of an index."""

import re
from typing import NamedTuple

from deepsift.page.parse import title_of
from deepsift.page.tree import Dom
from deepsift.text.urls import host_of, tidy

_WORD = re.compile(r"[一-鿿]|[^\W_一-鿿]+")
_NOINDEX = re.compile(r"\b(?:noindex|none)\b(?<!:none)", re.IGNORECASE)
_LONGEST_HEADING = 300
_MOST_LINKS = 40


class Standing(NamedTuple):
    subject: frozenset[str]
    nofollow: set[str]
    is_noindex: bool
    is_variant: bool


def standing_of(dom: Dom) -> Standing:
    head = dom.document.find("head") or dom.document
    orders = (tag.attr("content") or "" for tag in head.select("meta[name='robots' i]"))
    is_noindex = says_noindex(" ".join(orders))
    return Standing(_subject(dom), _nofollow_links(dom), is_noindex, _is_variant(dom))


def _subject(dom: Dom) -> frozenset[str]:
    """The words of its title and top headings. A single <h1> may be only the site's name."""
    headings = [*dom.document.select("h1")[:3]]
    if len(headings) < 2 and not (headings and headings[0].find("a") is None):
        headings += dom.document.select("h2")[:3]
    lines = [title_of(dom), *(each.text[:_LONGEST_HEADING] for each in headings)]
    return words_of(" ".join(lines))


def words_of(text: str) -> frozenset[str]:
    return frozenset(_WORD.findall(text.lower()))


def _nofollow_links(dom: Dom) -> set[str]:
    """Those with a query, as a page's tools have."""
    links = dom.document.select("a[rel~='nofollow' i][href*='?']")[:_MOST_LINKS]
    return {tidy(url) for each in links if (url := dom.resolve(each.attr("href") or ""))}


def says_noindex(orders: str) -> bool:
    """`orders` are those of a robots tag or header."""
    return _NOINDEX.search(orders) is not None


def _is_variant(dom: Dom) -> bool:
    """Whether it names another page of its host as canonical.

    A canonical link to the front page is a template's slip, and says nothing.
    """
    head = dom.document.find("head") or dom.document
    link = head.select_one("link[rel='canonical' i][href]")
    target = dom.resolve(link.attr("href") or "") if link else None
    if not target or host_of(target) != host_of(dom.url):
        return False
    return _place(target) not in ("", _place(dom.url))


def _place(url: str) -> str:
    return tidy(url).split("/", 3)[3].rstrip("/")
