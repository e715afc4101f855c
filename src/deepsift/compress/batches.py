"""Texts in batches small enough to bound the memory, and to sort inside the processor's cache."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

_CHARACTERS = 200_000


def batches(texts: Sequence[str]) -> Iterator[slice]:
    ends = np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    starts = np.flatnonzero(np.diff(ends // _CHARACTERS, prepend=-1)).tolist()
    return (slice(start, end) for start, end in pairwise([*starts, len(texts)]))
