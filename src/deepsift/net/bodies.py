"""Response bodies, read and inflated under a size cap."""

import re
import zlib

import aiohttp

from deepsift.errors import FetchError

MAX_BODY = 10 * 2**20
ACCEPT_ENCODING = "gzip, deflate"
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_MEMBERS = 256  # each one costs a copy of the rest of the body
_MAX_CODINGS = 4
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype|html|head|body|\?xml)", re.IGNORECASE)
_MEDIA = ("image/", "audio/", "video/", "font/")


async def read_body(reply: aiohttp.ClientResponse) -> bytes:
    """The body with its content encoding undone. Media are not downloaded."""
    if reply.headers.get("Content-Type", "").lower().startswith(_MEDIA):
        return b""
    body = inflate(await _received(reply), ",".join(reply.headers.getall("Content-Encoding", ())))
    # A page may be packed once more than its header admits.
    is_packed = body.startswith(_GZIP_MAGIC) and "html" in reply.headers.get("Content-Type", "")
    return _inflate_any(body) if is_packed else body


async def _received(reply: aiohttp.ClientResponse) -> bytes:
    body = bytearray()
    try:
        while chunk := await reply.content.readany():
            body += chunk
            if len(body) > MAX_BODY:
                raise _too_large()
    except aiohttp.ClientPayloadError:
        body += b"".join(reply.content._buffer)  # no public call reads past the error
        if not _is_whole(bytes(body)):  # or else only its length was wrong
            raise
    return bytes(body)


def inflate(body: bytes, encoding: str) -> bytes:
    """Undo a Content-Encoding. Servers put all sorts there ("utf-8", "none"): that is ignored."""
    for coding in map(str.strip, reversed(encoding.lower().split(",")[-_MAX_CODINGS:])):
        if not body or _MARKUP.match(body):
            break
        if coding in ("br", "zstd", "compress"):
            raise FetchError(f"the body is compressed with {coding}, which was not asked for")
        if coding in ("gzip", "x-gzip", "deflate"):
            body = _inflate_any(body)
    return body


def _inflate_any(body: bytes) -> bytes:
    """Go by the bytes, since servers mix up the three formats and label plain bodies too."""
    try:
        if body.startswith(_GZIP_MAGIC):
            return _gunzip(body)
        if body[0] & 0x8F == 8 and int.from_bytes(body[:2]) % 31 == 0:
            return _stream(body, zlib.MAX_WBITS, MAX_BODY)[0]
    except zlib.error:
        raise FetchError("the compressed body is corrupt") from None
    try:
        return _stream(body, -zlib.MAX_WBITS, MAX_BODY)[0]
    except zlib.error:
        return body


def _gunzip(body: bytes) -> bytes:
    plain = b""
    for _ in range(_MAX_MEMBERS):
        member, body = _stream(body, 16 + zlib.MAX_WBITS, MAX_BODY - len(plain))
        plain += member
        if not body.startswith(_GZIP_MAGIC):
            return plain
    raise FetchError("the compressed body has too many parts")


def _stream(packed: bytes, wbits: int, room: int) -> tuple[bytes, bytes]:
    """The content of one compressed stream, and the bytes that follow it."""
    inflater = zlib.decompressobj(wbits)
    plain = inflater.decompress(packed, room + 1)
    if len(plain) > room:
        raise _too_large()
    if not (inflater.eof or _is_whole(plain)):  # some servers leave out the checksum
        raise FetchError("the body was cut short", transient=True)
    return plain, inflater.unused_data


def _is_whole(page: bytes) -> bool:
    return page[-64:].rstrip().lower().endswith(b"</html>")


def _too_large() -> FetchError:
    return FetchError(f"the body is larger than {MAX_BODY // 2**20} MB")
