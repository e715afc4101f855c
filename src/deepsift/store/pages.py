"""A topic's pages, and what it thinks of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Integer,
    Select,
    bindparam,
    cast,
    exists,
    false,
    func,
    select,
    true,
)

from deepsift.page.parse import Link, Page
from deepsift.page.source import PageSource
from deepsift.store import frontier, sites
from deepsift.store.archive import Location
from deepsift.store.db.database import Transaction, chunks, stream, update_each
from deepsift.store.db.schema import captures, commits, fetches, pages, records, urls
from deepsift.store.page_sources import load_source
from deepsift.topic.leads import Lead
from deepsift.topic.overrides import Ruling

_JOINED = pages.join(urls, urls.c.id == pages.c.id).join(fetches, fetches.c.id == pages.c.fetch_id)
_RECORD = records.alias()
_HAS_KEPT_RECORD = exists().where(_RECORD.c.fetch_id == pages.c.fetch_id, _RECORD.c.kept)
# The twin of `is_on_topic` in Python.
ON_TOPIC = pages.c.kept | (pages.c.ruling.is_(None) & _HAS_KEPT_RECORD)
ARCHIVED = exists().where(captures.c.fetch_id == pages.c.fetch_id)


@dataclass(frozen=True, slots=True)
class StoredPage:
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
    main_text: str
    ruling: Ruling | None
    fetch_id: int
    source: PageSource


@dataclass(frozen=True, slots=True)
class PageState:
    """A page as learning sees it, without its content."""

    lead: Lead
    fetch_id: int
    score: float
    kept: bool
    template: int | None
    ruling: Ruling | None
    archived: bool

    @property
    def edition(self) -> tuple[int, bool]:
        """While it stays the same, so do the stored text and records."""
        return self.fetch_id, self.archived


def last_fetch(tx: Transaction) -> int:
    removed = tx.scalar(select(commits.c.last_fetch)) or 0
    return max(removed, tx.scalar(select(func.max(fetches.c.id))) or 0)


def new_fetch_ids(tx: Transaction, count: int) -> Sequence[int]:
    """Known beforehand, so that rows which refer to them can go in as one statement."""
    if tx.dialect.name == "sqlite":
        return range(first := last_fetch(tx) + 1, first + count)
    following = func.nextval(func.pg_get_serial_sequence("fetches", "id"))
    return sorted(
        tx.scalars(select(following).select_from(func.generate_series(1, cast(count, Integer))))
    )


def tell_index(tx: Transaction, ids: Collection[int]) -> None:
    """Do it last, as from here on other writers that do so wait for this commit."""
    if ids:
        sequence = next_sequence(tx)
        tx.execute(pages.update().where(pages.c.id.in_(ids)).values(sequence=sequence))


def set_languages(tx: Transaction, codes: Mapping[int, str]) -> None:
    update_each(tx, pages, [{"at": id, "language": code} for id, code in codes.items()])


def rescore(tx: Transaction, scores: Mapping[int, float], kept: Mapping[int, bool]) -> None:
    """Set new scores. `kept` holds only the pages where some fate changes."""
    update_each(tx, pages, [{"at": id, "score": score} for id, score in scores.items()])
    sites.rescore_by_urls(tx, scores)
    sites.outdate_by_urls(tx, kept)
    if kept:
        sequence = next_sequence(tx)
        rows = [{"at": id, "kept": keep, "sequence": sequence} for id, keep in kept.items()]
        update_each(tx, pages, rows)


def set_authority(tx: Transaction, values: Mapping[int, float]) -> None:
    update_each(tx, pages, [{"at": id, "authority": value} for id, value in values.items()])


def next_sequence(tx: Transaction) -> int:
    query = commits.update().values(sequence=commits.c.sequence + 1)
    return int(tx.execute(query.returning(commits.c.sequence)).scalar_one())


@cache
def _stored() -> Select[*tuple[Any, ...]]:
    """Built once: a search reads page after page, and building costs more than reading."""
    columns = [pages.c.id, pages.c.topic_id, frontier.ADDRESS, fetches.c.title, fetches.c.text]
    columns += [pages.c.score, pages.c.kept, pages.c.authority, pages.c.language]
    columns += [fetches.c.fetched_at, fetches.c.main_text, pages.c.ruling, pages.c.fetch_id]
    query = select(*columns, fetches.c.source).select_from(_JOINED)
    return query.where(pages.c.id.in_(bindparam("ids", expanding=True)))


def by_id(tx: Transaction, ids: Collection[int]) -> dict[int, StoredPage]:
    rows = (row for some in chunks(ids) for row in tx.execute(_stored(), {"ids": some}))
    return {row.id: _page(*row) for row in rows}


def _page(*values: Any) -> StoredPage:
    parts: list[Any] = [*values[:-1], load_source(values[-1])]
    return StoredPage(*parts)


def in_order(tx: Transaction, ids: Sequence[int]) -> Iterator[StoredPage]:
    for some in chunks(ids, 100):
        yield from map(by_id(tx, some).__getitem__, some)


def kept(tx: Transaction, topic: int) -> Iterator[StoredPage]:
    """The best first. Only ids are sorted, so that texts are streamed."""
    query = select(pages.c.id).where(pages.c.topic_id == topic, pages.c.kept)
    query = query.order_by(pages.c.ruling.is_(None), pages.c.score.desc(), pages.c.id)
    return in_order(tx, tx.scalars(query).all())


def merits(tx: Transaction, ids: Collection[int]) -> dict[int, tuple[float, float]]:
    """The score and the authority of those among these pages that are kept, or have a verdict."""
    query = select(pages.c.id, pages.c.score, pages.c.authority)
    query = query.where(pages.c.kept | (pages.c.ruling == "irrelevant"))
    rows = (row for some in chunks(ids) for row in tx.execute(query.where(pages.c.id.in_(some))))
    return {id: (score, authority) for id, score, authority in rows}


def sample(
    tx: Transaction, topic: int, first: int, last: int, more: Collection[int]
) -> list[PageState]:
    """The earliest pages, which lie nearest the keywords, the latest, and some `more`."""
    ours = select(pages.c.id).where(pages.c.topic_id == topic)
    ids = {*more, *tx.scalars(ours.order_by(pages.c.fetch_id).limit(first))}
    ids |= {*tx.scalars(ours.order_by(pages.c.fetch_id.desc()).limit(last))}
    return _states(tx, pages.c.id.in_(ids))


def on_sites(tx: Transaction, site_ids: Collection[int]) -> list[PageState]:
    return _states(tx, urls.c.site_id.in_(site_ids))


def doubtful(tx: Transaction, topic: int, bar: float, most: int) -> Sequence[int]:
    """The pages without a ruling, those whose scores lie nearest the bar first."""
    score, is_result = (
        pages.c.score,
        exists().where(urls.c.id == pages.c.id, urls.c.trial.is_not(None)),
    )
    query = select(func.abs(score - bar), pages.c.id).where(pages.c.topic_id == topic)
    query = query.where(pages.c.ruling.is_(None), ~is_result).limit(most)
    sides = [  # an index gives each in order
        query.where(pages.c.kept == kept, side).order_by(order, pages.c.id)
        for kept in (true(), false())
        for side, order in ((score >= bar, score.asc()), (score < bar, score.desc()))
    ]
    return [id for _, id in sorted(tuple(a) for side in sides for a in tx.execute(side))[:most]]


def awaiting_copy(tx: Transaction, ids: Collection[int]) -> list[PageState]:
    """Those of these pages that were found to be on topic after all, and queued for their copy."""
    return _states(tx, pages.c.id.in_(ids) & (urls.c.state == "queued") & ON_TOPIC & ~ARCHIVED)


def editions(tx: Transaction, ids: Collection[int]) -> dict[int, tuple[int, bool]]:
    query = select(pages.c.id, pages.c.fetch_id, ARCHIVED).where(pages.c.id.in_(ids))
    return {id: (fetch, bool(archived)) for id, fetch, archived in tx.execute(query)}


def _states(tx: Transaction, condition: ColumnElement[bool]) -> list[PageState]:
    query = select(*frontier.COLUMNS, pages.c.fetch_id, pages.c.score, pages.c.kept)
    query = query.add_columns(pages.c.template, pages.c.ruling, ARCHIVED)
    query = query.join_from(pages, urls, urls.c.id == pages.c.id).order_by(pages.c.fetch_id)
    return [
        PageState(frontier.lead_of(row), *row[-6:]) for row in tx.execute(query.where(condition))
    ]


def places(tx: Transaction, fetch: int) -> dict[str, Location]:
    """Where the archive holds a fetch's "response", and any "dom" and "screenshot"."""
    rows = tx.execute(select(captures).where(captures.c.fetch_id == fetch))
    return {row.kind: Location(row.file, row.start, row.length) for row in rows}


