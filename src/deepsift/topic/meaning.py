"""What an anchor or a title means, for ranking leads whose words the topic has never met."""

from collections.abc import Sequence

import numpy as np

from deepsift.topic.encoder import Encoder, Matrix
from deepsift.topic.vectors import Floats

_MOST_CACHED = 50_000
_LONGEST = 100  # characters


class Meanings:
    """Sentence vectors of the first lines of link texts, made in batches and cached."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cache: dict[str, Matrix] = {}

    def of(self, links: Sequence[str]) -> Matrix:
        texts = [link.partition("\n")[0][:_LONGEST] for link in links]
        if len(self._cache) > _MOST_CACHED:
            self._cache = {}
        cache = self._cache
        new = [text for text in dict.fromkeys(texts) if text not in cache]
        cache.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([cache[text] for text in texts])

    def direction(self, links: Sequence[str], scores: Floats, keywords: Sequence[str]) -> Floats:
        """Weights and an offset that give how like the topic a link is, in standard deviations."""
        vectors = self.of([*links, *keywords])
        good = np.append(scores, np.ones(len(keywords)))
        shares = good / (good.sum() + 1) - (1 - good) / ((1 - good).sum() + 1)
        weights = shares @ vectors
        usual = np.array(list(self._cache.values())[-5000:]) @ weights
        return np.asarray(np.append(weights, -usual.mean()) / max(float(usual.std()), 0.01))
