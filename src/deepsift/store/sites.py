"""A topic's sites. Each that it knows a URL of has a row."""

import time
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, fields

from sqlalchemy import ColumnElement, Table, bindparam, exists, func, or_, select

from deepsift.sites.state import SiteState
from deepsift.store.db.database import Transaction, chunks, insert_new, unlocked
from deepsift.store.db.schema import pages, sites, snapshots, urls
from deepsift.text.urls import is_within, possible_sites

_FEW = 20  # names, for which asking by pattern is quicker than reading all
IS_CAPTURED = exists().where(
    snapshots.c.topic_id == sites.c.topic_id, snapshots.c.site == sites.c.name
)


@dataclass(frozen=True, slots=True)
class StoredSite:
    id: int
    topic_id: int
    name: str
    state: SiteState
    state_since: float | None
    first_seen: float | None  # when it first gave a page
    last_seen: float | None


def ids(tx: Transaction, topic: int, names: Collection[str]) -> dict[str, int]:
    """Sites that are new get their rows."""
    ours = select(sites.c.name, sites.c.id).where(sites.c.topic_id == topic)
    queries = (ours.where(sites.c.name.in_(some)) for some in chunks(names))
    found = {name: id for query in queries for name, id in tx.execute(query)}
    if new := [name for name in names if name not in found]:
        shared = {"topic_id": topic, "added_at": time.time()}
        insert_new(tx, sites, [{"name": name, **shared} for name in new], "topic_id", "name")
        found |= ids(tx, topic, new)
    return found


def find(tx: Transaction, topic: int, name: str) -> StoredSite | None:
    query = select(*(sites.c[field.name] for field in fields(StoredSite)))
    row = tx.execute(query.where(sites.c.topic_id == topic, sites.c.name == name)).first()
    return StoredSite(*row) if row else None


def reached_by(tx: Transaction, topic: int, names: Collection[str]) -> dict[int, str]:
    """By id, the sites that may have a host which a verdict on one of these covers."""
    wider, endings = {a for name in names for a in possible_sites(name)}, [f".{a}" for a in names]
    query = select(sites.c.id, sites.c.name).where(sites.c.topic_id == topic)
    if len(names) <= _FEW:
        below = (sites.c.name.endswith(each, autoescape=True) for each in endings)
        query = query.where(or_(sites.c.name.in_(wider), *below))
    covered = frozenset(names)
    return {id: name for id, name in tx.execute(query) if name in wider or is_within(name, covered)}


def page_counts(tx: Transaction, topic: int) -> list[tuple[str, int, int]]:
    """Each site with pages, how many it has and how many are kept. Those with most kept lead."""
    kept = func.count().filter(pages.c.kept)
    query = select(sites.c.name, func.count(), kept).where(pages.c.topic_id == topic)
    query = query.join_from(pages, urls, urls.c.id == pages.c.id)
    query = query.join(sites, sites.c.id == urls.c.site_id).group_by(sites.c.name)
    return [(a, b, c) for a, b, c in tx.execute(query.order_by(kept.desc(), func.min(urls.c.host)))]


def on_sites(
    tx: Transaction, topic: int, names: Collection[str] | None, table: Table
) -> Iterator[ColumnElement[bool]]:
    """Conditions on a table's rows that together cover these sites, or all of the topic's.

    They name the topic only if they must, as SQLite would prefer its index to the sites'.
    """
    if names is None:
        yield table.c.topic_id == topic
    ours = select(sites.c.id).filter_by(topic_id=topic)
    for some in chunks(names or ()):
        yield table.c.site_id.in_(tx.scalars(ours.where(sites.c.name.in_(some))).all())


def outdated() -> dict[str, object]:
    """The values that have all that is derived from a site worked out again."""
    return {"is_stale": True, "study_due": time.time()}


def outdate(tx: Transaction, ids: Iterable[int]) -> None:
    for some in chunks(ids):
        tx.execute(sites.update().where(sites.c.id.in_(some)).values(outdated()))


def outdate_by_urls(tx: Transaction, url_ids: Iterable[int]) -> None:
    for theirs in _with_urls(url_ids):
        tx.execute(sites.update().where(theirs).values(outdated()))


def rescore(tx: Transaction, ids: Iterable[int]) -> None:
    """Only what listings show of these sites has changed, and nothing that a study reads."""
    for some in chunks(ids):
        _rescore(tx, sites.c.id.in_(some))


def rescore_by_urls(tx: Transaction, url_ids: Iterable[int]) -> None:
    for theirs in _with_urls(url_ids):
        _rescore(tx, theirs)


def restudy(tx: Transaction, ids: Iterable[int]) -> None:
    """Only what a study reads of these sites has changed."""
    for some in chunks(ids):
        _restudy(tx, sites.c.id.in_(some))


def restudy_by_urls(tx: Transaction, url_ids: Iterable[int]) -> None:
    for theirs in _with_urls(url_ids):
        _restudy(tx, theirs)


def restudy_named(tx: Transaction, topic: int, names: Iterable[str]) -> None:
    for some in chunks(names):
        _restudy(tx, (sites.c.topic_id == topic) & sites.c.name.in_(some))


def restudy_all(tx: Transaction, topic: int) -> None:
    _restudy(tx, sites.c.topic_id == topic)


def forget_summaries(tx: Transaction, url_ids: Iterable[int]) -> None:
    """They quote pages, and must go with them."""
    blank = {"title": "", "entry_title": "", "reasons": [], **outdated()}
    for theirs in _with_urls(url_ids):
        tx.execute(sites.update().where(theirs).values(blank))


def outdate_named(tx: Transaction, topic: int, admits: Callable[[str], bool] = bool) -> None:
    rows = tx.execute(select(sites.c.id, sites.c.name).where(sites.c.topic_id == topic))
    outdate(tx, [id for id, name in rows if admits(name)])


def _with_urls(url_ids: Iterable[int]) -> Iterator[ColumnElement[bool]]:
    for some in chunks(url_ids):
        yield sites.c.id.in_(select(urls.c.site_id).where(urls.c.id.in_(some)))


def _restudy(tx: Transaction, condition: ColumnElement[bool]) -> None:
    tx.execute(sites.update().where(condition).values(study_due=time.time()))


def _rescore(tx: Transaction, condition: ColumnElement[bool]) -> None:
    """One that a crawler is changing just now is outdated by that."""
    ids = unlocked(sites.c.id, condition, ~sites.c.is_stale)
    tx.execute(sites.update().where(sites.c.id.in_(ids)).values(is_stale=True))


def note_seen(tx: Transaction, times: Iterable[tuple[int, float | None]]) -> None:
    if rows := [{"at": id, "seen": at} for id, at in dict(times).items()]:
        first = func.coalesce(sites.c.first_seen, bindparam("seen"))
        query = sites.update().values(first_seen=first, last_seen=bindparam("seen"))
        tx.execute(query.where(sites.c.id == bindparam("at")), rows)


def forget_unlinked(tx: Transaction, topic: int) -> None:
    """Delete the sites of which no URL and no capture is left, with their signals."""
    linked = select(urls.c.site_id).where(urls.c.topic_id == topic, urls.c.site_id.is_not(None))
    unused = sites.c.id.not_in(linked), ~IS_CAPTURED
    tx.execute(sites.delete().where(sites.c.topic_id == topic, *unused))