def tls(tx: Transaction, fetch: int) -> tuple[str | None, str | None]:
    """The SHA-256 of a fetch's certificate, and the code of any fault."""
    query = select(fetches.c.certificate, fetches.c.tls_fault).where(fetches.c.id == fetch)
    certificate, fault = tx.execute(query).one()
    return certificate, fault


def kept_within(tx: Transaction, topic: int, lengths: Iterable[int]) -> Iterator[int]:
    """How many are kept in each stretch of pages, in the order in which they were first fetched."""
    ours = pages.c.topic_id == topic, pages.c.first_fetch > bindparam("after")
    query = select(*pages.c["first_fetch", "kept"]).where(*ours).order_by(pages.c.first_fetch)
    part = query.limit(bindparam("length", type_=Integer)).subquery()
    totals, after = select(func.max(part.c.first_fetch), func.count().filter(part.c.kept)), 0
    for length in lengths:
        after, kept = tx.execute(totals, {"after": after, "length": length}).one()
        yield kept


def links(tx: Transaction, ids: Collection[int]) -> Iterator[tuple[int, str, list[str]]]:
    """Each page's id and URL, and the URLs that it links to."""
    query = select(pages.c.id, urls.c.url, fetches.c.links).select_from(_JOINED)
    for some in chunks(ids):
        for id, url, pairs in tx.execute(query.where(pages.c.id.in_(some)).order_by(pages.c.id)):
            yield id, url, [target for target, _ in pairs]


