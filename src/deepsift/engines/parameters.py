"""Which parts of an engine's URL are secret: every parameter that is not known to be harmless."""

import re
from collections.abc import Iterable

from deepsift.engines.secrets import HIDDEN, Secrets
from deepsift.engines.variables import VARIABLE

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
