"""What a topic makes of a text before anything is learned: its words and its keyword hits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from deepsift.text.fold import fold
from deepsift.text.tokens import Script, is_cjk, script_of, word_counts
from deepsift.topic.matching import Pattern
from deepsift.topic.vectors import Vector, Vocabulary

_LEAD = 300  # characters at the top of a page, which count twice


@dataclass(frozen=True, slots=True)
class Reading:
    vector: Vector
    hits: tuple[float, ...]  # for each keyword
    evidence: float  # how strongly the keywords alone speak for the text, from 0 to 1
    script: Script


class Reader:
    def __init__(self, keywords: Sequence[str]) -> None:
        self.keywords = tuple(keywords)
        self.vocabulary = Vocabulary()
        self._patterns = [Pattern(keyword) for keyword in keywords]
        self.cue = lru_cache(maxsize=50_000)(self._read)

    def page(self, title: str, text: str) -> Reading:
        return self._read(f"{title}\n{title}\n{text[:_LEAD]}\n{text}")

    def _read(self, text: str) -> Reading:
        folded = fold(text)
        counts = word_counts(folded)
        hits = tuple(pattern.count(folded) for pattern in self._patterns)
        # Repeats of one keyword count for less and less, and a long text needs more of them.
        needed = 0.5 + counts.total() / 300
        doubt = math.prod(1 - 0.8 * times / (times + needed) for times in hits)
        return Reading(self.vocabulary.vector(counts), hits, 1 - doubt, script_of(folded))

    def counted(self, text: str) -> float:
        """The plain rule: five hits keep a page, or one in Chinese, where hits are scarcer."""
        folded = fold(text)
        pairs = zip(self.keywords, self._patterns, strict=True)
        hits = sum(
            int(pattern.count(folded)) * (5 if is_cjk(word) else 1) for word, pattern in pairs
        )
        return hits / (hits + 5)
