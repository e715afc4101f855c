"""Each site's templates and repeated lines, learned as its pages arrive."""

import secrets
from collections import OrderedDict

from deepsift.page.records import Paths, Record, path_of_twin, records_by_twin
from deepsift.page.templates import ALIKE, Repeats, fingerprint, likeness
from deepsift.page.tree import Dom
from deepsift.store import site_memory
from deepsift.store.db.database import Database, Transaction
from deepsift.store.site_memory import PageTemplate, SiteLayout
from deepsift.text.urls import site_of_url
from deepsift.topic.skimming import SiteYield

_SITES_IN_MEMORY = 1000
_MOST_TEMPLATES = 12


class SiteMemory:
    def __init__(self, layout: SiteLayout) -> None:
        self.repeats = Repeats(layout.repeats)
        self.trap_counters = layout.trap_counters
        self.view_rules = set(layout.view_rules)
        self._templates = [(each, frozenset(each.shapes)) for each in layout.templates]
        self._saved = self._version()
        self.harvest = SiteYield()
        self.last_template: int | None = None  # a skimmed page is taken to have it too

    @property
    def record_paths(self) -> Paths:
        return tuple((shapes, each.path) for each, shapes in self._templates if each.path)

    def template_of(self, dom: Dom) -> int | None:
        shapes = dom.read(fingerprint)
        alike = (each.id for each, known in self._templates if likeness(shapes, known) >= ALIKE)
        found = next(alike, None) or self._add(PageTemplate(secrets.randbits(52), sorted(shapes)))
        self.last_template = found
        return found

    def records_of(self, dom: Dom, template: int | None) -> tuple[Record, ...]:
        listing = dom.read(records_by_twin, paths := self.record_paths)
        if listing.path and template and not path_of_twin(dom, paths):
            self._add(PageTemplate(template, sorted(dom.read(fingerprint)), listing.path))
        return listing.records

    def news(self) -> SiteLayout | None:
        """Its make-up, if that has changed since this was last asked."""
        if self._saved == self._version():
            return None
        self._saved = self._version()
        templates = [template for template, _ in self._templates]
        rules = sorted(self.view_rules)
        return SiteLayout(sorted(self.repeats.marks), templates, self.trap_counters, rules)

    def _add(self, template: PageTemplate) -> int | None:
        if len(self._templates) == _MOST_TEMPLATES:
            return None
        self._templates.append((template, frozenset(template.shapes)))
        return template.id

    def _version(self) -> tuple[object, ...]:
        trap_counters = dict(self.trap_counters.owed), set(self.trap_counters.held)
        return len(self.repeats.marks), len(self._templates), trap_counters, set(self.view_rules)


class SiteMemoryCache:
    def __init__(self, database: Database, topic: int) -> None:
        self._database, self._topic = database, topic
        self._sites: OrderedDict[str, SiteMemory] = OrderedDict()
        self._touched: set[str] = set()

    def of(self, url: str) -> SiteMemory:
        name = site_of_url(url)
        if name not in self._sites:
            with self._database.read() as tx:
                self._sites[name] = SiteMemory(site_memory.load(tx, self._topic, name))
        self._sites.move_to_end(name)
        self._touched.add(name)
        return self._sites[name]

    def mostly_keeps(self, url: str) -> bool:
        site = self._sites.get(site_of_url(url))
        return site is not None and 2 * site.harvest.kept > site.harvest.pages

    def save(self, tx: Transaction) -> None:
        news = {name: layout for name in self._touched if (layout := self._sites[name].news())}
        site_memory.save(tx, self._topic, news)
        self._touched.clear()
        while len(self._sites) > _SITES_IN_MEMORY:
            self._sites.popitem(last=False)
