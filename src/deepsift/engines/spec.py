"""What the user typed after `--engine`, checked."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlencode

from deepsift.errors import InputError
from deepsift.text.urls import normalize

BRAVE_URL = "https://api.search.brave.com/res/v1/web/search"
_USAGE = {
    "searxng": "searxng=http://localhost:8888",
    "brave": "brave",
    "opensearch": "opensearch=https://example.org/opensearch.xml",
    "mediawiki": "mediawiki=https://example.org/w/api.php",
}
_AUTHORITY = re.compile(r"https?://([^/?#\\]+)", re.IGNORECASE)
_SECRET_NAME = re.compile(r"(key|tokens?|secret|password)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True, repr=False)
class EngineSpec:
    kind: str
    url: str  # normalized, but an OpenSearch template stays as typed
    key: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return f"EngineSpec({self.label!r})"

    @property
    def address(self) -> str:
        """The URL without its query, which may hold a token."""
        return self.url.partition("?")[0]

    @property
    def label(self) -> str:
        return self.kind if self.url == BRAVE_URL else f"{self.kind}={self.address}"

    @property
    def parameters(self) -> list[tuple[str, str]]:
        return parse_qsl(self.url.partition("?")[2], keep_blank_values=True)

    @property
    def secrets(self) -> list[str]:
        return [self.key, *(value for name, value in self.parameters if _SECRET_NAME.search(name))]

    def link(self, address: str, **ours: str | int) -> str:
        """`address` with the user's query parameters and ours, which win."""
        theirs = [(name, value) for name, value in self.parameters if name not in ours]
        return f"{address}?{urlencode([*theirs, *ours.items()])}"


def parse_engine(text: str) -> EngineSpec:
    """Read `KIND[=URL]`. Errors never quote the text, in case a key was pasted into it."""
    kind, _, url = (part.strip() for part in text.partition("="))
    kind = kind.lower()
    if kind not in _USAGE:
        raise InputError(
            "Unknown kind of engine. Give --engine one of: "
            "searxng=URL, brave, opensearch=URL, mediawiki=URL."
        )
    if kind == "brave":
        return EngineSpec(kind, _checked(kind, url or BRAVE_URL), _brave_key())
    return EngineSpec(kind, _checked(kind, url))


def _checked(kind: str, url: str) -> str:
    authority = _AUTHORITY.match(url)
    if authority and "@" in authority[1]:
        raise InputError(
            f"The {kind} URL holds a user name or password, and a topic's settings are stored. "
            "Remove them, and let the engine admit this machine by its address."
        )
    normal = normalize(url) if authority and "{" not in authority[1] and url.isprintable() else None
    if normal is None:
        raise InputError(
            f"The {kind} engine needs a whole http:// or https:// URL. "
            f"For example: --engine {_USAGE[kind]}"
        )
    if kind != "opensearch" or "{" not in url:
        return normal
    if "{searchTerms" not in url:
        raise InputError(
            "The opensearch template lacks {searchTerms}. Put it where the query goes."
        )
    return url


def _brave_key() -> str:
    key = credential("BRAVE_API_KEY")
    if not key:
        raise InputError("The brave engine needs a key. Set BRAVE_API_KEY in the environment.")
    return key


def credential(variable: str) -> str:
    """An environment variable that is safe to send as a header, or the empty string."""
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable} holds a line break or a non-ASCII character. Copy it again.")
    return value
