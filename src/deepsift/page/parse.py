"""The cheap work that every page gets: its title, its text and its links."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlencode

from turbohtml import Element, Node

from deepsift.page import tree
from deepsift.page.decoding import is_wide
from deepsift.page.forwarding import forwarding_of
from deepsift.page.outlets import outlets
from deepsift.page.source import PageSource, read_source
from deepsift.page.tree import Dom
from deepsift.page.wiring import without_bot_token
from deepsift.text.urls import host_of

_LONGEST_TITLE = 500
_LONGEST_ANCHOR = 200
_LONGEST_CONTACT = 500
_CONTACTS = "a[href*=':']:not([href^='http']), form[action*='//']"
_APP_LINK = re.compile(r"(?!https?:|javascript:|data:)[a-z][a-z0-9+.-]*:", re.IGNORECASE)
_FEED_TYPES = ("application/rss+xml", "application/atom+xml")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")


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
    refresh: str | None = None  # where a <meta> refresh, a script or its one frame takes everyone
    contacts: tuple[Link, ...] = ()  # links that call, write or pay, and forms sent elsewhere
    source: PageSource = field(default_factory=PageSource)
    frames: tuple[str, ...] = ()  # the addresses of those that together are the page
    detours: tuple[str, ...] = ()  # where its scripts send only some visitors


def parse_page(markup: str | bytes, url: str = "", charset: str | None = None) -> Page:
    """Read an HTML page. `charset` is the one that its HTTP header declares, if any."""
    return page_of(tree.read_dom(markup, url, charset))


def page_of(dom: Dom) -> Page:
    body = dom.document.find("body")
    title, text = title_of(dom), "\n".join(tree.lines_of(body)) if body else ""
    forwarding = forwarding_of(dom, text)
    return Page(
        url=dom.url,
        title=title,
        text=text,
        links=links_in(dom.document, dom),
        feeds=tuple(_feeds(dom)),
        refresh=forwarding.target,
        contacts=_contacts(dom),
        source=read_source(dom, title, text),
        frames=forwarding.frames,
        detours=forwarding.detours,
    )


def title_of(dom: Dom) -> str:
    title = dom.document.find("title")
    return tree.unescaped(title.text)[:_LONGEST_TITLE] if title else ""


def looks_binary(body: bytes) -> bool:
    """Whether a body is no text at all, whatever its header says."""
    head = body[:1024]
    if is_wide(head):
        return False
    return head.startswith(b"%PDF-") or len(_BINARY.findall(head)) > max(2, len(head) // 50)


def links_in(node: Node, dom: Dom) -> tuple[Link, ...]:
    anchors: dict[str, str] = {}
    for element, target in dom.links if node is dom.document else dom.links_under(node):
        # An item is often linked twice, from its picture and from its name.
        if target != dom.url and not anchors.get(target):
            anchors[target] = _anchor(element)[:_LONGEST_ANCHOR]
    return tuple(Link(target, anchor) for target, anchor in anchors.items())


def _anchor(element: Element) -> str:
    if text := tree.line_of(element):
        return text
    image = element.find("img") or element
    return " ".join((image.attr("alt") or element.attr("title") or "").split())


def _feeds(dom: Dom) -> Iterator[str]:
    for element in dom.document.iter_elements("link"):
        kind = (element.attr("type") or "").lower()
        if kind in _FEED_TYPES and (url := dom.resolve(element.attr("href") or "")):
            yield url


def _contacts(dom: Dom) -> tuple[Link, ...]:
    anchors: dict[str, str] = {}
    for element in dom.document.select(_CONTACTS):
        if (url := _outlet(element, dom)) and not anchors.get(url):
            anchors[url] = _anchor(element)[:_LONGEST_ANCHOR] if element.attr("href") else ""
    for url in outlets(dom):
        anchors.setdefault(url, "")
    return tuple(Link(url[:_LONGEST_CONTACT], anchor) for url, anchor in anchors.items())


def _outlet(element: Element, dom: Dom) -> str | None:
    if href := (element.attr("href") or "").strip():
        return href if _APP_LINK.match(href) else None
    action = dom.resolve(element.attr("action") or "")
    if action is None or ("//" in dom.url and host_of(action) == host_of(dom.url)):
        return None
    action = without_bot_token(action)
    hidden = element.select("input[type='hidden' i][name]")  # a pay button names its payee there
    fields = urlencode([(each.attr("name") or "", each.attr("value") or "") for each in hidden])
    return f"{action}{'&' if '?' in action else '?'}{fields}" if fields else action
