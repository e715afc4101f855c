"""The cheap work that every page gets: its title, its text and its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from turbohtml import Document, Element

from deepsift.page import tree
from deepsift.text.urls import normalize

_LONGEST_TITLE = 500
_LONGEST_ANCHOR = 200
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_REFRESH = re.compile(
    r"""\s*[\d.]+[\s;,]+(?:url\s*=\s*)?(?:(['"])(?P<quoted>.*?)(?:\1|$)|(?P<bare>.+))""",
    re.IGNORECASE | re.DOTALL,
)


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    anchor: str = ""


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    title: str
    text: str  # all visible text, a line for each block
    links: tuple[Link, ...] = ()  # one for each address
    feeds: tuple[str, ...] = ()
    refresh: str | None = None  # where a <meta> refresh leads


def parse_page(markup: str | bytes, url: str = "", charset: str | None = None) -> Page:
    """Read an HTML page. `charset` is the one that its HTTP header declares, if any."""
    document = tree.build(markup, charset)
    tree.make_readable(document)
    codec = tree.codec_of(document)
    base = _base(document, url)
    title, body = document.find("title"), document.find("body")
    return Page(
        url=url,
        title=tree.line_of(title)[:_LONGEST_TITLE] if title else "",
        text="\n".join(tree.lines_of(body)) if body else "",
        links=_links(document, url, base, codec),
        feeds=tuple(_feeds(document, base)),
        refresh=_refresh(document, url, base, codec),
    )


def looks_binary(body: bytes) -> bool:
    """Whether a body is no text at all, whatever its header says."""
    head = body[:1024]
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 is full of zero bytes
        return False
    return head.startswith(b"%PDF-") or len(_BINARY.findall(head)) > max(2, len(head) // 50)


def _base(document: Document, url: str) -> str:
    element = document.select_one("base[href]")
    return (element and normalize(element.attr("href") or "", url)) or url


def _links(document: Document, url: str, base: str, codec: str) -> tuple[Link, ...]:
    anchors: dict[str, str] = {}
    targets: dict[str, str | None] = {}
    for element in document.iter_elements(("a", "area", "frame", "iframe")):
        reference = element.attr("href") or element.attr("src")
        if not reference:
            continue
        reference = reference.partition("#")[0]
        if reference not in targets:
            targets[reference] = normalize(reference, base, codec)
        target = targets[reference]
        # An item is often linked twice, from its picture and from its name.
        if target and target != url and not anchors.get(target):
            anchors[target] = _anchor(element)[:_LONGEST_ANCHOR]
    return tuple(Link(target, anchor) for target, anchor in anchors.items())


def _anchor(element: Element) -> str:
    if text := tree.line_of(element):
        return text
    image = element.find("img") or element
    return " ".join((image.attr("alt") or element.attr("title") or "").split())


def _feeds(document: Document, base: str) -> Iterator[str]:
    for element in document.iter_elements("link"):
        kind = (element.attr("type") or "").lower()
        if kind in _FEED_TYPES and (url := normalize(element.attr("href") or "", base)):
            yield url


def _refresh(document: Document, url: str, base: str, codec: str) -> str | None:
    element = document.select_one("meta[http-equiv='refresh' i]")
    match = _REFRESH.match(element.attr("content") or "") if element else None
    target = match and normalize(match["quoted"] or match["bare"] or "", base, codec)
    return target if target and target != url else None
