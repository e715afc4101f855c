"""Which pages get only a glance. Most of a crawl is on large sites that have nothing on topic.

A skimmed page is still searched for the keywords and scored by its words, and its text and links
are stored. It is spared the costlier signs of a scam, and does not bring the next fit nearer.
"""

from dataclasses import dataclass

_ENOUGH = 30  # pages of a site, which are all read in full
_FEW_KEPT = 0.02
_SAMPLED = 16  # one in so many is read in full all the same, so that the site stays in the fit
DULL = 0.1  # a score


@dataclass(slots=True)
class SiteYield:
    """What one site has given."""

    pages: int = 0
    kept: int = 0

    def add(self, *, kept: bool) -> None:
        self.pages += 1
        self.kept += kept

    @property
    def is_barren(self) -> bool:
        return self.pages >= _ENOUGH and self.kept <= _FEW_KEPT * self.pages

    def may_skim(self, page_id: int) -> bool:
        return self.is_barren and page_id % _SAMPLED != 0
