"""What in a text speaks for a topic, in the text's own spelling."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from deepsift.text.fold import fold
from deepsift.text.tokens import word_counts
from deepsift.topic.disguises import as_written
from deepsift.topic.judge import Judge
from deepsift.topic.matching import Pattern
from deepsift.topic.text_features import Vectorizer

_MOST_FOR, _MOST_AGAINST = 8, 4
_LEAST_WEIGHT = 0.001


def keyword_hits(keywords: Sequence[str], text: str) -> Iterator[tuple[str, str, int, bool]]:
    """Each spelling of a keyword: the keyword, the spelling, its count and whether it is weak."""
    folded = fold(text)
    found = [(word, each) for word in keywords for each in _sightings(word, folded)]
    written = as_written(text, [(start, end) for _, (start, end, _) in found])
    counts = Counter(
        (word, " ".join(spelling.split()), weak)
        for (word, (_, _, weak)), spelling in zip(found, written, strict=True)
    )
    return ((word, spelling, n, weak) for (word, spelling, weak), n in counts.most_common())


def _sightings(keyword: str, folded: str) -> Sequence[tuple[int, int, bool]]:
    pattern = Pattern(keyword)
    if (whole := pattern.sightings(folded)) or not pattern.count(folded):
        return whole
    parts = (Pattern(word).sightings(folded) for word in word_counts(fold(keyword)))
    return [(start, end, True) for part in parts for start, end, _ in part]  # they stand apart


def weightiest(judge: Judge, title: str, text: str) -> list[tuple[str, float]]:
    """The words that added most to a page's likeness, then those that took most away."""
    vectorizer = Vectorizer(())
    vector = vectorizer.page(title, text).vector
    shares = judge.weights[vector.slots] * vector.values
    names = [vectorizer.vocabulary.names.get(slot, "") for slot in vector.slots.tolist()]
    order = [at for at in np.argsort(-shares).tolist() if names[at]]
    chosen = [at for at in order[:_MOST_FOR] if shares[at] >= _LEAST_WEIGHT]
    chosen += [at for at in order[-_MOST_AGAINST:] if shares[at] <= -_LEAST_WEIGHT]
    return [(names[at], float(shares[at])) for at in chosen]
