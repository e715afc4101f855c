"""Counting a keyword in folded text, in any inflection."""

import re
from collections import Counter
from os.path import commonprefix

from deepsift.text.fold import fold
from deepsift.text.tokens import CJK, is_cjk, runs, stem, word_counts

_APART = 0.4  # what the parts of a phrase are worth when they do not stand together
_LETTER = f"[^\\W_{CJK}]"


class Pattern:
    """One keyword: a word or a phrase."""

    def __init__(self, keyword: str) -> None:
        folded = fold(keyword)
        self._parts = [_Part(word) for word in word_counts(folded)]
        whole = runs(folded)
        self._phrase = re.compile(r"[\W_]{0,3}".join(_Part(run).source for run in whole))
        self._is_phrase = len(self._parts) > 1

    def count(self, folded: str) -> float:
        apart = min((part.count(folded) for part in self._parts), default=0)
        if not apart or not self._is_phrase:
            return apart
        together = min(apart, len(self._phrase.findall(folded)))
        return together + _APART * min(apart - together, 3)


class _Part:
    def __init__(self, word: str) -> None:
        self._word, self._stem = word, stem(word)
        self._unspaced = is_cjk(word)
        start = re.escape(commonprefix([word, self._stem]))  # noqa: RUF071 (words, not paths)
        # The literal comes before the look-behind, so that the search can skip ahead to it.
        self.source = word if self._unspaced else f"{start}(?<!{_LETTER}{start}){_LETTER}*"
        self._pattern = re.compile(self.source)

    def count(self, folded: str) -> int:
        if self._unspaced:
            return folded.count(self._word)
        found = Counter(self._pattern.findall(folded))
        return sum(times for word, times in found.items() if stem(word) == self._stem)