def as_parsed(tx: Transaction, ids: Collection[int]) -> Iterator[tuple[int, Page]]:
    """Each page's id, and the page as the judge read it. Its contacts are among its links."""
    query = select(pages.c.id, urls.c.url, *fetches.c["title", "text", "links", "source"])
    for some in chunks(ids):
        rows = tx.execute(query.select_from(_JOINED).where(pages.c.id.in_(some)))
        for id, url, title, text, pairs, source in rows:
            found = tuple(Link(*pair) for pair in pairs)
            yield id, Page(url, title, text, found, source=load_source(source))


def kept_urls(tx: Transaction, topic: int, most: int | None = None) -> Iterator[tuple[int, str]]:
    """With their ids, the earliest first."""
    query = select(pages.c.id, urls.c.url).join_from(pages, urls, urls.c.id == pages.c.id)
    query = query.where(pages.c.topic_id == topic, pages.c.kept).order_by(pages.c.fetch_id)
    yield from ((id, url) for id, url in stream(tx, query.limit(most)))


def kept_links(tx: Transaction, topic: int) -> Iterator[tuple[str, list[str]]]:
    query = select(urls.c.url, fetches.c.links).select_from(_JOINED)
    for url, pairs in stream(tx, query.where(pages.c.topic_id == topic, pages.c.kept)):
        yield url, [target for target, _ in pairs]
