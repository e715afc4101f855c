"""Sitemaps (XML and text), sitemap indexes, RSS and Atom, as lists of entries."""

import re
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal
from xml.parsers import expat

import turbohtml

from deepsift.page.decoding import decode_data
from deepsift.text.urls import normalize, site_of_url

MAX_SIZE = 52_428_800  # these two are the sitemap protocol's limits
MAX_ENTRIES = 50_000
_MAX_ELEMENTS = 40 * MAX_ENTRIES
_MAX_DEPTH = 200
_MAX_MARKUP = 20_000  # of one title or summary
_HEAD = 8192

Kind = Literal["sitemap", "index", "feed"]
_ROOTS: dict[str, tuple[Kind, str]] = {  # the kind of file, and the element of one entry
    "urlset": ("sitemap", "url"),
    "sitemapindex": ("index", "sitemap"),
    "rss": ("feed", "item"),
    "rdf": ("feed", "item"),
    "feed": ("feed", "entry"),
}
_ROOT = re.compile(
    r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\]\s*)?>)*+<(?:[\w.-]+:)?([\w.-]+)",
    re.DOTALL,
)
_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!(?:amp|lt|gt|quot|apos);)", re.DOTALL)
_CHARACTER = re.compile(r"&#(?:[0-9]{1,7}|x[0-9a-fA-F]{1,6});")
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_LINE = re.compile(r"\S[^\r\n]*")
_URL_LINE = re.compile(r"https?://\S+\s*", re.IGNORECASE)
_UNSEEN = ("script", "style")
_INLINE = re.compile(r"[abiuqs]|abbr|big|code|em|font|mark|small|span|strong|su[bp]|wbr")


@dataclass(frozen=True, slots=True)
class FeedEntry:
    url: str
    title: str = ""
    summary: str = ""


@dataclass(frozen=True, slots=True)
class Feed:
    kind: Kind
    entries: tuple[FeedEntry, ...]


def read_feed(body: bytes, url: str) -> Feed | None:
    """The sitemap or feed that was fetched from `url`, or None if `body` is anything else."""
    body = _gunzip(_gunzip(body))[:MAX_SIZE]
    head = _head(body)
    if head[:4].lower() == "http":
        return _text_sitemap(decode_data(body), url)
    root = _ROOT.match(head)
    if not root or root[1].lower() not in _ROOTS:
        return None
    kind, element = _ROOTS[root[1].lower()]
    entries = _Reader(element, url).read(_mend(decode_data(body)))
    return _feed(kind, entries, url)


def starts_feed(body: bytes | bytearray) -> bool:
    """Whether the first bytes, packed or not, are those of a sitemap or a feed."""
    head = _head(_gunzip(_gunzip(bytes(body[:_HEAD]))[:_HEAD]))
    root = _ROOT.match(head)
    return root[1].lower() in _ROOTS if root else _URL_LINE.match(head) is not None


def strip_markup(html: str) -> str:
    """The text of a piece of HTML, on one line."""
    if "<" not in html and "&" not in html:
        return " ".join(html.split())
    parts, hidden = [], False
    for token in turbohtml.tokenize(html):
        if token.type is turbohtml.TokenType.TEXT and not hidden:
            parts.append(token.data or "")
        elif token.tag:
            hidden = token.type is turbohtml.TokenType.START_TAG and token.tag in _UNSEEN
            parts.append("" if _INLINE.fullmatch(token.tag) else " ")
    return " ".join("".join(parts).split())


def _gunzip(body: bytes) -> bytes:
    """As much as inflates within the size limit."""
    if not body.startswith(b"\x1f\x8b"):
        return body
    inflater, plain = zlib.decompressobj(16 + zlib.MAX_WBITS), bytearray()
    with suppress(zlib.error):
        for at in range(0, len(body), _HEAD):
            plain += inflater.decompress(body[at : at + _HEAD], MAX_SIZE - len(plain))
            if inflater.eof or len(plain) >= MAX_SIZE:
                break
    return bytes(plain)


def _head(body: bytes) -> str:
    return decode_data(body[:_HEAD]).lstrip("\ufeff \t\r\n")


