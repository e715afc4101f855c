"""Response bodies, read and inflated under a size cap."""

import zlib

import aiohttp

from deepsift.errors import FetchError

MAX_BODY = 10 * 2**20
ACCEPT_ENCODING = "gzip, deflate"
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_MEMBERS = 256  # each one costs a copy of the rest of the body
_MAX_CODINGS = 4
_MEDIA = ("image/", "audio/", "video/", "font/")


async def read_body(reply: aiohttp.ClientResponse) -> bytes:
    """The body with its content encoding undone. Media are not downloaded."""
    if reply.headers.get("Content-Type", "").lower().startswith(_MEDIA):
        return b""
    chunks, size = [], 0
    while chunk := await reply.content.readany():
        size += len(chunk)
        if size > MAX_BODY:
            raise _too_large()
        chunks.append(chunk)
    return inflate(b"".join(chunks), ",".join(reply.headers.getall("Content-Encoding", ())))


def inflate(body: bytes, encoding: str) -> bytes:
    """Undo a Content-Encoding. Servers put all sorts there ("utf-8", "none"): that is ignored."""
    for coding in map(str.strip, reversed(encoding.lower().split(",")[-_MAX_CODINGS:])):
        if body and coding in ("br", "zstd", "compress"):
            raise FetchError(f"the body is compressed with {coding}, which was not asked for")
        if body and coding in ("gzip", "x-gzip", "deflate"):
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
    if not inflater.eof:
        raise FetchError("the body was cut short", transient=True)
    return plain, inflater.unused_data


def _too_large() -> FetchError:
    return FetchError(f"the body is larger than {MAX_BODY // 2**20} MB")
