"""Keeps the keys in an engine's URL out of what is stored, and of whatever a server sends back.

Every parameter that is not known to be harmless is secret.
"""

import html
import json
import os
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

from deepsift.errors import InputError

# No other name is read, or whoever may change a topic could have any variable sent to them.
VARIABLE = re.compile(r"\$\{(DEEPSIFT_SECRET_\w+)\}", re.ASCII)
_MISWRITTEN = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}|\$\{?DEEPSIFT_")
HIDDEN = "[hidden]"
SHORTEST = 6  # blanking anything shorter would garble ordinary words
_SHORTEST_NAMED = 3  # `id=1` is on too many sites to have come from the engine
_KEY_NAME = re.compile(r"key|token|secret|pass|pw|auth|sig|cred|id$", re.IGNORECASE)
_WORDS = re.compile(r"([^\W\dA-Z_]{1,15}([ +,_-]|$))+|([a-z\d-]+\.)+[a-z]{2,}")
_COMMON = "q format lang language locale safesearch"
_HARMLESS = {
    "searxng": "categories engines enabled_engines disabled_engines time_range pageno "
    "timeout_limit autocomplete theme image_proxy",
    "brave": "country search_lang ui_lang freshness result_filter count offset spellcheck "
    "text_decorations extra_snippets units",
    "mediawiki": "action list title search uselang variant utf8 formatversion maxlag namespace "
    "srnamespace srsort srprop srinfo srwhat srlimit srqiprofile srenablerewrites",
    # OpenSearch leaves the names to each server. These are the customary ones.
    "opensearch": "action category categories cc charset count country do domain encoding engines "
    "feed fmt gl hl ie limit mkt mode num oe offset order orderby output page pageno per_page "
    "post_type region rows rss scope setlang site size sort start time_range type view",
}
# The mark in `{startPage?}` starts no query. A `#` or a `;` may be part of a key.
_ADDRESS = re.compile(r"(?:\?\}|[^?#;])*")
_PARAMETER = re.compile(r"(?<=^[?#;])[^&]+|(?<=&)[^&]+")
_PLAIN = re.compile(r"[^;=#?]*")
_USER_AND_PASSWORD = re.compile(r"(?<=://).*(?=@)", re.DOTALL)
_NAMED_PASSWORD = re.compile(rf"(?:[^:]*:)?(?:{VARIABLE.pattern})+:?", re.ASCII)
_PLACEHOLDER = re.compile(
    r"\{(?:searchTerms|count|start(?:Index|Page)|language|(?:in|out)putEncoding|[\w:]+\?)\}"
)


class UnsetVariableError(InputError):
    """The URL may be saved, but this process cannot use it."""


def expand(url: str) -> str:
    """Fill in each `${DEEPSIFT_SECRET_NAME}` of a URL that was stored as written.

    Values are escaped, unless one is the whole URL. A colon may part user and password.
    """
    if _MISWRITTEN.search(VARIABLE.sub("", url)):
        raise InputError(
            "A URL can name a variable only as ${DEEPSIFT_SECRET_NAME}, "
            "with the braces and that prefix. Rename the variable."
        )
    if whole := VARIABLE.fullmatch(url.strip()):
        return _value(whole[1])
    return VARIABLE.sub(lambda match: quote(os.fsencode(_value(match[1])), safe=":"), url)


def values_in(text: str) -> list[str]:
    return [_value(name) for name in VARIABLE.findall(text)]


def _value(name: str) -> str:
    if not (value := os.environ.get(name, "").strip("\r\n")):
        raise UnsetVariableError(
            f"{name} is not set, and an engine's or the proxy's URL names it. "
            "Set it in the environment that Deepsift runs in."
        )
    return value


class Secrets:
    """Keys are hidden everywhere. What may be an ordinary word is hidden only in messages.

    Otherwise `shelf=pharmacy` in an engine's URL would cost every result about a pharmacy.
    """

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._keys: set[str] = set()  # as patterns
        self._words: set[str] = set()
        self._parameters: set[str] = set()
        self.add(*values)

    def add(self, *values: str) -> None:
        for value in filter(None, values):
            (self._keys if len(value) >= SHORTEST else self._words).add(_spellings(value))

    def add_parameters(self, parameters: Iterable[str]) -> None:
        """Each is `name=value` or a bare value, as a URL has it."""
        for parameter in parameters:
            *name, value = (
                unquote(part, errors="surrogateescape") for part in parameter.split("=", 1)
            )
            if name and not _KEY_NAME.search(name[0]) and _WORDS.fullmatch(value):
                self._words.add(_spellings(value))
            else:
                self.add(value)
            if name and len(value) >= _SHORTEST_NAMED and not self.found_in(value):
                self._parameters.add(rf"\b{_spellings(f'{name[0]}={value}')}(?!\w)")

    def hide(self, text: str) -> str:
        for pattern in sorted(self._keys | self._parameters, key=len, reverse=True):
            text = re.sub(pattern, HIDDEN, text, flags=re.IGNORECASE)
        return text

    def hide_in_message(self, message: str) -> str:
        message = self.hide(message)
        for pattern in sorted(self._words, key=len, reverse=True):
            whole = rf"(?:(?<![\w\[])|(?<=%3D)){pattern}(?!\w)"
            message = re.sub(whole, HIDDEN, message, flags=re.IGNORECASE)
        return message

    def found_in(self, text: str) -> bool:
        return self.hide(text) != text

    def strip(self, url: str) -> str:
        """A result's URL without the parameters that the engine copied from its own."""
        for pattern in self._parameters:
            url = re.sub(rf"(?<=[?&]){pattern}&|[?&]{pattern}$", "", url, flags=re.IGNORECASE)
        return url


def _spellings(value: str) -> str:
    """A pattern for the value, however a URL, HTML or JSON escapes each of its characters."""
    forms = (_forms(" ") | _forms("+") if char in " +" else _forms(char) for char in value)
    return "".join(f"(?:{'|'.join(sorted(each, key=len, reverse=True))})" for each in forms)


def _forms(char: str) -> set[str]:
    data = char.encode(errors="surrogateescape" if "\udc80" <= char <= "\udcff" else "replace")
    literals = {char, data.decode(errors="replace"), html.escape(char), json.dumps(char)[1:-1]}
    return {
        *map(re.escape, literals | ({"\\/"} if char == "/" else set())),
        "".join(f"%(?:25)*{byte:02x}" for byte in data),
        f"&#(?:0*{ord(char)}|x0*{ord(char):x});",
    }


def split(url: str) -> tuple[str, str]:
    """The address, and all that follows it."""
    address = match[0] if (match := _ADDRESS.match(url)) else ""
    return address, url[len(address) :]


def without_secrets(engine: str) -> str:
    """`KIND[=URL]` as it may be stored and shown."""
    address, rest = split(engine)

    def hide(match: re.Match[str]) -> str:
        if not _is_secret(engine, match[0]):
            return match[0]
        name, _, value = match[0].partition("=")
        return f"{name}={HIDDEN}" if value.strip("=") else HIDDEN

    return address + _PARAMETER.sub(hide, rest)


def without_password(url: str) -> str:
    """With the user and password hidden, unless a variable stands for the password."""
    return _USER_AND_PASSWORD.sub(
        lambda match: match[0] if _NAMED_PASSWORD.fullmatch(match[0]) else HIDDEN, url
    )


def secrets_of(engines: Iterable[str]) -> Secrets:
    secrets = Secrets()
    for engine in engines:
        hidden = [a for a in _PARAMETER.findall(split(engine)[1]) if _is_secret(engine, a)]
        # A server may take a key to end at either mark, or not.
        pieces = [piece for each in hidden for piece in re.split("[;#]", each)]
        secrets.add_parameters(each.rstrip("=") for each in {*hidden, *pieces})
    return secrets


def _is_secret(engine: str, parameter: str) -> bool:
    kind = engine.partition("=")[0].strip().lower()
    name, _, value = parameter.strip().partition("=")
    known = name.lower() in f"{_COMMON} {_HARMLESS.get(kind, '')}".split()
    if not value:  # a bare word may be a key, and so may base64 with its padding
        return not (known or VARIABLE.fullmatch(name))
    literal = VARIABLE.sub("", value)
    if kind == "opensearch":
        known, literal = known or "{searchTerms" in literal, _PLACEHOLDER.sub("", literal)
    return bool(literal) and not (known and _PLAIN.fullmatch(literal))
