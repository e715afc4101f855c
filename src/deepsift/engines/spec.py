"""What the user typed after `--engine`, checked."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field
from urllib.parse import unquote_plus, unquote_to_bytes, urlencode

from deepsift.engines.secrets import VARIABLE, expand, split, values_in, without_password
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


@dataclass(frozen=True, slots=True, repr=False)
class EngineSpec:
    kind: str
    url: str  # normalized, but an OpenSearch template stays as typed
    label: str = field(compare=False)  # with no parameter, and no variable's value
    key: str = field(default="", compare=False)
    variables: tuple[str, ...] = field(default=(), compare=False)  # their values
    login: str = field(default="", compare=False)  # as HTTP Basic authentication sends it

    def __repr__(self) -> str:
        return f"EngineSpec({self.label!r})"

    @property
    def address(self) -> str:
        """The URL without its query, which may hold a token."""
        return self.url.partition("?")[0]

    def link(self, address: str, **ours: str | int) -> str:
        """`address` with the user's query parameters and ours, which win."""
        pairs = filter(None, self.url.partition("?")[2].split("&"))  # as spelt: a key is exact
        theirs = [pair for pair in pairs if unquote_plus(pair.partition("=")[0]) not in ours]
        return f"{address}?{'&'.join([*theirs, urlencode(ours)])}"


def parse_engine(text: str) -> EngineSpec:
    """Read `KIND[=URL]`. Errors never quote the text, in case a key was pasted into it."""
    kind, _, written = (part.strip() for part in text.partition("="))
    kind = kind.lower()
    if kind not in _USAGE:
        raise InputError(
            "Unknown kind of engine. Give --engine one of: "
            "searxng=URL, brave, opensearch=URL, mediawiki=URL."
        )
    refuse_password(kind, written)
    url, login = _without_login(expand(written))
    url = _checked(kind, url or (BRAVE_URL if kind == "brave" else ""))
    address = split(written)[0] if VARIABLE.search(split(written)[0]) else split(url)[0]
    label = kind if url == BRAVE_URL else f"{kind}={address}"
    key = _brave_key() if kind == "brave" else ""
    return EngineSpec(kind, url, label, key, tuple(values_in(written)), login)


def refuse_password(kind: str, written: str) -> None:
    authority = _AUTHORITY.match(written)
    if authority and without_password(authority[0]) != authority[0]:
        raise InputError(
            f"The {kind} URL holds a user name or password, and a topic's settings are stored. "
            "Remove them, or write user:${DEEPSIFT_SECRET_NAME}@ and set that variable."
        )


def _without_login(url: str) -> tuple[str, str]:
    authority = _AUTHORITY.match(url)
    if not (authority and "@" in authority[1]):
        return url, ""
    login = authority[1].rpartition("@")[0]
    user, _, password = unquote_to_bytes(login.encode(errors="replace")).partition(b":")
    return url.replace(f"{login}@", "", 1), b64encode(user + b":" + password).decode()


def _checked(kind: str, url: str) -> str:
    authority = _AUTHORITY.match(url)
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
