"""A topic's sites as grouping sees them. Pages are traced when they are first asked about."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

from deepsift.campaigns import owners
from deepsift.campaigns.traces import Sighting, Trace, trace
from deepsift.errors import WorkspaceError
from deepsift.page.repeats import pruned
from deepsift.store import campaigns, sites
from deepsift.store.campaigns import Listed, Traced
from deepsift.store.database import Database, chunks
from deepsift.store.sites import Makeup
from deepsift.text.urls import site_of_url

_WITNESSES = 4  # discarded pages of a site that are read, to learn what all its pages show
_BATCH = 200  # pages traced between two transactions


@dataclass(frozen=True, slots=True)
class Survey:
    sites: Sequence[owners.Site]
    kept: Mapping[str, Sequence[Listed]]
    templates: Mapping[str, Set[int]]


def survey(database: Database, topic: int) -> Survey:
    by_site = defaultdict(list)
    with database.read() as tx:
        for page in campaigns.listed(tx, topic):
            by_site[site_of_url(page.url)].append(page)
        kept = {site: [page for page in pages if page.kept] for site, pages in by_site.items()}
        makeups = {site: sites.load(tx, topic, site) for site in kept if kept[site]}
    chosen = {page: site for site, pages in by_site.items() for page in _telling(pages)}
    repeats = {site: frozenset(makeup.repeats) for site, makeup in makeups.items()}
    traces = _traces(database, {a: repeats.get(site, frozenset()) for a, site in chosen.items()})
    sightings = (
        Sighting(site, page.url, page.kept, traces[page.fetch_id], page.kept_records)
        for page, site in chosen.items()
        if page.fetch_id in traces
    )
    discarded = {site: len(pages) - len(kept[site]) for site, pages in by_site.items()}
    templates = {site: _template(makeup, kept[site]) for site, makeup in makeups.items()}
    return Survey(owners.study(sightings, discarded), kept, templates)


def _telling(pages: Sequence[Listed]) -> Iterator[Listed]:
    yield from (page for page in pages if page.kept or page.kept_records)
    rest = [page for page in pages if not (page.kept or page.kept_records)]
    yield from sorted(rest, key=lambda page: not owners.is_front(page.url))[:_WITNESSES]


def _template(makeup: Makeup, kept: Sequence[Listed]) -> frozenset[int]:
    [(commonest, _)] = Counter(page.template for page in kept).most_common(1)
    return next((frozenset(a.shapes) for a in makeup.templates if a.id == commonest), frozenset())


def _traces(database: Database, repeats: Mapping[Listed, Set[int]]) -> dict[int, Trace]:
    """A page gains its full text when it is archived, and its site's frame is learned slowly."""
    bases = {page.fetch_id: f"{page.archived:d} {len(marks)}" for page, marks in repeats.items()}
    frames = {page.fetch_id: marks for page, marks in repeats.items()}
    with database.read() as tx:
        known = campaigns.load_traces(tx, bases)
    stale = [id for id, basis in bases.items() if id not in known or known[id].basis != basis]
    for some in chunks(stale, _BATCH):
        with database.read() as tx:
            made = {
                id: Traced(trace(a.page, pruned(a.main_text, frames[id]), a.records), bases[id])
                for id, a in campaigns.sources(tx, some)
            }
        known |= made
        with suppress(WorkspaceError), database.write() as tx:  # it may be read-only
            campaigns.save_traces(tx, made)
    return {id: each.trace for id, each in known.items()}
