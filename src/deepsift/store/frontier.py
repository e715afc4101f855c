"""The URLs that a topic knows, and which of them are still to be fetched."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, case, cast, exists, func, select

from deepsift.errors import Code, Reason
from deepsift.store import reasons, sites
from deepsift.store.db.columns import Text
from deepsift.store.db.database import (
    Transaction,
    chunks,
    insert_new,
    stream,
    unlocked,
    update_each,
)
from deepsift.store.db.schema import checks, fetches, pages, urls
from deepsift.text.urls import host_of, site_of_url
from deepsift.topic.leads import HUBS, Lead

# A skipped URL was never requested; a failed one was, and gave no page.
State = Literal["queued", "claimed", "fetched", "redirected", "skipped", "failed"]
_BY_HOST: tuple[Code, ...] = ("excluded", "out_of_scope")
# A new run changes nothing about these skips.
_LASTING: tuple[Code, ...] = (*_BY_HOST, "too_many_redirects", "file", "trap", "held", "pruned")
_LASTING += ("side_effect", "query_refused", "view", "withdrawn")
COLUMNS = [urls.c[field.name] for field in fields(Lead)]
_FIXED: tuple[str, ...]
_FIXED = ("url", "query", "parent", "trial", "expected_yield", "attempts", "discovered_by")
_FIXED += ("for_triage",)
_EVIDENCE = ("via", "link_text", "referrers", "listed", "hops", "in_off_topic_record", "priority")
URGENT = 1e17  # a priority below that of seeds and redirects, and above every other
ASKED_FOR = URGENT / 2  # below that of rechecks too
UNTRIED = 7e17  # below those of them that await their first try, and above their retries
RESULTS = "#results-"  # with its id, what tells a form's result page from others at its URL
_TWIN = urls.alias()
_HAS_TWIN = exists().where(
    _TWIN.c.topic_id == urls.c.topic_id,
    _TWIN.c.state.in_(get_args(State)),  # so that the index by host serves
    _TWIN.c.host == urls.c.host,
    _TWIN.c.url == urls.c.url,
    _TWIN.c.id != urls.c.id,
)
# What a page is listed and asked for by.
ADDRESS = case(
    (urls.c.trial.is_(None), urls.c.url),
    (_HAS_TWIN.correlate(urls), urls.c.url + RESULTS + cast(urls.c.id, Text)),
    else_=urls.c.url,
).label("url")


@dataclass(frozen=True, slots=True)
class UrlUpdate:
    """Where a claimed lead goes next."""

    id: int
    state: State
    reason: Reason | None = None
    redirect_to: str | None = None
    attempts: int = 0
    not_before: float = 0


def lead_of(row: Sequence[Any]) -> Lead:
    """From a row that starts with `COLUMNS`."""
    url, via, link_text, referrers, *rest = row[: len(COLUMNS)]
    return Lead(url, via, link_text, {int(page): score for page, score in referrers.items()}, *rest)


def _key(topic: int, url: str) -> int:
    digest = hashlib.blake2b(f"{topic} {url}".encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def look_up(tx: Transaction, topic: int, wanted: Iterable[str]) -> dict[str, tuple[Lead, State]]:
    known = {}
    for keys in chunks(_key(topic, url) for url in wanted):
        for row in tx.execute(select(*COLUMNS, urls.c.state).where(urls.c.key.in_(keys))):
            lead = lead_of(row)
            known[lead.key] = lead, row.state
    return known


def add(tx: Transaction, topic: int, leads: Iterable[tuple[Lead, Reason | None]]) -> None:
    """Store new leads. One that comes with a reason is skipped for that reason."""
    leads = list(leads)
    site_ids = sites.ids(tx, topic, dict.fromkeys(site_of_url(lead.url) for lead, _ in leads))
    rows = [
        {
            **{name: getattr(lead, name) for name in (*_EVIDENCE, *_FIXED)},
            "topic_id": topic,
            "key": _key(topic, lead.key),
            "host": host_of(lead.url),
            "state": "skipped" if reason else "queued",
            "site_id": site_ids[site_of_url(lead.url)],
            **reasons.values(reason),
        }
        for lead, reason in leads
    ]
    insert_new(tx, urls, rows, "key")


def revise(tx: Transaction, leads: Iterable[Lead]) -> None:
    rows = [{"at": lead.id, **{name: getattr(lead, name) for name in _EVIDENCE}} for lead in leads]
    _reorder(tx, rows)


def take_over(tx: Transaction, leads: Iterable[Lead]) -> None:
    """Queue known URLs as these leads have them, whatever became of them before."""
    fresh = {"state": "queued", "attempts": 0, "not_before": 0, **reasons.values(None)}
    names = (*_EVIDENCE, "for_triage")
    update_each(
        tx, urls, [{"at": a.id, **{b: getattr(a, b) for b in names}} | fresh for a in leads]
    )


def reprioritize(tx: Transaction, priorities: Mapping[int, float]) -> None:
    _reorder(tx, [{"at": id, "priority": value} for id, value in priorities.items()])


def _reorder(tx: Transaction, rows: list[dict[str, Any]]) -> None:
    """Rechecks keep the places that their round gave them. No lead is worth waiting for."""
    is_recheck = exists().where(checks.c.id == urls.c.id, checks.c.pending)
    for some in chunks(rows):
        ours = urls.c.id.in_([row["at"] for row in some]), urls.c.state == "queued", ~is_recheck
        got = set(tx.scalars(unlocked(urls.c.id, *ours)))
        update_each(tx, urls, [row for row in some if row["at"] in got])


def queued(topic: int) -> ColumnElement[bool]:
    return (urls.c.topic_id == topic) & (urls.c.state == "queued")


def best(tx: Transaction, topic: int, most: int) -> list[Lead]:
    query = select(*COLUMNS).where(queued(topic)).order_by(urls.c.priority.desc())
    return [lead_of(row) for row in tx.execute(query.limit(most))]


def by_id(tx: Transaction, ids: Sequence[int]) -> list[Lead]:
    rows = tx.execute(select(*COLUMNS).where(urls.c.id.in_(ids))).all() if ids else []
    leads = {lead.id: lead for lead in map(lead_of, rows)}
    return [leads[id] for id in ids]


def addresses(tx: Transaction, ids: Iterable[int]) -> dict[int, str]:
    queries = (select(urls.c.id, urls.c.url).where(urls.c.id.in_(some)) for some in chunks(ids))
    return {id: url for query in queries for id, url in tx.execute(query)}


def claim(tx: Transaction, leads: Sequence[Lead], writer: int) -> list[Lead]:
    """Gives those that were still queued."""
    if not leads:
        return []
    ours = urls.c.id.in_([lead.id for lead in leads]), urls.c.state == "queued"
    query = urls.update().where(urls.c.id.in_(unlocked(urls.c.id, *ours)))
    got = set(tx.scalars(query.values(state="claimed", writer_id=writer).returning(urls.c.id)))
    return [lead for lead in leads if lead.id in got]


def unclaim(tx: Transaction, leads: Sequence[Lead]) -> None:
    update_each(tx, urls, [{"at": lead.id, "state": "queued"} for lead in leads])


def settle(tx: Transaction, outcomes: Iterable[UrlUpdate]) -> None:
    rows = [
        {
            "at": each.id,
            "state": each.state,
            "attempts": each.attempts,
            "not_before": each.not_before,
        }
        | reasons.values(each.reason, each.redirect_to)
        for each in outcomes
    ]
    update_each(tx, urls, rows)


def _among(topic: int, *states: State) -> ColumnElement[bool]:
    return (urls.c.topic_id == topic) & urls.c.state.in_(states)


def requeue(tx: Transaction, *conditions: ColumnElement[bool]) -> None:
    query = urls.update().where(*conditions)
    tx.execute(query.values(state="queued", attempts=0, not_before=0, **reasons.values(None)))


def reopen(tx: Transaction, topic: int, seeds: Iterable[str], worn_out: int) -> None:
    """Queue again what may work now: seeds, passing faults, and skips but for lasting reasons.

    A URL failed through a passing fault if it has had `worn_out` attempts. One that a watch
    rechecks waits for its turn there, and one of a triage for the next triage.
    """
    is_watched = exists().where(checks.c.id == urls.c.id, checks.c.checked_at.is_not(None))
    ours = ~is_watched & ~urls.c.for_triage
    requeue(tx, _among(topic, "failed"), urls.c.attempts >= worn_out, ours)
    passing = urls.c.reason_code.not_in(_LASTING)
    requeue(tx, _among(topic, "skipped"), passing, ours)
    for keys in chunks(_key(topic, url) for url in seeds):
        requeue(tx, urls.c.key.in_(keys), urls.c.state.in_(["skipped", "failed"]))


def withdraw(tx: Transaction, topic: int, seeds: Iterable[str]) -> None:
    """Give up former seeds that never gave a page, unless a triage has asked for them too."""
    is_open = urls.c.state.in_(["queued", "skipped", "failed"]) & ~urls.c.for_triage
    has_page = exists().where(pages.c.id == urls.c.id)
    for keys in chunks(_key(topic, url) for url in seeds):
        query = urls.update().where(urls.c.key.in_(keys), is_open, ~has_page)
        query = query.values(state="skipped", **reasons.values(Reason("withdrawn")))
        ids = tx.scalars(query.returning(urls.c.id)).all()
        tx.execute(checks.delete().where(checks.c.id.in_(ids)))
        sites.outdate_by_urls(tx, ids)


def skip_site(tx: Transaction, site: int, reason: Reason, spared: Collection[int]) -> None:
    """Its queued URLs, but for seeds, redirects and rechecks."""
    its = urls.c.site_id == site, urls.c.state == "queued", urls.c.priority < ASKED_FOR
    query = urls.update().where(*its, urls.c.id.not_in(spared))
    tx.execute(query.values(state="skipped", **reasons.values(reason)))


def free(tx: Transaction, topic: int, wanted: Iterable[str]) -> None:
    """Queue those of these URLs that were held back."""
    for keys in chunks(_key(topic, url) for url in wanted):
        requeue(tx, urls.c.key.in_(keys), urls.c.reason_code == "held")


def free_some(tx: Transaction, topic: int, reason: Reason, most: int) -> int:
    """Queue the best URLs that were skipped for just this reason, and say how many."""
    query = select(urls.c.id).where(_among(topic, "skipped")).filter_by(**reasons.values(reason))
    ids = tx.scalars(query.order_by(urls.c.priority.desc()).limit(most)).all()
    requeue(tx, urls.c.id.in_(ids))
    return len(ids)


def free_all(tx: Transaction, topic: int, reason: Reason) -> None:
    """Queue the URLs that were skipped for just this reason."""
    same = (urls.c.reason_code == reason.code, urls.c.reason_detail == reason.detail)
    requeue(tx, _among(topic, "skipped"), *same)


def never_fetched(
    tx: Transaction, topic: int, host: str, vias: Collection[str]
) -> list[tuple[int, str]]:
    """The ids and URLs of a host's queued leads that were found in these ways."""
    is_new = ~exists().where(fetches.c.url_id == urls.c.id)
    query = select(urls.c.id, urls.c.url).where(queued(topic), urls.c.host == host, is_new)
    return [(id, url) for id, url in tx.execute(query.where(urls.c.via.in_(vias)))]


