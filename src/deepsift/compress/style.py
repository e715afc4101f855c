"""How a text is put, apart from what it is about: its common words and marks, with the rest masked.

A class's subjects drift with time, and its manner far less. After Stamatatos's text distortion.
"""

import re
from collections import Counter
from collections.abc import Sequence

from deepsift.text.tokens import CJK

_TOKEN = re.compile(rf"[^\W{CJK}]+|\S")
_WORDS = 300
_MASK = "\1"


def common_words(prepared: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(word for text in prepared for word in set(_TOKEN.findall(text)))
    return tuple(sorted(counts, key=lambda word: (-counts[word], word))[:_WORDS])


def masked(prepared: Sequence[str], words: Sequence[str]) -> list[str]:
    """A character for each word, so that n-grams of characters serve for those of words."""
    signs = {word: chr(at) for at, word in enumerate(words, ord(_MASK) + 1)}
    return ["".join([signs.get(a, _MASK) for a in _TOKEN.findall(text)]) for text in prepared]
