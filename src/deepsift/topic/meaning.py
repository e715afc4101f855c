"""What an anchor or a title means, for ranking leads whose words the topic has never met."""

from collections.abc import Sequence

import numpy as np

from deepsift.topic.encoder import Encoder, Matrix
from deepsift.topic.vectors import Floats

_MOST_CACHED = 50_000
_LONGEST = 100  # characters


class Meanings:
    """Sentence vectors of the first lines of cues, made in batches and cached."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._cache: dict[str, Matrix] = {}

    def of(self, cues: Sequence[str]) -> Matrix:
        texts = [cue.partition("\n")[0][:_LONGEST] for cue in cues]
        if len(self._cache) > _MOST_CACHED:
            self._cache = {}
        cache = self._cache
        new = [text for text in dict.fromkeys(texts) if text not in cache]
        cache.update(zip(new, self._encoder.encode(new), strict=True))
        return np.array([cache[text] for text in texts])

    def direction(self, cues: Sequence[str], scores: Floats, keywords: Sequence[str]) -> Floats:
        """Weights and an offset that give how like the topic a cue is, in standard deviations."""
        vectors = self.of([*cues, *keywords])
        good = np.append(scores, np.ones(len(keywords)))
        shares = good / (good.sum() + 1) - (1 - good) / ((1 - good).sum() + 1)
        weights = shares @ vectors
        usual = np.array(list(self._cache.values())[-5000:]) @ weights
        return np.asarray(np.append(weights, -usual.mean()) / max(float(usual.std()), 0.01))
