"""Link analysis: which pages do the others point to?"""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.sparse import csr_array

from deepsift.text.urls import host_of
from deepsift.topic.vectors import Floats

_DAMPING = 0.85
_OWN_SITE = 0.2  # a site's links to itself are mostly menus


def authority(numbers: Mapping[str, int], links: Iterable[tuple[str, Iterable[str]]]) -> Floats:
    """PageRank on a scale from 0 to 1, for the URLs that `numbers` counts from 0."""
    size = len(numbers)
    edges = np.fromiter(
        (
            (numbers[source], numbers[target], host_of(source) == host_of(target))
            for source, targets in links
            for target in targets
            if target in numbers and source in numbers
        ),
        dtype=np.dtype((np.int32, 3)),
    )
    source, target, own = edges.T
    shares = np.where(own, _OWN_SITE, 1) / np.bincount(source, minlength=size)[source]
    flow = csr_array((shares, (target, source)), shape=(size, size))
    rank = np.ones(size)
    for _ in range(30):
        rank = 1 + _DAMPING * (flow @ rank)
    return np.asarray(1 - 1 / rank)
