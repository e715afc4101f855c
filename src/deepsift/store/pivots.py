"""The pivots of a topic's sites.

A site's rows are read from its pages when they are first needed. Whether they count is decided at
each use, so a verdict, a role or a dismissal holds at once, and so does undoing it.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import ColumnElement, Row, func, or_, select

from deepsift.campaigns.owners import is_front
from deepsift.campaigns.pivots import SitePage, of_honest, of_id, of_suspect
from deepsift.errors import WorkspaceError
from deepsift.sites.signal_kinds import family_of, identity
from deepsift.sites.signals import VERSION
from deepsift.store import campaigns, dismissals, shared_signals, subjects, topics, verdicts
from deepsift.store.db.database import Database, Transaction, chunks
from deepsift.store.db.schema import pages, pivots, queries, signals, sites, urls
from deepsift.store.site_signals import key_of
from deepsift.text.urls import host_of, site_of_url
from deepsift.topic import model
from deepsift.topic.matching import Pattern
from deepsift.topic.pivots import MIRROR, SENTENCE, Pivot

SURE = 0.8  # the score from which a site needs no verdict
_Row = Row[*tuple[Any, ...]]
_MOST_READ = 30  # pages of one site
_MOST_USED = 2000
_OF_A_KIT = 2.5  # how much more a sentence promises if several suspects have it
_TELLING = re.compile(r"contact|about|pay|order|lianxi|kontakt", re.IGNORECASE)
_PUBLIC_IDS = ("analytics", "payment", "chat")  # a form's token may be a secret
_LABEL = func.coalesce(sites.c.label, "")
# A page that warns of a scam quotes its handles, and does not make them honest.
_IS_HONEST = or_(
    sites.c.is_aside & (sites.c.score == 0),
    (func.coalesce(sites.c.verdict, "") == "irrelevant") & (_LABEL != "mention"),
)


def seeks_scams(tx: Transaction, topic: int) -> bool:
    stored = topics.newer_model(tx, topic, 0)
    return bool(stored and model.load(stored[1]).judge.suspicion)


def _is_suspect(by_score: bool) -> ColumnElement[bool]:
    is_sure = sites.c.verdict.is_(None) & (sites.c.score >= SURE)
    is_confirmed = (sites.c.verdict == "relevant") & (_LABEL != "hacked")
    return ~sites.c.is_aside & (is_confirmed | is_sure if by_score else is_confirmed)


def catch_up(database: Database, topic: int, most: int, *, by_score: bool) -> None:
    """Read up to `most` suspects that have changed, the surest first.

    Without `by_score`, only confirmed sites are suspects. The sites' rows must be up to date.
    """
    due = select(sites).where(sites.c.topic_id == topic, ~sites.c.has_pivots, sites.c.fetched > 0)
    best = due.where(_is_suspect(by_score)).order_by(sites.c.score.desc(), sites.c.id)
    with database.read() as tx:
        suspects = tx.execute(best.limit(most)).all()
        work = [(row, True) for row in tx.execute(due.where(_IS_HONEST))]
    work += [(row, False) for row in suspects]
    with suppress(WorkspaceError):  # it may be read-only
        for some in chunks(work, 20):
            with database.read() as tx:
                found = [(row, *_read(tx, row, is_honest=is_honest)) for row, is_honest in some]
            with database.write() as tx:
                for each in found:
                    _save(tx, *each)


def _read(tx: Transaction, site: _Row, *, is_honest: bool) -> tuple[int, list[Pivot] | None]:
    """A digest of what there is to read, and the pivots unless that is as it was."""
    rows, ids = _pages(tx, site.id), list(_ids(tx, site.id))
    words = [a.word for a in subjects.keywords(tx, site.topic_id) if a.state == "accepted"]
    is_hacked = any(code == "hacked" for code, _ in site.reasons)
    state = VERSION, is_honest, is_hacked, site.verdict, sorted(words), rows, ids
    if (digest := key_of(str(state))) == site.pivots_digest:
        return digest, None
    sources = dict(campaigns.sources(tx, [a.fetch_id for a in rows]))
    read = [_page(a, sources[a.fetch_id]) for a in rows]
    if is_honest:
        return digest, of_honest(read, ids)
    if is_hacked:
        return digest, []
    patterns = list(map(Pattern, words))
    return digest, of_suspect(site.name, read, ids, patterns, is_confirmed=bool(site.verdict))


def _pages(tx: Transaction, site: int) -> list[_Row]:
    """Its front pages first, then those that are likely to say whom to contact."""
    query = select(*pages.c["id", "fetch_id", "kept"], urls.c.url)
    query = query.join_from(urls, pages, pages.c.id == urls.c.id)
    rows = tx.execute(query.where(urls.c.site_id == site, urls.c.trial.is_(None)))
    return heapq.nsmallest(
        _MOST_READ, rows, key=lambda a: (not is_front(a.url), not _TELLING.search(a.url), a.id)
    )


def _page(row: _Row, source: campaigns.SignalInput) -> SitePage:
    return SitePage(row.id, row.kept, source.page, source.records)


def _ids(tx: Transaction, site: int) -> Iterator[Pivot]:
    query = select(*signals.c["kind", "value", "url_id"]).filter_by(site_id=site, source="crawl")
    for kind, value, url_id in tx.execute(query.order_by(signals.c.id)):
        if value and family_of(kind) in _PUBLIC_IDS:
            yield of_id(kind, identity(value), value, url_id)


def _save(tx: Transaction, site: _Row, digest: int, found: Sequence[Pivot] | None) -> None:
    mark = sites.update().filter_by(id=site.id).values(has_pivots=True, pivots_digest=digest)
    if not tx.execute(mark).rowcount or found is None:  # it may have been deleted since
        return
    tx.execute(pivots.delete().filter_by(site_id=site.id))
    rows = {each.key: asdict(each) | {"key": each.key} for each in found}
    if rows:
        insert = pivots.insert().values(topic_id=site.topic_id, site_id=site.id)
        tx.execute(insert, [{a: b for a, b in row.items() if a != "site"} for row in rows.values()])


def usable(tx: Transaction, topic: int, *, by_score: bool) -> list[Pivot]:
    """The most promising first, each once, with the first site that showed it."""
    ours = select(pivots.c.key).join_from(pivots, sites).where(pivots.c.topic_id == topic)
    shown = ours.where(_is_suspect(by_score), pivots.c.promise > 0)
    honest = ours.where(_IS_HONEST, pivots.c.promise == 0).correlate(None)
    best = shown.where(pivots.c.key.not_in(honest)).group_by(pivots.c.key)
    best = best.order_by(func.count().desc(), func.max(pivots.c.promise).desc(), pivots.c.key)
    columns = *pivots.c["kind", "value", "text", "url_id", "promise"], sites.c.name
    by_key = defaultdict(list)
    for some in chunks(tx.scalars(best.limit(_MOST_USED)).all()):
        query = shown.add_columns(*columns).where(pivots.c.key.in_(some))
        for key, *rest in tx.execute(query.order_by(sites.c.id)):
            by_key[key].append(Pivot(*rest))
    found = _allowed(tx, topic, list(map(_joined, by_key.values())))
    return sorted(found, key=lambda each: -each.promise)


def _joined(same: Sequence[Pivot]) -> Pivot:
    promise = max(each.promise for each in same)
    is_of_a_kit = same[0].kind == SENTENCE and len(same) > 1
    return replace(same[0], promise=promise * _OF_A_KIT if is_of_a_kit else promise)


def _allowed(tx: Transaction, topic: int, found: Sequence[Pivot]) -> Iterator[Pivot]:
    """Without what a person has dismissed or cleared, and ids that honest sites carry too."""
    with_ids = {each.site for each in found if family_of(each.kind)}
    shared = shared_signals.of_sites(tx, topic, with_ids, strong=True)
    barred = [*dismissals.load(tx, topic), *((a.kind, a.value) for a in shared if not a.ties)]
    keys = {(kind, identity(value)) for kind, value in barred}
    mirrors = {site_of_url(each.text) for each in found if each.kind == MIRROR}
    overrides = verdicts.overrides(tx, topic, mirrors)
    for each in found:
        host = host_of(each.text) if each.kind == MIRROR else ""
        is_cleared = host and (overrides.role(host) or overrides.on_site(host) == "irrelevant")
        if not (is_cleared or (each.kind, identity(each.value)) in keys):
            yield each


def forget_site(tx: Transaction, topic: int, name: str) -> None:
    """The queries that were drawn from a site quote it, and so do the leads that they brought."""
    its = queries.c.topic_id == topic, queries.c.is_pivot, queries.c.parent == name
    quoting = urls.c.topic_id == topic, urls.c.query.in_(select(queries.c.text).where(*its))
    tx.execute(urls.update().where(*quoting).values(query=""))
    tx.execute(queries.delete().where(*its))
