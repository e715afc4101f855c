"""Counting a keyword in folded text, in any inflection or disguise."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix

from deepsift.text.fold import fold
from deepsift.text.tokens import CJK, is_cjk, runs, stem, word_counts
from deepsift.topic.disguises import DisguiseSighting, disguised

# What the parts of a phrase are worth when they stand apart, how often, and within what distance.
_APART, _MOST_APART, _NEAR = 0.4, 3, 120
# A doubtful spelling adds to a sure one. Alone, however often, it is far too little to keep a page.
_WEAK, _WEAK_ALONE = 0.25, 0.04
_LETTER = f"[^\\W_{CJK}]"


class Pattern:
    """One keyword: a word or a phrase."""

    def __init__(self, keyword: str) -> None:
        folded = fold(keyword)
        self._parts = [_Part(word) for word in word_counts(folded)]
        whole = runs(folded)
        self._phrase = re.compile(r"[\W_]{0,3}".join(_Part(run).source for run in whole))
        self._is_phrase = len(self._parts) > 1
        self._disguised = disguised(keyword)

    def count(self, folded: str) -> float:
        weak = [sighting.weak for sighting in self._disguised.find(folded)]
        together = apart = min((part.count(folded) for part in self._parts), default=0)
        if apart and self._is_phrase:
            together = min(apart, len(self._phrase.findall(folded)))
            apart = self._count_near(folded, together + _MOST_APART)
        together += weak.count(False)
        sure = together + _APART * min(max(apart - together, 0), _MOST_APART)
        return sure + (_WEAK * min(sum(weak), 2) if together else _WEAK_ALONE * any(weak))

    def _count_near(self, folded: str, enough: int) -> int:
        """How often all the parts stand in one passage."""
        first, *others = self._parts
        passages = (folded[max(0, at - _NEAR) : at + _NEAR] for at in first.starts(folded))
        near = (text for text in passages if all(part.count(text) for part in others))
        return len(list(islice(near, enough)))

    def sightings(self, folded: str) -> list[DisguiseSighting]:
        """Where the whole keyword stands, plain or disguised, in order."""
        plain = [
            DisguiseSighting(*match.span(), weak=False)
            for match in self._phrase.finditer(folded)
            if match[0] and all(part.count(match[0]) for part in self._parts)
        ]
        return sorted({*plain, *self._disguised.find(folded)})


class _Part:
    def __init__(self, word: str) -> None:
        self._word, self._stem = word, stem(word)
        self._unspaced = is_cjk(word)
        start = re.escape(commonprefix([word, self._stem]))  # noqa: RUF071 (words, not paths)
        # The literal comes before the look-behind, so that the search can skip ahead to it.
        self.source = word if self._unspaced else f"{start}(?<!{_LETTER}{start}){_LETTER}*"
        self._pattern = re.compile(self.source)

    def starts(self, folded: str) -> Iterator[int]:
        found = self._pattern.finditer(folded)
        return (each.start() for each in found if self._unspaced or stem(each[0]) == self._stem)

    def count(self, folded: str) -> int:
        if self._unspaced:
            return folded.count(self._word)
        found = Counter(self._pattern.findall(folded))
        return sum(times for word, times in found.items() if stem(word) == self._stem)
