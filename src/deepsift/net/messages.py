"""Requests and responses as plain values."""

import re
from dataclasses import dataclass, field

Headers = tuple[tuple[str, str], ...]
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    method: str = "GET"
    headers: Headers = field(default=(), repr=False)  # they may hold a key
    body: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    headers: Headers = ()
    body: bytes = field(default=b"", repr=False)  # with its content encoding undone
    address: str = ""  # of the server that answered, if known

    def header(self, name: str) -> str:
        """The first value of a header, or the empty string."""
        name = name.lower()
        return next((value for key, value in self.headers if key.lower() == name), "")

    @property
    def media_type(self) -> str:
        return re.split("[;, ]", self.header("content-type").strip())[0].lower()

    @property
    def charset(self) -> str | None:
        match = _CHARSET.search(self.header("content-type"))
        return match[1] if match else None
