"""Keeps keys out of whatever a server sends back."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import unquote

HIDDEN = "[hidden]"
SHORTEST = 6  # blanking anything shorter would garble ordinary words
_SHORTEST_NAMED = 3  # `id=1` is on too many sites to have come from the engine
_KEY_NAME = re.compile(r"key|token|secret|pass|pw|auth|sig|cred|id$", re.IGNORECASE)
_WORDS = re.compile(r"([^\W\dA-Z_]{1,15}([ +,_-]|$))+|([a-z\d-]+\.)+[a-z]{2,}")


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
