"""The brand's say in the scores of a topic's pages."""

from collections.abc import Sequence

from deepsift.options import CrawlOptions
from deepsift.page.parse import Page
from deepsift.page.tree import Dom
from deepsift.sites.signal_kinds import family_of
from deepsift.store import brand, frontier, roles, site_signals
from deepsift.store.db.database import Transaction
from deepsift.text.urls import site_of, site_of_url
from deepsift.topic.brand import BrandJudge, is_shady
from deepsift.topic.leads import Lead
from deepsift.topic.originals import Originals
from deepsift.topic.text_features import HIT

_MOST_LATE = 1000  # pages in one fit


class BrandSay:
    """In a topic without a brand it has none, and costs nothing."""

    def __init__(self, tx: Transaction, topic: int, options: CrawlOptions) -> None:
        self._topic, self._official = topic, options.official
        self.has_brand = bool(options.brand or options.official)
        self._seeks_scams = bool(options.brand) and options.seek != "subject"
        self._judge = BrandJudge(options.brand, roles.by_site(dict(options)))
        self._pages: dict[int, tuple[str, bool]] = {}  # its site, and if it only names the brand
        self.reload(tx)

    def reload(self, tx: Transaction) -> None:
        if self.has_brand:
            read = [brand.official_site(tx, self._topic, domain) for domain in self._official]
            shown = site_signals.of_sites(tx, self._topic, {*map(site_of, self._official)})
            ids = (each.value for each in shown if family_of(each.kind) == "analytics")
            icons = (each.value for each in shown if each.kind == "favicon" and each.value)
            self._judge.know(Originals(read, ids, icons), brand.traces(tx, self._topic))

    def study(
        self, id: int, page: Page, keywords: Sequence[str], hits: Sequence[float], *, examples: bool
    ) -> None:
        """Other keywords and examples say what else the user is after, which is not held down."""
        if not self.has_brand:
            return
        self._judge.study(id, page)
        names = [*map(self._judge.is_name, keywords)]
        found = [is_name for is_name, times in zip(names, hits, strict=True) if times >= HIT]
        only_names = all(found) if found else all(names) and not examples
        is_held = self._seeks_scams and only_names and not is_shady(page)
        self._pages[id] = site_of_url(page.url), is_held

    def study_source(self, id: int, dom: Dom) -> None:
        if self._official:
            self._judge.study_source(id, dom)

    def catch_up(self, tx: Transaction) -> list[int]:
        """Take up what other writers and the sites' signals tell.

        Returns pages that were judged before their site gave itself away.
        """
        if not self.has_brand:
            return []
        self.reload(tx)
        shown = site_signals.with_values(tx, self._topic, self._judge.telling_values)
        known = frontier.look_up(tx, self._topic, {each.url for each in shown})
        for each in (a for a in shown if a.url in known):
            self._judge.note_signal(known[each.url][0].id, each.site, each.kind, each.value)
        return brand.discarded_on(tx, self._topic, self._judge.posing_sites)[:_MOST_LATE]

    def keep_only(self, sample: Sequence[Lead]) -> None:
        self._pages = {a.id: self._pages[a.id] for a in sample if a.id in self._pages}

    def score(self, id: int, judged: float) -> float:
        if id not in self._pages:
            return judged
        site, only_names = self._pages[id]
        return self._judge.score(site, judged, only_names=only_names)

    def record_scores(self, id: int, judged: Sequence[float]) -> list[float]:
        site, only_names = self._pages.get(id, ("", False))
        return [self._judge.share(site, only_names=only_names) * each for each in judged]

    def save(self, tx: Transaction) -> None:
        brand.save_traces(tx, self._topic, self._judge.take_unsaved())