def _mend(xml: str) -> str:
    """Forgive the common slips: a blank first line, control characters and bare ampersands.

    Escaping the ampersands also means that no declared entity is ever expanded.
    """
    return _AMPERSAND.sub(_escape, _CONTROL.sub("", xml.lstrip("\ufeff \t\r\n")))


def _escape(match: re.Match[str]) -> str:
    if match[1]:
        return match[1]
    if reference := _CHARACTER.match(match.string, match.start()):
        digits = reference[0][2:-1].lower()
        code = int(digits[1:], 16) if digits.startswith("x") else int(digits)
        if 0xA0 <= code < 0xD800 or 0x20 <= code < 0x7F:
            return "&"
    return "&amp;"  # in titles and summaries, HTML's more forgiving rules then read it


def _text_sitemap(text: str, url: str) -> Feed | None:
    lines = [line[0] for line in islice(_LINE.finditer(text), MAX_ENTRIES)]
    listed = list(filter(_URL_LINE.fullmatch, lines))
    if 2 * len(listed) <= len(lines):
        return None
    feed = _feed("sitemap", map(FeedEntry, filter(None, map(normalize, listed))), url)
    return feed if feed.entries else None


def _feed(kind: Kind, entries: Iterable[FeedEntry], url: str) -> Feed:
    site = site_of_url(url)
    unique: dict[str, FeedEntry] = {}
    for entry in entries:
        if kind == "feed" or site_of_url(entry.url) == site:
            unique.setdefault(entry.url, entry)
    return Feed(kind, tuple(unique.values()))


class _Reader:
    """Collects the children of each entry element as the parser meets them."""

    def __init__(self, element: str, url: str) -> None:
        self._element = element
        self._bases = [url]  # the base URL within each open element
        self._entries: list[FeedEntry] = []
        self._elements = 0
        self._depth = 0  # of the open entry, if there is one
        self._prefix = ""
        self._fields: dict[str, str] = {}
        self._text: list[str] = []
        self._attributes: dict[str, str] = {}

    def read(self, xml: str) -> list[FeedEntry]:
        """The entries up to the end, a limit or the first syntax error."""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._end
        parser.CharacterDataHandler = self._text.append
        with suppress(expat.ExpatError):
            parser.Parse(xml, True)
        return self._entries

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._elements += 1
        depth, base = len(self._bases), self._bases[-1]
        if (
            depth > _MAX_DEPTH
            or self._elements > _MAX_ELEMENTS
            or len(self._entries) >= MAX_ENTRIES
        ):
            raise expat.ExpatError("past a limit")
        if "xml:base" in attributes:
            base = normalize(attributes["xml:base"], base) or base
        self._bases.append(base)
        prefix, colon, local = name.lower().rpartition(":")
        if self._depth and depth > self._depth + 1:
            self._text.append(f"<{local}>")
            return
        self._text.clear()
        self._attributes = attributes
        if not self._depth and local == self._element:
            self._depth, self._prefix = depth, prefix + colon
            self._fields = {"about": attributes.get("rdf:about", "")}

    def _end(self, name: str) -> None:
        base = self._bases.pop()
        if not self._depth:
            return
        below = len(self._bases) - self._depth
        if below > 1:
            self._text.append(f"</{name.rpartition(':')[2]}>")
        elif below == 1:
            self._note(name.lower().removeprefix(self._prefix), base)
        else:
            self._close_entry()

    def _note(self, name: str, base: str) -> None:
        text = "".join(self._text).strip()
        if name in ("link", "atom:link") and "href" in self._attributes:
            is_page = self._attributes.get("rel", "alternate") == "alternate"
            name, text = "link", self._attributes["href"] if is_page else ""
        if name == "guid" and self._attributes.get("isPermaLink", "").lower() == "false":
            return
        if text and name in ("loc", "link"):
            text = normalize(text, base) or ""
        if text:
            self._fields.setdefault(name, text)

    def _close_entry(self) -> None:
        self._depth = 0
        if url := self._first("loc", "link") or normalize(self._first("guid", "about")):
            title = self._first("title", "dc:title")
            summary = self._first("description", "summary", "content", "content:encoded")
            self._entries.append(FeedEntry(url, strip_markup(title), strip_markup(summary)))

    def _first(self, *names: str) -> str:
        return next(filter(None, map(self._fields.get, names)), "")[:_MAX_MARKUP]
