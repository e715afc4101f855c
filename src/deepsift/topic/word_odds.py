"""What each word of an anchor or a snippet says about the page behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from deepsift.topic.vectors import Floats, Vector, stack

_DOUBT = 1.0  # added to a word's weight on either side, so that one passing mention says little
_SUREST = 3


@dataclass(frozen=True)
class WordOdds:
    """For each word, the log ratio of its weight on pages of the topic to that on other pages.

    The judge's weights are differences, and so favour the words that most of the topic's pages
    have. An anchor is often a name that only a few have, which a ratio counts in full.
    """

    odds: Floats = field(default_factory=lambda: np.zeros(0))  # by slot; 0 if no page had the word

    @classmethod
    def of(cls, pages: Sequence[Vector], scores: Floats) -> "WordOdds":
        if not pages:
            return cls()
        words, rate = stack(pages).T, (scores.sum() + 1) / (len(scores) + 2)
        good, bad = words @ scores / rate, words @ (1 - scores) / (1 - rate)
        seen, odds = np.flatnonzero(good != bad), np.zeros(len(good))  # few of all the slots
        odds[seen] = np.log((good[seen] + _DOUBT) / (bad[seen] + _DOUBT)).clip(-_SUREST, _SUREST)
        return cls(odds)

    def weigh(self, text: Vector) -> tuple[float, float]:
        """The mean log odds of a text's words, and the share of them that no page has had."""
        if not len(self.odds):
            return 0.0, 0.0
        odds, shares = self.odds.take(text.slots), text.values**2
        return float(shares.dot(odds)), float(shares.dot(odds == 0))
