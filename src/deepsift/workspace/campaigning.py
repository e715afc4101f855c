"""From a survey of sites to rows of contacts and campaigns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from deepsift.campaigns.groups import Group, group
from deepsift.campaigns.ids import Entry, inherit
from deepsift.campaigns.owners import Site
from deepsift.campaigns.points import Key, Point
from deepsift.errors import WorkspaceError
from deepsift.store import campaigns, topics
from deepsift.store.database import Database, Transaction
from deepsift.workspace.reports import moment
from deepsift.workspace.rows.campaigns import Campaign, Contact, Tie
from deepsift.workspace.survey import Survey


def list_contacts(sites: Iterable[Site]) -> list[Contact]:
    """Those on most sites first. Each is spelt as on the first page that has it."""
    places: defaultdict[Key, dict[str, tuple[str, str]]] = defaultdict(dict)
    for site in sites:
        for point, url in site.mentions:
            places[point.kind, point.value].setdefault(url, (site.name, point.written))
    rows = (_contact(*key, found) for key, found in places.items())
    return sorted(rows, key=lambda row: (-len(row.sites), -row.pages, row.kind, row.value))


def _contact(kind: str, value: str, places: Mapping[str, tuple[str, str]]) -> Contact:
    url, (_, written) = next(iter(places.items()))
    sites = tuple(sorted({site for site, _ in places.values()}))
    return Contact(kind=kind, value=value, written=written, sites=sites, pages=len(places), url=url)


def list_campaigns(
    database: Database, topic: int, survey: Survey
) -> tuple[list[Campaign], dict[int, Entry]]:
    """The campaigns, and what has become of every id that was ever given."""
    groups = group(survey.sites, survey.templates)
    ids, entries = _number(database, topic, [each.sites for each in groups])
    contacts = _contacts_of(groups, survey.sites)
    with database.read() as tx:
        return [_campaign(tx, survey, *a) for a in zip(ids, groups, contacts, strict=True)], entries


def _number(
    database: Database, topic: int, groups: Sequence[tuple[str, ...]]
) -> tuple[list[int], dict[int, Entry]]:
    with database.read() as tx:
        known = campaigns.entries(tx, topic)
        ids, entries = inherit(known, groups, campaigns.unused_id(tx))
    if entries != known:
        with suppress(WorkspaceError), database.write() as tx:  # it may be read-only
            known = campaigns.entries(tx, topic)  # another reader may have been quicker
            ids, entries = inherit(known, groups, campaigns.unused_id(tx))
            if any(each.id == topic for each in topics.every(tx).values()):
                changed = {id: entry for id, entry in entries.items() if entry != known.get(id)}
                campaigns.save_entries(tx, topic, changed)
    return ids, entries


def _contacts_of(groups: Sequence[Group], sites: Sequence[Site]) -> list[list[Contact]]:
    group_of = {name: at for at, each in enumerate(groups) for name in each.sites}
    owner = {key: group_of[a.name] for a in sites if a.name in group_of for key in a.own}
    found: list[list[Contact]] = [[] for _ in groups]
    for contact in list_contacts(sites):
        if (key := Point(contact.kind, contact.value, contact.written).key) in owner:
            found[owner[key]].append(contact)
    return found


def _campaign(
    tx: Transaction, survey: Survey, id: int, found: Group, contacts: Sequence[Contact]
) -> Campaign:
    pages = [page for site in found.sites for page in survey.kept[site]]
    carriers = {site for contact in contacts for site in contact.sites}
    return Campaign(
        id=id,
        sites=found.sites,
        pages=len(pages),
        first_seen=moment(campaigns.first_fetched(tx, [page.fetch_id for page in pages])),
        last_seen=moment(max(page.fetched_at for page in pages)),
        ties=tuple(
            Tie(sites=a.sites, kind=a.kind, reason=a.reason, urls=a.urls) for a in found.bonds
        ),
        contacts=tuple(contacts),
        advertised_on=tuple(sorted(carriers.difference(found.sites))),
    )
