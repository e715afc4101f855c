"""The log of verdicts, and their effect on what is kept."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select

from deepsift.store import actors, frontier, pages, roles, sites, topics
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, chunks, update_each
from deepsift.store.db.schema import urls, verdicts
from deepsift.text.urls import is_platform, possible_sites
from deepsift.topic.judge import KEEP
from deepsift.topic.overrides import Overrides, VerdictValue

_MOST_NAMED = 1000  # sites, beyond which it is as quick to read the whole log
_FEW = 10


@dataclass(frozen=True, slots=True)
class StoredVerdict:
    id: int
    site: str
    page_id: int | None
    verdict: VerdictValue
    note: str
    given_at: float
    undone_at: float | None
    spares_customers: bool | None
    url: str | None
    label: str | None
    batch: int | None
    author: str | None


def add(
    tx: Transaction,
    topic: int,
    names: Sequence[str],
    page: int | None,
    said: VerdictValue,
    note: str,
    label: str | None = None,
) -> None:
    """One verdict for each site. Those that are given together are undone together."""
    row = {"topic_id": topic, "page_id": page, "verdict": said, "note": note, "label": label}
    batch = (tx.scalar(select(func.max(verdicts.c.id))) or 0) + 1
    rows = [{**row, "site": a, "spares_customers": page is None and is_platform(a)} for a in names]
    signed = {"given_at": time.time(), "author": actors.current().name}
    tx.execute(verdicts.insert().values(**signed, batch=batch, is_pending=True), rows)
    changed(tx, topic, frozenset(names))


def undo(tx: Transaction, topic: int, entries: Sequence[StoredVerdict]) -> None:
    undone = {"undone_at": time.time(), "is_pending": True}
    update_each(tx, verdicts, [{"at": entry.id, **undone} for entry in entries])
    changed(tx, topic, frozenset(entry.site for entry in entries))


def pending(tx: Transaction, topic: int) -> list[StoredVerdict]:
    """Those that were given or undone, and have not been followed up since."""
    return _where(tx, verdicts.c.topic_id == topic, verdicts.c.is_pending)


def settle(tx: Transaction, entries: Sequence[StoredVerdict]) -> None:
    """They have been followed up. One that was undone meanwhile stays pending."""
    query = verdicts.update().values(is_pending=False)
    for some in chunks(entry.id for entry in entries if entry.undone_at is None):
        tx.execute(query.where(verdicts.c.id.in_(some), verdicts.c.undone_at.is_(None)))
    for some in chunks(entry.id for entry in entries if entry.undone_at is not None):
        tx.execute(query.where(verdicts.c.id.in_(some)))


def reaching(topic: int, names: Collection[str] | None) -> list[ColumnElement[bool]]:
    """Conditions for at least the verdicts that bear on these sites or their pages, or on any."""
    if names is None or len(names) > _MOST_NAMED:
        return [verdicts.c.topic_id == topic]
    wider = verdicts.c.site.in_({each for name in names for each in possible_sites(name)})
    # One that was given on a platform's customer stays on that name when the two become one site.
    patterns = [f"%.{name}" for name in names] if len(names) < _FEW else ["%.%.%"]
    return [verdicts.c.topic_id == topic, or_(wider, *map(verdicts.c.site.like, patterns))]


def labels(
    tx: Transaction, topic: int, names: Collection[str] | None = None
) -> dict[str, str | None]:
    """That of each site's latest standing verdict. With `names`, others' may be left out."""
    query = select(verdicts.c.site, verdicts.c.label).where(*reaching(topic, names))
    rows = tx.execute(query.filter_by(page_id=None, undone_at=None).order_by(verdicts.c.id))
    return {site: label for site, label in rows}


def log(tx: Transaction, topic: int, names: Collection[str] | None = None) -> list[StoredVerdict]:
    """The oldest first. With `names`, those on other sites may be left out."""
    return _where(tx, *reaching(topic, names))


def after(tx: Transaction, topic: int, id: int) -> list[StoredVerdict]:
    return _where(tx, verdicts.c.topic_id == topic, verdicts.c.id > id)


def in_order(tx: Transaction, ids: Sequence[int]) -> list[StoredVerdict]:
    found = {each.id: each for each in _where(tx, verdicts.c.id.in_(ids))}
    return [found[id] for id in ids]


def latest_pages(tx: Transaction, topic: int, most: int) -> list[int]:
    """The pages that have last got their first standing verdict, the latest last."""
    query = select(verdicts.c.page_id).filter_by(topic_id=topic, undone_at=None)
    query = query.where(verdicts.c.page_id.is_not(None)).group_by(verdicts.c.page_id)
    return list(tx.scalars(query.order_by(func.min(verdicts.c.id).desc()).limit(most)))[::-1]


def _where(tx: Transaction, *conditions: ColumnElement[bool]) -> list[StoredVerdict]:
    own = verdicts.c["id", "site", "page_id", "verdict", "note", "given_at", "undone_at"]
    later = verdicts.c["label", "batch", "author"]
    columns = *own, verdicts.c.spares_customers, frontier.ADDRESS, *later
    query = select(*columns).select_from(verdicts).outerjoin(urls, urls.c.id == verdicts.c.page_id)
    rows = tx.execute(query.where(*conditions).order_by(verdicts.c.id))
    return [StoredVerdict(*row) for row in rows]


def overrides(tx: Transaction, topic: int, names: Collection[str] | None = None) -> Overrides:
    """With `names`, it holds only for these sites."""
    standing = [entry for entry in log(tx, topic, names) if entry.undone_at is None]
    on_sites = [entry for entry in standing if not entry.page_id]
    settings = topics.get(tx, topic).settings
    return Overrides(
        pages={entry.page_id: entry.verdict for entry in standing if entry.page_id},
        sites={entry.site: entry.verdict for entry in on_sites if not entry.spares_customers},
        platforms={entry.site: entry.verdict for entry in on_sites if entry.spares_customers},
        excluded=frozenset(settings["exclude"]),
        roles=roles.by_site(settings),
        log={entry.id: entry.verdict for entry in standing},
    )


def enforce(tx: Transaction, topic: int, site_ids: Collection[int] | None = None) -> None:
    """Bring the pages of these sites, or of all, in line with the rulings."""
    if site_ids is None:
        site_ids = tx.scalars(select(schema.sites.c.id).filter_by(topic_id=topic)).all()
    _enforce(tx, topic, site_ids, overrides(tx, topic))


def _enforce(tx: Transaction, topic: int, site_ids: Collection[int], current: Overrides) -> None:
    keeps_all = topics.get(tx, topic).settings["keep"] == "all"
    for some in chunks(site_ids):
        stale = [page for page in pages.on_sites(tx, some) if _is_stale(page, current)]
        kept = {a.lead.id: current.keeps(a.lead, keeps_all or a.score >= KEEP) for a in stale}
        rows = [{"at": page.lead.id, "ruling": current.of(page.lead)} for page in stale]
        update_each(tx, schema.pages, rows)
        pages.rescore(tx, {}, kept)
        # A discarded page was never archived, so the next crawl fetches it again.
        frontier.revisit(tx, [a.lead.id for a in stale if kept[a.lead.id] and not a.archived])


def _is_stale(page: pages.PageState, current: Overrides) -> bool:
    """A refit that began before a verdict may have changed the page's fate after it."""
    is_overruled = page.ruling is not None and page.kept != (page.ruling == "relevant")
    return is_overruled or current.of(page.lead) != page.ruling


def changed(tx: Transaction, topic: int, names: frozenset[str]) -> None:
    topics.revise(tx, topic)
    reached = sites.reached_by(tx, topic, names)
    _enforce(tx, topic, reached, overrides(tx, topic, reached.values()))
    sites.outdate(tx, reached)
