"""Fetches, the pages that they gave, and what the topic thinks of those."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Select, func, select

from deepsift.page.parse import Page
from deepsift.store import frontier
from deepsift.store.archive import Location
from deepsift.store.database import Transaction, chunks, update_each, upsert
from deepsift.store.index import Change, Document
from deepsift.store.schema import captures, commits, fetches, pages, urls
from deepsift.topic.leads import Lead

DISCARDED_TEXT = 20_000  # characters stored of a page that is not kept
_JOINED = pages.join(urls, urls.c.id == pages.c.id).join(fetches, fetches.c.id == pages.c.fetch_id)


@dataclass(frozen=True, slots=True)
class Copy:
    """What only a kept page has."""

    location: Location
    language: str | None


@dataclass(frozen=True, slots=True)
class Fetch:
    """One request. It has a `page` if it gave one, and a `copy` if that page is kept."""

    url_id: int
    at: float
    status: int | None
    reason: str = ""
    address: str = ""
    page: Page | None = None
    score: float = 0.0
    copy: Copy | None = None


@dataclass(frozen=True, slots=True)
class Stored:
    id: int
    topic_id: int
    url: str
    title: str
    text: str
    score: float
    kept: bool
    authority: float
    language: str | None
    fetched_at: float


@dataclass(frozen=True, slots=True)
class Standing:
    """A page as learning sees it, without its content."""

    lead: Lead
    fetch_id: int
    score: float
    kept: bool
    archived: bool


def save(tx: Transaction, topic: int, run: int, batch: Sequence[Fetch]) -> None:
    if not batch:
        return
    # Writers take turns, so ids can be handed out here and the rows go in as one statement.
    first = (tx.scalar(select(func.max(fetches.c.id))) or 0) + 1
    numbered = dict(enumerate(batch, first))
    tx.execute(fetches.insert(), [_fetch_row(id, run, fetch) for id, fetch in numbered.items()])
    _note_captures(tx, {id: fetch.copy.location for id, fetch in numbered.items() if fetch.copy})
    sequence = _next_sequence(tx)
    rows = [
        {
            "id": fetch.url_id,
            "topic_id": topic,
            "fetch_id": id,
            "score": fetch.score,
            "kept": fetch.copy is not None,
            "language": fetch.copy and fetch.copy.language,
            "sequence": sequence if fetch.copy else None,
        }
        for id, fetch in numbered.items()
        if fetch.page
    ]
    upsert(tx, pages, rows, "fetch_id", "score", "kept", "language", "sequence")


def _fetch_row(id: int, run: int, fetch: Fetch) -> dict[str, Any]:
    page = fetch.page or Page("", "", "")
    return {
        "id": id,
        "url_id": fetch.url_id,
        "run_id": run,
        "fetched_at": fetch.at,
        "status": fetch.status,
        "reason": fetch.reason,
        "address": fetch.address,
        "title": page.title,
        "links": [(link.url, link.anchor) for link in page.links],
        "text": page.text if fetch.copy else page.text[:DISCARDED_TEXT],
    }


def _note_captures(tx: Transaction, locations: Mapping[int, Location]) -> None:
    rows = [
        {"fetch_id": id, "file": at.file, "start": at.offset, "length": at.length}
        for id, at in locations.items()
    ]
    upsert(tx, captures, rows)


def complete(tx: Transaction, standing: Standing, page: Page, copy: Copy) -> None:
    """Give a page that was first discarded all that a kept page has."""
    update_each(tx, fetches, [{"at": standing.fetch_id, "text": page.text}])
    update_each(tx, pages, [{"at": standing.lead.id, "language": copy.language}])
    _note_captures(tx, {standing.fetch_id: copy.location})


def rescore(tx: Transaction, scores: Mapping[int, float], kept: Mapping[int, bool]) -> None:
    """Set new scores. `kept` holds only the pages whose fate changes."""
    update_each(tx, pages, [{"at": id, "score": score} for id, score in scores.items()])
    if kept:
        sequence = _next_sequence(tx)
        rows = [{"at": id, "kept": keep, "sequence": sequence} for id, keep in kept.items()]
        update_each(tx, pages, rows)


def set_authority(tx: Transaction, values: Mapping[int, float]) -> None:
    update_each(tx, pages, [{"at": id, "authority": value} for id, value in values.items()])


def _next_sequence(tx: Transaction) -> int:
    query = commits.update().values(sequence=commits.c.sequence + 1)
    return int(tx.execute(query.returning(commits.c.sequence)).scalar_one())


def last_change(tx: Transaction) -> int:
    return tx.scalar(select(func.max(pages.c.sequence))) or 0


def changes(tx: Transaction, after: int) -> Iterator[Change]:
    """What the index must do to catch up."""
    query = _stored().add_columns(pages.c.sequence).where(pages.c.sequence > after)
    for *values, sequence in tx.execute(query.order_by(pages.c.sequence)):
        page = Stored(*values)
        document = Document(page.id, page.topic_id, page.url, page.title, page.text)
        yield Change(sequence, page.id, document if page.kept else None)


def _stored() -> Select[*tuple[Any, ...]]:
    columns = [pages.c.id, pages.c.topic_id, urls.c.url, fetches.c.title, fetches.c.text]
    columns += [pages.c.score, pages.c.kept, pages.c.authority, pages.c.language]
    return select(*columns, fetches.c.fetched_at).select_from(_JOINED)


def by_id(tx: Transaction, ids: Collection[int]) -> dict[int, Stored]:
    rows = (
        row for some in chunks(ids) for row in tx.execute(_stored().where(pages.c.id.in_(some)))
    )
    return {row.id: Stored(*row) for row in rows}


def in_order(tx: Transaction, ids: Sequence[int], at_once: int = 100) -> Iterator[Stored]:
    for some in chunks(ids, at_once):
        yield from map(by_id(tx, some).__getitem__, some)


def kept(tx: Transaction, topic: int) -> Iterator[Stored]:
    """The best first. Only ids are sorted, so that texts are streamed."""
    query = select(pages.c.id).where(pages.c.topic_id == topic, pages.c.kept)
    return in_order(tx, tx.scalars(query.order_by(pages.c.score.desc(), pages.c.id)).all())


def merits(tx: Transaction, ids: Collection[int]) -> dict[int, tuple[float, float]]:
    """The score and the authority of those among these pages that are kept."""
    query = select(pages.c.id, pages.c.score, pages.c.authority).where(pages.c.kept)
    rows = (row for some in chunks(ids) for row in tx.execute(query.where(pages.c.id.in_(some))))
    return {id: (score, authority) for id, score, authority in rows}


def count(tx: Transaction, topic: int) -> tuple[int, int]:
    """How many pages were fetched, and how many of them are kept."""
    query = select(func.count(), func.count().filter(pages.c.kept))
    fetched, kept = tx.execute(query.where(pages.c.topic_id == topic)).one()
    return fetched, kept


def count_by_host(tx: Transaction, topic: int) -> list[tuple[str, int, int]]:
    query = select(urls.c.host, func.count(), func.count().filter(pages.c.kept))
    query = query.join_from(pages, urls, urls.c.id == pages.c.id).where(pages.c.topic_id == topic)
    return [
        (host, fetched, kept) for host, fetched, kept in tx.execute(query.group_by(urls.c.host))
    ]


def sample(tx: Transaction, topic: int, first: int, last: int) -> list[Standing]:
    """The earliest pages, which lie nearest the keywords, and the latest."""
    ours = select(pages.c.id).where(pages.c.topic_id == topic)
    ids = {*tx.scalars(ours.order_by(pages.c.fetch_id).limit(first))}
    ids |= {*tx.scalars(ours.order_by(pages.c.fetch_id.desc()).limit(last))}
    archived = captures.c.fetch_id.is_not(None)
    query = select(*frontier.COLUMNS, pages.c.fetch_id, pages.c.score, pages.c.kept, archived)
    query = query.join_from(pages, urls, urls.c.id == pages.c.id).order_by(pages.c.fetch_id)
    query = query.outerjoin(captures, captures.c.fetch_id == pages.c.fetch_id)
    rows = tx.execute(query.where(pages.c.id.in_(ids)))
    return [Standing(frontier.lead_of(row), *row[-4:]) for row in rows]


def links(tx: Transaction, ids: Collection[int]) -> Iterator[tuple[int, str, list[str]]]:
    """Each page's id and URL, and the URLs that it links to."""
    query = select(pages.c.id, urls.c.url, fetches.c.links).select_from(_JOINED)
    for some in chunks(ids):
        for id, url, pairs in tx.execute(query.where(pages.c.id.in_(some))):
            yield id, url, [target for target, _ in pairs]


def kept_urls(tx: Transaction, topic: int) -> dict[str, int]:
    query = select(urls.c.url, pages.c.id).join_from(pages, urls, urls.c.id == pages.c.id)
    return {url: id for url, id in tx.execute(query.where(pages.c.topic_id == topic, pages.c.kept))}
