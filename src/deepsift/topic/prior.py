"""What scams have in common, as scripts/train_prior.py learned it. That script gives the credit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from deepsift.topic.clues import Clues
from deepsift.topic.vectors import Floats, dense, sparse, stack

_SUREST = 4  # log odds; a page's style alone never settles it


@dataclass(frozen=True, slots=True)
class Readings:
    """Pages as the prior sees them, a row each."""

    words: csr_array
    has_hit: NDArray[np.bool_]
    stance: Floats  # above 0 it sells, solicits or impersonates; below, it talks
    keywords: Floats  # where they stand, and the stance of the words around them
    sites: Sequence[str]
    is_unguided: NDArray[np.bool_]


@dataclass(frozen=True)
class Prior:
    words: Floats  # for the stance
    signs: Floats
    subject: Floats  # for each word, how much it belongs to fraud, be it done or reported
    seeking: Floats  # the weights of `suspicion.topic_measures`
    stages: Sequence[Floats]  # those of `Suspicion.by_keywords`, then of each round by likeness

    def read(self, pages: Sequence[Clues]) -> Readings:
        said = (self.words.take(a.features.vector.slots) @ a.features.vector.values for a in pages)
        stance = np.fromiter(said, float) + [page.signs @ self.signs for page in pages]
        keywords = [(*a.placing, a.near @ self.signs[: len(a.near)]) for a in pages]
        return Readings(
            stack([page.vector for page in pages]),
            np.array([page.features.has_hit for page in pages], bool),
            stance.clip(-_SUREST, _SUREST),
            np.array(keywords, float).reshape(len(pages), 5),
            [page.site for page in pages],
            np.array([page.is_unguided for page in pages], bool),
        )

    def save(self, file: IO[bytes]) -> None:
        np.savez_compressed(
            file,
            words=sparse(self.words),
            signs=self.signs,
            subject=sparse(self.subject),
            seeking=self.seeking,
            first=self.stages[0],
            rounds=np.array(self.stages[1:]),
        )


@cache
def shipped() -> Prior:
    with files(__package__).joinpath("prior.npz").open("rb") as file, np.load(file) as arrays:
        words, subject = dense(arrays["words"]), dense(arrays["subject"])
        stages = [arrays["first"], *arrays["rounds"]]
        return Prior(words, arrays["signs"], subject, arrays["seeking"], stages)
