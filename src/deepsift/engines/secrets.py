"""Keeps keys out of whatever a server sends back."""

import re
from collections.abc import Iterable
from urllib.parse import quote

SHORTEST = 6  # blanking anything shorter would garble ordinary words


class Secrets:
    def __init__(self, values: Iterable[str] = ()) -> None:
        self._spellings: set[str] = set()
        self.add(*values)

    def add(self, *values: str) -> None:
        for value in values:
            if len(value) >= SHORTEST:
                self._spellings |= {value, quote(value), quote(value, safe="")}

    def hide(self, text: str) -> str:
        for spelling in sorted(self._spellings, key=len, reverse=True):
            text = re.sub(re.escape(spelling), "[hidden]", text, flags=re.IGNORECASE)
        return text

    def found_in(self, text: str) -> bool:
        return self.hide(text) != text