def reapply_scope(tx: Transaction, topic: int, refusal: Callable[[str], Reason | None]) -> None:
    """Skip the hosts that `refusal` bars, and queue those that it admits again.

    It is asked once a host, and only rows that change are written.
    """
    barred = _among(topic, "skipped") & urls.c.reason_code.in_(_BY_HOST)
    for some in chunks(host for host in _hosts(tx, barred) if not refusal(host)):
        requeue(tx, barred, urls.c.host.in_(some))
    refusals = {host: refusal(host) for host in _hosts(tx, queued(topic))}
    for reason in map(Reason, _BY_HOST):
        for some in chunks(host for host, each in refusals.items() if each == reason):
            query = urls.update().where(queued(topic), urls.c.host.in_(some))
            tx.execute(query.values(state="skipped", **reasons.values(reason)))


def _hosts(tx: Transaction, condition: ColumnElement[bool]) -> Sequence[str]:
    return tx.scalars(select(urls.c.host).where(condition).distinct()).all()


def loop_through(tx: Transaction, topic: int, start: str) -> list[Lead]:
    """The ring of redirects that leads from `start` back to it, if there is one."""
    query = select(*COLUMNS, urls.c.redirect_to).where(urls.c.state == "redirected")
    ring: dict[str, Lead] = {}
    url = start
    while url not in ring:
        if (row := tx.execute(query.where(urls.c.key == _key(topic, url))).first()) is None:
            return []
        ring[url], url = lead_of(row), row.redirect_to
    return list(ring.values()) if url == start else []


