"""Pages of different sites that have nearly the same text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from deepsift.campaigns.traces import Sighting
from deepsift.compress.minhash import HASHES, Hashes, Neighbours

_RELATED = 0.5  # the least share of shingles that two texts have in common


@dataclass(frozen=True, slots=True)
class Copy:
    urls: tuple[str, str]
    similarity: float


def find_copies(pages: Sequence[Sighting]) -> dict[tuple[str, str], list[Copy]]:
    """For pairs of sites, a copy of each text that they share. `pages` are sorted by site.

    Of the sites with one text, each is paired with the first and with the one before it: all
    pairs would be quadratic, and these are enough to connect them.
    """
    data = b"".join(page.trace.sketch for page in pages)
    sketches = np.frombuffer(data, "<u4").reshape(-1, HASHES)
    copies = defaultdict(list)
    for family in _families(sketches):
        rows = list({pages[row].site: row for row in family}.values())
        for at, row in enumerate(rows[1:]):
            for other in {rows[0], rows[at]}:
                a, b = pages[other], pages[row]
                similarity = float(np.count_nonzero(sketches[row] == sketches[other]) / HASHES)
                if similarity >= _RELATED:
                    copies[a.site, b.site].append(Copy((a.url, b.url), similarity))
    return copies


def _families(sketches: Hashes) -> Iterable[list[int]]:
    """Each text joins the earlier one that it is most like, or else starts a family."""
    neighbours, families = Neighbours(sketches), dict[int, list[int]]()
    for row in range(len(sketches)):
        if nearest := neighbours.nearest(row, 1, _RELATED):
            families[nearest[0]].append(row)
        else:
            neighbours.add(row)
            families[row] = [row]
    return families.values()
