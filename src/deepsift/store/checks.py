"""Which URLs a watch rechecks, what it knew of them, and which rechecks went wrong."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, func, or_, select

from deepsift.errors import Reason
from deepsift.page.parse import Link
from deepsift.store import pages as stored_pages
from deepsift.store import reasons, site_news
from deepsift.store.db.database import Transaction, chunks, update_each, upsert
from deepsift.store.db.schema import captures, checks, fetches, marks, pages, sites, urls, verdicts
from deepsift.store.frontier import URGENT, State, requeue
from deepsift.store.pages import ON_TOPIC

_SERVER_GONE = (502, 503, 504, *range(520, 531))  # said of a whole site, by what stands before it
_FIRST = 4e18  # a priority above even that of seeds
_WITH_STATE = urls.outerjoin(pages, pages.c.id == urls.c.id).outerjoin(
    checks, checks.c.id == urls.c.id
)


@dataclass(frozen=True, slots=True)
class PreviousVersion:
    """What is stored of a URL that is about to be fetched again."""

    version: stored_pages.StoredPage | None  # None if whatever comes may take its place
    is_held: bool  # on topic, with its copy in the archive
    is_known: bool
    was_rendered: bool
    down: bool
    is_away: bool  # it is marked as unchecked or moved
    conditions: tuple[tuple[str, str], ...]
    links: tuple[Link, ...]  # of the version


@dataclass(frozen=True, slots=True)
class FailedRecheck:
    """A recheck that gave no page."""

    id: int
    url: str
    state: State
    reason: Reason
    redirect_to: str | None
    checked_at: float
    was_down: bool
    is_on_topic: bool
    last_kind: str | None  # of its latest mark
    last_detail: str | None
    was_answered: bool  # in this round


def is_barred(state: State, reason: Reason) -> bool:
    """Whether we may not ask for the page, which shows nothing either way."""
    if reason.code == "bot_wall":
        return True
    if reason.at_robots:
        return reason.code == "http_status" and reason.status not in _SERVER_GONE
    return state == "skipped" or reason.status == 429


def _has_capture(kind: str) -> ColumnElement[bool]:
    return exists().where(captures.c.fetch_id == pages.c.fetch_id, captures.c.kind == kind)


def _last_mark(column: str) -> ColumnElement[Any]:
    latest = select(marks.c[column]).where(marks.c.page_id == urls.c.id).order_by(marks.c.id.desc())
    return latest.limit(1).scalar_subquery()


def is_watched(tx: Transaction, topic: int) -> bool:
    return tx.scalar(select(checks.c.id).where(checks.c.topic_id == topic).limit(1)) is not None


def mark_known(tx: Transaction, topic: int) -> list[int]:
    """Note the pages on topic. Returns those that neither a watch nor a person has seen."""
    is_known = exists().where(checks.c.id == pages.c.id, checks.c.known)
    query = select(pages.c.id, exists().where(verdicts.c.page_id == pages.c.id))
    query = query.where(pages.c.topic_id == topic, ON_TOPIC, ~is_known)
    rows = tx.execute(query.order_by(pages.c.fetch_id)).all()
    upsert(tx, checks, [{"id": id, "topic_id": topic, "known": True} for id, _ in rows], "known")
    return [id for id, has_verdict in rows if not has_verdict]


def queue(tx: Transaction, topic: int, most: int, *, elsewhere: bool = False) -> None:
    """See that up to `most` rechecks are queued, the least recently checked first.

    `elsewhere` takes them only from live sites that have none yet.
    """
    pending = select(func.count()).where(checks.c.topic_id == topic, checks.c.pending)
    ids = _due(tx, topic, max(0, most - (tx.scalar(pending) or 0)), elsewhere)
    now, fresh = time.time(), {"state": "queued", "attempts": 0, "not_before": 0}
    fresh |= reasons.values(None)
    places = [{"at": id, "priority": URGENT - 64 * place, **fresh} for place, id in enumerate(ids)]
    update_each(tx, urls, places)
    # Those left from an interrupted round are checked now too.
    waiting = checks.update().where(checks.c.topic_id == topic, checks.c.pending)
    tx.execute(waiting.values(checked_at=now))
    rows = [{"id": id, "topic_id": topic, "checked_at": now, "pending": True} for id in ids]
    upsert(tx, checks, rows, "checked_at", "pending")


def queue_first(tx: Transaction, topic: int, ids: Sequence[int]) -> None:
    """Queue rechecks before all else. One that is still queued keeps count of its attempts."""
    for some in chunks(ids):
        requeue(tx, urls.c.id.in_(some), urls.c.state != "queued")
    update_each(tx, urls, [{"at": id, "priority": _FIRST - 1024 * n} for n, id in enumerate(ids)])
    rows = [{"id": id, "topic_id": topic, "checked_at": time.time(), "pending": True} for id in ids]
    upsert(tx, checks, rows, "checked_at", "pending")


def was_queued(tx: Transaction, id: int, since: float) -> bool:
    return (tx.scalar(select(checks.c.checked_at).where(checks.c.id == id)) or 0) >= since


def count_watched(tx: Transaction, topic: int) -> int:
    """The rechecks that are queued, and those that a larger budget would have had room for."""
    pending = select(func.count()).where(checks.c.topic_id == topic, checks.c.pending)
    others = select(func.count()).select_from(_watched(topic).subquery())
    return sum(tx.execute(query).scalar_one() for query in (pending, others))


def _watched(topic: int) -> Select[tuple[int]]:
    """Pages on topic, where such pages were found or may be listed, and followed sites' entries."""
    found, origin = urls.alias(), urls.alias()
    parents = select(found.c.parent).join_from(pages, found, found.c.id == pages.c.id)
    parents = parents.where(pages.c.topic_id == topic, ON_TOPIC).correlate(None)
    is_moved_seed = (urls.c.via == "redirect") & exists().where(
        origin.c.id == urls.c.parent, origin.c.via == "seed"
    )
    is_list = urls.c.via.in_(["parent", "feed", "sitemap"]) & (
        (urls.c.state == "fetched") | checks.c.checked_at.is_not(None)
    )
    is_hub = or_(urls.c.via == "seed", is_moved_seed, is_list, urls.c.id.in_(parents))
    is_hub |= urls.c.id.in_(site_news.entries(topic))
    query = select(urls.c.id).select_from(_WITH_STATE).where(urls.c.topic_id == topic)
    return query.where(
        (urls.c.state != "queued")
        | pages.c.id.is_not(None),  # a seed that failed is queued already
        checks.c.pending.is_not(True),
        urls.c.trial.is_(None),
        urls.c.reason_code.is_distinct_from("pruned"),
        urls.c.reason_code.is_distinct_from("withdrawn"),
        pages.c.ruling.is_distinct_from("excluded"),
        ON_TOPIC | is_hub,
    )


