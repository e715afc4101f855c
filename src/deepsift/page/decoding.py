"""Bytes to a tree, decoded as a browser would unless the bytes plainly say otherwise."""

import re

import turbohtml
from turbohtml import Document

_BOMS = (b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff")
_WIDE = {b"<\0": "utf-16le", b"\0<": "utf-16be"}
_XML = re.compile(rb"""\s*<\?xml[^>]{0,100}?encoding\s*=\s*["'](?!utf)([\w.:-]+)""", re.IGNORECASE)
_LABELS = re.compile(rb"charset|encoding", re.IGNORECASE)
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4,}")
_ASCII = bytes(range(128))
_LATIN = "windows-1252"  # what a server's default of ISO-8859-1 means
_TELLING = 8  # bytes outside ASCII; fewer may fit another encoding by chance


def is_wide(body: bytes) -> bool:
    """Whether it is UTF-16, which is full of zero bytes."""
    return body.startswith(_BOMS[1:]) or (body[:2] in _WIDE and body[2:4].count(0) == 1)


def build(body: bytes, charset: str | None) -> Document:
    """The header's `charset` counts first, then the page's own label, and then a guess."""
    if body.startswith(_BOMS):
        return _parse(body, None)
    if is_wide(body):
        return _parse(body, _WIDE[body[:2]])
    declared = _XML.match(body)
    own = declared[1].decode() if declared else None
    for label in dict.fromkeys([charset or own, own]):
        document = _parse(body, label)
        if not _is_belied((document.encoding or "").lower(), body):
            return document
    if _utf8_share(body) > 0.9:
        return _parse(body, "utf-8")
    return _parse(body, _parse(_LABELS.sub(b"", body), None).encoding)


def _parse(body: bytes, label: str | None) -> Document:
    try:
        return turbohtml.parse(body, encoding=label, detect_encoding=True)
    except LookupError:
        return turbohtml.parse(body, detect_encoding=True)


def _is_belied(encoding: str, body: bytes) -> bool:
    if encoding.startswith("utf-16"):
        return b"\0" not in body
    if body.isascii():
        return False
    if encoding == "utf-8":
        return _utf8_share(body) < 0.5 and _high_bytes(body) >= _TELLING
    if _utf8_share(body) > 0.9:
        return encoding == _LATIN or _high_bytes(body) >= _TELLING
    # Accented letters come in ones and twos, and other scripts in whole words.
    in_words = sum(map(len, _HIGH_RUN.findall(body))) if encoding == _LATIN else 0
    return in_words >= _TELLING and 2 * in_words > _high_bytes(body)


def _high_bytes(body: bytes) -> int:
    return len(body.translate(None, _ASCII))


def _utf8_share(body: bytes) -> float:
    """The share of the bytes outside ASCII that are valid UTF-8."""
    try:
        body.decode()
    except UnicodeDecodeError:
        return 1 - (len(body) - len(body.decode(errors="ignore").encode())) / _high_bytes(body)
    return 1
