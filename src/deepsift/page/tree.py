"""Bytes to a tree whose `.text`, at any node, is what a reader would see there."""

import codecs
import html
import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, TypeVar, cast

import turbohtml
from turbohtml import Document, Element, Node, Text

from deepsift.page.decoding import build, decode_like, decode_plain, known_encoding
from deepsift.page.protected import reveal
from deepsift.page.scripts import apply_scripts, inline_code
from deepsift.page.skeleton import BREAK, Skeleton, skeleton_of
from deepsift.text.urls import normalize, origin_of, tidy

T = TypeVar("T")
BLOCKS = frozenset(
    "address article aside blockquote br caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main menu nav ol option "
    "p pre section summary table tr ul".split()
)
_CELLS = frozenset("td th button label select textarea".split())
_LINKING = ("a", "area", "frame", "iframe")
_UNSEEN = "script, style, template, noembed, noframes, svg title, svg desc"
# Markup that only sets code apart, but often has more elements than all the rest of its page.
_CODE = "pre span, code span, p code"
_MARKUP = ("", "text/html", "application/xhtml+xml")
_VAGUE = frozenset(
    "*/* unknown/unknown application/unknown application/octet-stream application/xml "
    "text/xml".split()
)
_HTML = re.compile(rb"<(?:!doctype\s+)?html[\s>]", re.IGNORECASE)
_MOST_FRAMES = 20
_MOST_STYLE = 4000  # characters. A rule that hides a block is written by hand, in a short sheet
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_TAG = re.compile(r"<[a-z]+(?:\s[^<>]*+)?>", re.IGNORECASE)
_WEB = ("http://", "https://")
_LONGEST_REMEMBERED = 300
_remembered = lru_cache(maxsize=8192)(normalize)
# Browsers read these encodings as supersets of the Python codecs with the same names.
_CODECS = {
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "iso-8859-8-i": "iso8859-8",
}


@dataclass(frozen=True)
class Dom:
    """A page, decoded and parsed once. Only this package looks inside, and never changes it."""

    url: str
    base: str
    codec: str  # the Python codec in which its links and forms send their queries
    has_scripts: bool
    markup: str | bytes = ""
    linked_data: tuple[str, ...] = ()  # the text of its JSON-LD scripts
    styles: str = ""  # its short style sheets
    is_retitled: bool = False  # a script gives visitors another title
    scripts: tuple[str, ...] = ()  # the code in its markup that runs as it loads
    charset: str | None = None  # that its header declared
    parsed: Document | None = None  # the tree cannot be sent to another process
    known: dict[Hashable, Any] = field(default_factory=dict, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self.__dataclass_fields__} | {"parsed": None}

    def read(self, reader: Callable[..., T], *hints: object) -> T:
        """What `reader` gives for this page. Another process may have worked that out already."""
        if reader not in self.known:
            self.known[reader] = reader(self, *hints)
        return cast("T", self.known[reader])

    @cached_property
    def document(self) -> Document:
        if self.parsed is None:
            return read_dom(self.markup, self.url, self.charset).document
        return self.parsed

    @cached_property
    def skeleton(self) -> Skeleton:
        return skeleton_of(self.document.find("body") or Element("body"))

    @cached_property
    def links(self) -> list[tuple[Element, str]]:
        return self.links_under(self.document)

    def links_under(self, node: Node) -> list[tuple[Element, str]]:
        """Each link and frame, with the address that it leads to."""
        found, targets = [], self._targets
        for element in node.iter_elements(_LINKING, include_self=True):
            reference = element.attr("href") or element.attr("src") or ""
            if reference := reference.partition("#")[0]:
                if reference not in targets:
                    targets[reference] = (url := self.resolve(reference)) and tidy(url)
                if url := targets[reference]:
                    found.append((element, url))
        return found

    @cached_property
    def _targets(self) -> dict[str, str | None]:
        return {}

    @cached_property
    def _folder(self) -> str | None:
        return normalize(".", self.base)

    def resolve(self, reference: str) -> str | None:
        """Pages repeat their site's links, so each is remembered by the part of `base` it uses."""
        if self._folder and len(reference) < _LONGEST_REMEMBERED:
            if reference.startswith(("/", *_WEB)):
                return _remembered(reference, origin_of(self._folder), self.codec)
            if ":" not in reference and reference.lstrip("./")[:1].isalnum():
                return _remembered(reference, self._folder, self.codec)
        return normalize(reference, self.base, self.codec)


