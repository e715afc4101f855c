"""The slips in a response's head that browsers forgive and aiohttp does not."""

import asyncio
import re
from typing import Any

from aiohttp.client_proto import ResponseHandler

MAX_HEAD = 2**18
_END = re.compile(rb"\n\r?\n")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_FIELD = re.compile(rb"^([\w!#$%&'*+.^`|~-]+)[ \t]*:([^\r\n\0]*)", re.MULTILINE)
_INTERIM = re.compile(rb"\S+ +1\d\d")


class ForgivingHandler(ResponseHandler):
    """Mends each head on its way to the parser, and drops what follows the declared length."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(loop)
        self._head: bytes | None = None  # so far, while one is awaited
        self._left: int | None = None  # of a body whose length is known

    def set_response_params(self, **params: Any) -> None:
        self._head, self._left = b"", None
        super().set_response_params(**params)

    def data_received(self, data: bytes) -> None:
        mended = b""
        while data and self._head is not None:
            head, data = self._take_head((self._head + data).lstrip(b"\r\n"))
            mended += head
        if self._left is not None:
            if len(data) > self._left:
                data = data[: self._left]
                self.force_close()
            self._left -= len(data)
        super().data_received(mended + data)

    def _take_head(self, data: bytes) -> tuple[bytes, bytes]:
        """The mended head if it is complete, and what follows it."""
        end = _END.search(data)
        if not b"HTTP/".startswith(data[:5]) or (end.start() if end else len(data)) > MAX_HEAD:
            self._head = None
            return b"", data  # for the parser to judge
        self._head = b"" if end else data
        if end is None:
            return b"", b""
        if _INTERIM.match(data):
            return b"", data[end.end() :]
        self._head = None
        head, self._left = _mend(data[: end.start()])
        return head, data[end.end() :]


def _mend(head: bytes) -> tuple[bytes, int | None]:
    """Without the lines that are no fields, and with at most one length, which is returned too."""
    status, _, rest = head.partition(b"\n")
    fields = _FIELD.findall(_FOLD.sub(b" ", rest))
    given = b",".join(value for name, value in fields if name.lower() == b"content-length")
    length, *others = {each.strip() for each in given.split(b",")}
    fields = [each for each in fields if each[0].lower() != b"content-length"]
    is_chunked = any(
        a.lower() == b"transfer-encoding" and b"chunked" in b.lower() for a, b in fields
    )
    is_known = length.isdigit() and len(length) < 19 and not (others or is_chunked)
    if is_known:
        fields.append((b"Content-Length", length))
    lines = [status.rstrip(), *map(b":".join, fields), b"", b""]
    return b"\r\n".join(lines), int(length) if is_known else None
