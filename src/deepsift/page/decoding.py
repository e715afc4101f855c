"""Bytes to a tree or to text, decoded as a browser decodes them."""

import re

import turbohtml
import turbohtml.detect  # registers the parser's own decoders as the codecs `whatwg-*`
from turbohtml import Document

# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARED = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.I)


def build(body: bytes, label: str | None) -> Document:
    """A BOM counts first, then the header's `label`, then the page's own, and then a guess."""
    return turbohtml.parse(body, encoding=known_encoding(label), detect_encoding=True)


def known_encoding(label: str | None) -> str | None:
    """The encoding that a label names, if browsers know the label."""
    try:
        return turbohtml.parse(b"", encoding=label).encoding if label else None
    except (LookupError, ValueError):
        return None


def decode_like(document: Document, body: bytes) -> str:
    """Bytes as text, in the encoding in which a document was read."""
    return body.decode(f"whatwg-{document.encoding}").removeprefix("\ufeff")


def decode_plain(body: bytes, label: str | None) -> str:
    """Plain text, in which no tag can state an encoding."""
    return decode_like(build(body.replace(b"<", b">"), label), body)


def decode_data(body: bytes, label: str | None = None) -> str:
    """XML or JSON, which is UTF-8 unless its BOM, its declaration or `label` says otherwise."""
    declared = _DECLARED.match(body)
    encoding = known_encoding(declared[1].decode() if declared else label) or "utf-8"
    return decode_like(build(body[:3], encoding), body)


def is_wide(body: bytes) -> bool:
    """Whether it starts as UTF-16 does, which is text although it is full of zero bytes."""
    start = body[:2]
    return start in (b"\xff\xfe", b"\xfe\xff") or (
        start in (b"<\0", b"\0<") and body[2:4].count(0) == 1
    )
