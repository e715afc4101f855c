"""Pages of different sites that have nearly the same text."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from deepsift.compress.minhash import HASHES, Hashes, Neighbours
from deepsift.sites.signals import PageSighting

_RELATED = 0.5  # the least share of shingles that two texts have in common


@dataclass(frozen=True, slots=True)
class TextCopy:
    pages: tuple[PageSighting, PageSighting]
    similarity: float

    @property
    def urls(self) -> tuple[str, ...]:
        return tuple(page.url for page in self.pages)


def find_copies(pages: Sequence[PageSighting]) -> dict[tuple[str, str], list[TextCopy]]:
    """For pairs of sites, a copy of each text that they share. `pages` are sorted by site.

    Of the sites with one text, each is paired with the first and with the one before it: all
    pairs would be quadratic, and these are enough to connect them.
    """
    data = b"".join(page.signals.sketch for page in pages)
    sketches = np.frombuffer(data, "<u4").reshape(-1, HASHES)
    copies = defaultdict(list)
    for family in _families(sketches):
        chosen = _one_page_a_site(pages, family)
        for at, rows in enumerate(chosen[1:]):
            for others in (chosen[other] for other in {0, at}):
                first, second, similarity = _closest(sketches, others, rows)
                a, b = pages[first], pages[second]
                if similarity >= _RELATED:
                    copies[a.site, b.site].append(TextCopy((a, b), similarity))
    return copies


def _one_page_a_site(pages: Sequence[PageSighting], family: Sequence[int]) -> list[list[int]]:
    """For each site, the rows of that page's versions."""
    urls = {pages[row].site: pages[row].url for row in family}
    rows: dict[str, list[int]] = {site: [] for site in urls}
    for row in family:
        if pages[row].url == urls[pages[row].site]:
            rows[pages[row].site].append(row)
    return list(rows.values())


def _closest(sketches: Hashes, these: list[int], those: list[int]) -> tuple[int, int, float]:
    """Of equally close pairs, the first."""
    others = sketches[those]
    shared = np.array([np.count_nonzero(others == sketches[row], axis=1) for row in these])
    this, that = divmod(int(shared.argmax()), len(those))
    return these[this], those[that], float(shared[this, that] / HASHES)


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
