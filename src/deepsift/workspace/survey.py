"""A topic's sites as grouping sees them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from deepsift.campaigns import owners
from deepsift.campaigns.groups import Templates
from deepsift.campaigns.traces import Sighting
from deepsift.store import sites
from deepsift.store.database import Database
from deepsift.store.signals import PageVersion
from deepsift.store.sites import Makeup
from deepsift.workspace.history import PageHistory, histories, telling


@dataclass(frozen=True, slots=True)
class Survey:
    sites: Sequence[owners.Site]
    kept: Mapping[str, Sequence[PageHistory]]
    templates: Templates


def survey(database: Database, topic: int) -> Survey:
    by_site = {
        site: [page for page in pages if page.ruling != "excluded"]
        for site, pages in histories(database, topic).items()
    }
    kept = {site: [page for page in pages if page.kept] for site, pages in by_site.items()}
    sightings = (
        _sighting(site, page)
        for site, pages in by_site.items()
        for page in telling(pages)
        if page.latest.reading
    )
    discarded = {site: len(pages) - len(kept[site]) for site, pages in by_site.items()}
    with database.read() as tx:
        templates = {a: _templates(sites.load(tx, topic, a), b) for a, b in kept.items() if b}
    return Survey(owners.study(sightings, discarded), kept, templates)


def _sighting(site: str, page: PageHistory) -> Sighting:
    def seen(version: PageVersion) -> Sighting:
        records = version.kept_records if page.is_on_topic else frozenset()
        dates = version.first_seen, version.last_seen
        return Sighting(site, version.url, page.kept, version.trace, records, *dates)

    return replace(seen(page.latest), earlier=[*map(seen, page.earlier)])


def _templates(makeup: Makeup, kept: Sequence[PageHistory]) -> list[frozenset[int]]:
    """The site's commonest template, and those that it had before."""
    [(commonest, _)] = Counter(page.latest.template for page in kept).most_common(1)
    ids = {commonest}
    ids |= {a.template for page in kept if page.latest.template == commonest for a in page.earlier}
    return [frozenset(each.shapes) for each in makeup.templates if each.id in ids]
