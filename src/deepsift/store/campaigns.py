"""The pages that grouping looks at, their traces, and the ids of campaigns."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any

from sqlalchemy import exists, func, select

from deepsift.campaigns.ids import Entry
from deepsift.campaigns.points import Point
from deepsift.campaigns.traces import VERSION, Trace
from deepsift.page.parse import Link, Page
from deepsift.store.database import Transaction, chunks, upsert
from deepsift.store.schema import campaigns, captures, fetches, pages, records, traces, urls


@dataclass(frozen=True, slots=True)
class Listed:
    fetch_id: int
    url: str
    kept: bool
    template: int | None
    fetched_at: float
    archived: bool
    kept_records: frozenset[int]


@dataclass(frozen=True, slots=True)
class Source:
    """What a trace is made from."""

    page: Page
    main_text: str
    records: Mapping[int, tuple[str, Sequence[str]]]


@dataclass(frozen=True, slots=True)
class Traced:
    trace: Trace
    basis: str  # changes with anything but the fetch itself that the trace depends on


def listed(tx: Transaction, topic: int) -> list[Listed]:
    """Every page that is not excluded, the oldest first."""
    chosen = _kept_records(tx, topic)
    archived = exists().where(captures.c.fetch_id == pages.c.fetch_id)
    page = pages.c
    query = select(
        page.fetch_id, urls.c.url, page.kept, page.template, fetches.c.fetched_at, archived
    )
    query = (
        query.select_from(pages)
        .join(urls, urls.c.id == pages.c.id)
        .join(fetches, fetches.c.id == pages.c.fetch_id)
    )
    query = query.where(pages.c.topic_id == topic, pages.c.ruling.is_distinct_from("excluded"))
    return [
        Listed(id, url, kept, template, at, copied, frozenset(chosen.get(id, ())))
        for id, url, kept, template, at, copied in tx.execute(query.order_by(pages.c.id))
    ]


def _kept_records(tx: Transaction, topic: int) -> dict[int, list[int]]:
    query = select(records.c.fetch_id, records.c.id)
    query = query.join_from(pages, records, pages.c.fetch_id == records.c.fetch_id)
    is_allowed = pages.c.ruling.is_(None) | (pages.c.ruling == "relevant")
    found = defaultdict(list)
    for fetch, id in tx.execute(query.where(pages.c.topic_id == topic, records.c.kept, is_allowed)):
        found[fetch].append(id)
    return found


def first_fetched(tx: Transaction, fetch_ids: Collection[int]) -> float:
    """When any of the pages with these fetches was first fetched."""
    query = select(func.min(fetches.c.fetched_at))
    query = query.join_from(pages, fetches, fetches.c.url_id == pages.c.id)
    times = (tx.scalar(query.where(pages.c.fetch_id.in_(some))) for some in chunks(fetch_ids))
    return min(filter(None, times), default=0)


def sources(tx: Transaction, fetch_ids: Collection[int]) -> Iterator[tuple[int, Source]]:
    parts: defaultdict[int, dict[int, tuple[str, Sequence[str]]]] = defaultdict(dict)
    listings = select(records).where(records.c.fetch_id.in_(fetch_ids)).order_by(records.c.id)
    for row in tx.execute(listings):
        parts[row.fetch_id][row.id] = row.text, row.links
    query = select(fetches, urls.c.url).join_from(fetches, urls, urls.c.id == fetches.c.url_id)
    for row in tx.execute(query.where(fetches.c.id.in_(fetch_ids))):
        page = Page(row.url, row.title, row.text, tuple(Link(*pair) for pair in row.links))
        yield row.id, Source(page, row.main_text, parts[row.id])


def load_traces(tx: Transaction, fetch_ids: Collection[int]) -> dict[int, Traced]:
    query = select(traces).where(traces.c.version == VERSION)
    return {
        row.fetch_id: _traced(row.contacts, row.sketch)
        for some in chunks(fetch_ids)
        for row in tx.execute(query.where(traces.c.fetch_id.in_(some)))
    }


def _traced(contacts: Mapping[str, Any], sketch: bytes) -> Traced:
    adverts = {id: [Point(*each) for each in points] for id, points in contacts["adverts"]}
    points = [Point(*each) for each in contacts["points"]]
    return Traced(Trace(points, adverts, sketch), contacts["basis"])


def save_traces(tx: Transaction, made: Mapping[int, Traced]) -> None:
    """A fetch that was deleted while it was being read gets none."""
    rows = [
        {"fetch_id": id, "version": VERSION, **_plain(made[id])}
        for id in tx.scalars(select(fetches.c.id).where(fetches.c.id.in_(list(made))))
    ]
    upsert(tx, traces, rows, "version", "contacts", "sketch")


def _plain(traced: Traced) -> dict[str, Any]:
    trace = traced.trace
    adverts = [(id, [*map(astuple, points)]) for id, points in trace.adverts.items()]
    contacts = {"points": [*map(astuple, trace.points)], "adverts": adverts, "basis": traced.basis}
    return {"contacts": contacts, "sketch": trace.sketch}


def entries(tx: Transaction, topic: int) -> dict[int, Entry]:
    query = select(campaigns).where(campaigns.c.topic_id == topic)
    rows = tx.execute(query.order_by(campaigns.c.id))
    return {row.id: Entry(tuple(row.sites), row.merged_into) for row in rows}


def unused_id(tx: Transaction) -> int:
    return (tx.scalar(select(func.max(campaigns.c.id))) or 0) + 1


def save_entries(tx: Transaction, topic: int, changed: Mapping[int, Entry]) -> None:
    rows = [
        {"id": id, "topic_id": topic, "sites": entry.sites, "merged_into": entry.merged_into}
        for id, entry in changed.items()
    ]
    upsert(tx, campaigns, rows, "sites", "merged_into")