def _due(tx: Transaction, topic: int, most: int, elsewhere: bool) -> list[int]:
    query, found = _watched(topic), urls.alias()
    fetched_at = select(func.max(fetches.c.fetched_at)).where(fetches.c.url_id == urls.c.id)
    if elsewhere:
        live = select(sites.c.id).where(sites.c.topic_id == topic, sites.c.state == "live")
        busy = select(found.c.site_id).join(checks, checks.c.id == found.c.id).correlate(None)
        query = query.where(urls.c.site_id.in_(live.except_(busy.where(checks.c.pending))))
    last = func.coalesce(checks.c.checked_at, fetched_at.scalar_subquery(), 0)
    return list(tx.scalars(query.order_by(last, urls.c.id).limit(most)))


def previous_versions(tx: Transaction, ids: Collection[int]) -> dict[int, PreviousVersion]:
    """For those among these URLs that are rechecks, or whose copy is evidence."""
    seen = select(fetches.c.url_id).where(fetches.c.url_id.in_(ids))
    if not ids or not (ids := set(tx.scalars(seen))):
        return {}  # as in nearly every batch of an ordinary crawl
    columns = [ON_TOPIC.label("on_topic"), _has_capture("response").label("archived")]
    columns += [_has_capture("dom").label("rendered"), _last_mark("kind").label("mark")]
    query = select(urls.c.id, checks.c.pending, checks.c.known, checks.c.down, *columns)
    rows = tx.execute(query.select_from(_WITH_STATE).where(urls.c.id.in_(ids))).all()
    versions = stored_pages.by_id(tx, ids)
    return {
        row.id: _before(tx, row, versions.get(row.id))
        for row in rows
        if row.pending or (row.on_topic and row.archived)
    }


