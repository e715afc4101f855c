"""`${DEEPSIFT_SECRET_NAME}` in a URL: stored as written, and filled in when it is used."""

import os
import re
from urllib.parse import quote

from deepsift.errors import InputError

# No other name is read, or whoever may change a topic could have any variable sent to them.
VARIABLE = re.compile(r"\$\{(DEEPSIFT_SECRET_\w+)\}", re.ASCII)
_MISWRITTEN = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}|\$\{?DEEPSIFT_")


class UnsetVariableError(InputError):
    """The URL may be saved, but this process cannot use it."""


def expand(url: str) -> str:
    """Values are escaped, unless one is the whole URL. A colon may part user and password."""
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