def read_dom(markup: str | bytes, url: str = "", charset: str | None = None) -> Dom:
    """Parse as a browser does. `charset` is the one that the HTTP header declares."""
    document = turbohtml.parse(markup) if isinstance(markup, str) else build(markup, charset)
    has_scripts = document.select_one("script:not([type*=json])") is not None
    linked_data = tuple(script.text for script in document.select("script[type*='ld+json' i]"))
    scripts = inline_code(document)
    is_retitled = has_scripts and apply_scripts(document)
    sheets = (
        each.text for each in document.iter_elements("style") if each.attr("media") != "print"
    )
    styles = "".join(sheet for sheet in sheets if len(sheet) < _MOST_STYLE)
    reveal(document, styles)
    _make_readable(document)
    element = document.select_one("base[href]")
    base = (element and normalize(element.attr("href") or "", url)) or url
    codec = _codec_of(document.encoding)
    found = linked_data, styles, is_retitled, scripts
    return Dom(url, base, codec, has_scripts, markup, *found, charset, document)


def read_served(body: bytes, url: str, media_type: str, charset: str | None) -> Dom:
    """The same for the body of a response, which may be plain text."""
    if is_markup(media_type, body):
        return read_dom(body, url, charset)
    return read_dom(f"<plaintext>{decode_plain(body, charset)}", url)


def is_markup(media_type: str, body: bytes) -> bool:
    """Where the type is vague or no type at all, the first tag decides."""
    is_vague = media_type in _VAGUE or "/" not in media_type
    return media_type in _MARKUP or (is_vague and _HTML.search(body[:1024]) is not None)


def source_of(dom: Dom) -> str:
    """The markup as text, for what the tree does not record."""
    return dom.markup if isinstance(dom.markup, str) else decode_like(dom.document, dom.markup)


def sending_codec(label: str) -> str | None:
    """The Python codec for the text of a form: GBK is read as its superset, never written so."""
    if (encoding := known_encoding(label)) is None:
        return None
    return "gbk" if encoding == "GBK" else _codec_of(encoding)


def _codec_of(encoding: str | None) -> str:
    label = (encoding or "utf-8").lower()
    try:
        codec = codecs.lookup(_CODECS.get(label, label)).name
    except LookupError:
        return "utf-8"
    return "utf-8" if codec.startswith("utf") else codec


def close_fallback_frames(document: Document) -> None:
    """A browser that runs scripts never opens them. Left unclosed, one swallows the page."""
    for frame in document.select("noscript > iframe"):
        if (rest := frame.text.partition("</noscript>")[2]) and isinstance(frame.parent, Element):
            frame.parent.insert_adjacent_html("afterend", rest)


def open_inline_frames(document: Document) -> None:
    for frame in document.select("iframe[srcdoc]")[:_MOST_FRAMES]:
        frame.insert_adjacent_html("afterend", f"<div>{frame.attr('srcdoc')}</div>")


def _make_readable(document: Document) -> None:
    """Drop what is never shown, and put white space where the layout would part words."""
    close_fallback_frames(document)
    for fallback in list(document.iter_elements("noscript")):
        # A page that was saved from a browser has this markup escaped.
        if len(fallback) == 1 and isinstance(fallback[0], Text) and _TAG.search(fallback.text):
            fallback.set_inner_html(fallback.text)
    open_inline_frames(document)
    document.remove(_UNSEEN)
    if document.root and document.select_one(_CODE):
        document.strip_tags(_CODE)
        document.root.normalize()
    for element in list(document.iter_elements("iframe")):
        element.clear()
    for tags, gap in ((BLOCKS, BREAK), (_CELLS, " ")):
        for element in list(document.iter_elements(tags)):
            element.insert(0, Text(gap))
            element.append(Text(gap))


def line_of(node: Node) -> str:
    """A node's text on one line."""
    return " ".join(node.text.split())


def unescaped(text: str) -> str:
    """A title or a description on one line, though its entities were encoded twice."""
    return " ".join(_ENTITY.sub(lambda match: html.unescape(match[0]), text).split())


def lines_of(node: Node) -> list[str]:
    """A node's text, a line for each block."""
    return lines_in(node.text)


def lines_in(text: str) -> list[str]:
    """The same for text that was taken from nodes."""
    lines = filter(None, map(str.strip, text.split(BREAK)))
    # No white space but the plain space is printable, and most lines are tidy as they are.
    return [a if a.isprintable() and "  " not in a else " ".join(a.split()) for a in lines]