def _before(
    tx: Transaction, row: Row[*tuple[object, ...]], version: stored_pages.StoredPage | None
) -> PreviousVersion:
    needs_copy = row.on_topic and not row.archived
    may_ask = row.pending and not (row.down or needs_copy)
    return PreviousVersion(
        version=None if needs_copy else version,
        is_held=bool(row.on_topic and row.archived),
        is_known=bool(row.known),
        was_rendered=row.rendered,
        down=bool(row.down),
        is_away=row.mark in ("unchecked", "moved"),
        conditions=_conditions(tx, row.id) if may_ask else (),
        links=_links(tx, version.fetch_id) if version else (),
    )


def _links(tx: Transaction, fetch: int) -> tuple[Link, ...]:
    pairs = tx.scalar(select(fetches.c.links).where(fetches.c.id == fetch))
    return tuple(Link(*pair) for pair in pairs or ())


def _conditions(tx: Transaction, url: int) -> tuple[tuple[str, str], ...]:
    query = select(fetches.c.conditions).where(fetches.c.url_id == url, fetches.c.status == 200)
    query = query.where(fetches.c.reason_code.is_(None)).order_by(fetches.c.id.desc())
    return tuple((name, value) for name, value in tx.scalar(query.limit(1)) or ())


def close(tx: Transaction, ids: Collection[int], *, down: bool | None = None) -> None:
    """Conclude rechecks. Without `down`, they have shown nothing either way."""
    values = {"pending": False} | ({} if down is None else {"down": down})
    for some in chunks(ids):
        tx.execute(checks.update().where(checks.c.id.in_(some)).values(values))


def failures(tx: Transaction, topic: int) -> list[FailedRecheck]:
    latest = select(fetches.c.status).where(
        fetches.c.url_id == urls.c.id, fetches.c.fetched_at >= checks.c.checked_at
    )
    status = latest.order_by(fetches.c.id.desc()).limit(1).scalar_subquery()
    columns: list[ColumnElement[Any]] = [urls.c.redirect_to, checks.c.checked_at, checks.c.down]
    columns += [ON_TOPIC, _last_mark("kind"), _last_mark("detail"), status.is_not(None)]
    columns += [*urls.c["id", "url", "state"]]
    query = select(*columns, *reasons.columns(urls)).select_from(
        checks.join(urls, urls.c.id == checks.c.id).outerjoin(pages, pages.c.id == urls.c.id)
    )
    query = query.where(checks.c.topic_id == topic, checks.c.pending)
    rows = tx.execute(query.where(urls.c.state.not_in(["queued", "claimed"])).order_by(urls.c.id))
    return [
        FailedRecheck(a.id, a.url, a.state, reasons.read(a) or Reason("other"), *a[:7])
        for a in rows
    ]


def was_answered(tx: Transaction, since: float) -> bool:
    """Whether some site has answered any topic since that time."""
    query = select(fetches.c.fetched_at).where(fetches.c.status < 500)
    return (tx.scalar(query.order_by(fetches.c.id.desc()).limit(1)) or 0) >= since
