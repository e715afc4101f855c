"""Keywords come from crawled pages too, so no engine may read one as a command."""

import re

MAX_WORDS, MAX_LENGTH = 50, 400  # Brave's limits, the tightest
_OPERATORS = re.compile(r'["“”„«»():|*\\~^<>\[\]{}!?\x00-\x1f\x7f-\x9f\ud800-\udfff]')
_CONNECTIVES = frozenset({"AND", "OR", "NOT", "NEAR", "XOR"})


def clean_query(query: str) -> str:
    """Plain words: no `!bang`, `:language`, `<timeout`, `site:`, `-word`, quotes or `OR`."""
    words = (word.lstrip("-+&") for word in _OPERATORS.sub(" ", query).split())
    plain = [word.lower() if word in _CONNECTIVES else word for word in words if word]
    return " ".join(plain[:MAX_WORDS])[:MAX_LENGTH].strip()