def revisit(tx: Transaction, ids: Collection[int]) -> None:
    """Queue pages that were fetched before."""
    for some in chunks(ids):
        query = urls.update().where(urls.c.id.in_(some), urls.c.state != "claimed")
        tx.execute(query.values(state="queued"))


def without_page(tx: Transaction, topic: int, most: int) -> list[Lead]:
    """Leads that failed, and those that gave a sitemap or a feed."""
    ours = select(*COLUMNS).where(urls.c.topic_id == topic)
    lists = ours.where(urls.c.state == "fetched", urls.c.via.in_(["sitemap", "feed"]))
    queries = (lists, ours.where(urls.c.state == "failed"))
    return [lead_of(row) for query in queries for row in tx.execute(query.limit(most))]


def top_priorities(tx: Transaction, topic: int, least: float) -> list[tuple[int | None, float]]:
    """The parent and the priority of the best queued leads, but not hubs or urgent ones."""
    query = select(urls.c.parent, urls.c.priority).where(queued(topic), urls.c.trial.is_(None))
    query = query.where(urls.c.via.not_in(HUBS), urls.c.priority.between(least, 1))
    query = query.order_by(urls.c.priority.desc())
    return [(parent, priority) for parent, priority in tx.execute(query.limit(2000))]


def count_urgent(tx: Transaction, topic: int) -> int:
    """The seeds, redirects and rechecks that wait. Rechecks rank just below `URGENT`."""
    query = select(func.count()).where(queued(topic), urls.c.priority > ASKED_FOR)
    return tx.execute(query).scalar_one()


def outcomes(tx: Transaction, ids: Sequence[int]) -> list[tuple[str, State, Reason | None]]:
    """The URL, state and reason of each, in order."""
    query = select(*urls.c["id", "url", "state"], *reasons.columns(urls)).where(urls.c.id.in_(ids))
    found = {row.id: (row.url, row.state, reasons.read(row)) for row in tx.execute(query)}
    return [found[id] for id in ids]


def problems(tx: Transaction, topic: int) -> Iterator[tuple[str, State, Reason | None]]:
    """The URL, state and reason of everything that failed or was skipped."""
    query = select(urls.c.url, urls.c.state, *reasons.columns(urls))
    query = query.where(_among(topic, "failed", "skipped")).order_by(urls.c.state, urls.c.id)
    return ((row.url, row.state, reasons.read(row)) for row in stream(tx, query))
