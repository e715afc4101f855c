"""The URLs that a topic knows, and which of them are still to be fetched."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, bindparam, case, cast, exists, func, select

from deepsift.store.columns import Text
from deepsift.store.database import Transaction, chunks, stream, update_each
from deepsift.store.schema import checks, urls
from deepsift.text.urls import host_of
from deepsift.topic.leads import Lead

# A skipped URL was never requested; a failed one was, and gave no page.
State = Literal["queued", "claimed", "fetched", "redirected", "skipped", "failed"]
REDIRECTS_TO = "redirects to "  # with the target, the reason of a redirected URL
PRUNED = "removed by prune"  # the reason of a URL that is remembered only to be left alone
HELD = "a likely crawler trap: pages like "  # how the reason of a link that is held back starts
COLUMNS = [urls.c[field.name] for field in fields(Lead)]
_FIXED = ("url", "query", "parent", "trial", "hope", "attempts")
_EVIDENCE = ("via", "cue", "sources", "listed", "hops", "aside", "priority")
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
class Settled:
    """Where a claimed lead goes next."""

    id: int
    state: State
    reason: str = ""
    attempts: int = 0
    not_before: float = 0


def lead_of(row: Sequence[Any]) -> Lead:
    """From a row that starts with `COLUMNS`."""
    url, via, cue, sources, *rest = row[: len(COLUMNS)]
    return Lead(url, via, cue, {int(page): score for page, score in sources.items()}, *rest)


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


def add(tx: Transaction, topic: int, leads: Iterable[tuple[Lead, str | None]]) -> None:
    """Store new leads. One that comes with a reason is skipped for that reason."""
    rows = [
        {
            **{name: getattr(lead, name) for name in (*_EVIDENCE, *_FIXED)},
            "topic_id": topic,
            "key": _key(topic, lead.key),
            "host": host_of(lead.url),
            "state": "skipped" if reason else "queued",
            "reason": reason or "",
        }
        for lead, reason in leads
    ]
    if rows:
        tx.execute(urls.insert(), rows)


def revise(tx: Transaction, leads: Iterable[Lead]) -> None:
    rows = [{"at": lead.id, **{name: getattr(lead, name) for name in _EVIDENCE}} for lead in leads]
    _reorder(tx, rows)


def reprioritize(tx: Transaction, priorities: Mapping[int, float]) -> None:
    _reorder(tx, [{"at": id, "priority": value} for id, value in priorities.items()])


def _reorder(tx: Transaction, rows: list[dict[str, Any]]) -> None:
    """Rechecks keep the places that their round gave them."""
    if rows:
        is_recheck = exists().where(checks.c.id == urls.c.id, checks.c.pending)
        tx.execute(urls.update().where(urls.c.id == bindparam("at"), ~is_recheck), rows)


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
    is_queued = urls.c.state == "queued"
    query = urls.update().where(urls.c.id.in_([lead.id for lead in leads]), is_queued)
    got = set(tx.scalars(query.values(state="claimed", writer_id=writer).returning(urls.c.id)))
    return [lead for lead in leads if lead.id in got]


def settle(tx: Transaction, outcomes: Iterable[Settled]) -> None:
    names = ("state", "reason", "attempts", "not_before")
    rows = [{"at": each.id, **{name: getattr(each, name) for name in names}} for each in outcomes]
    update_each(tx, urls, rows)


def _among(topic: int, *states: State) -> ColumnElement[bool]:
    return (urls.c.topic_id == topic) & urls.c.state.in_(states)


def _requeue(tx: Transaction, *conditions: ColumnElement[bool]) -> None:
    query = urls.update().where(*conditions)
    tx.execute(query.values(state="queued", reason="", attempts=0, not_before=0))


def reopen(
    tx: Transaction, topic: int, seeds: Iterable[str], worn_out: int, lasting: Collection[str]
) -> None:
    """Queue again what may work now: seeds, passing faults, and skips but for `lasting` reasons.

    A URL failed through a passing fault if it has had `worn_out` attempts. One that a watch
    rechecks waits for its turn there.
    """
    unwatched = ~exists().where(checks.c.id == urls.c.id, checks.c.checked_at.is_not(None))
    _requeue(tx, _among(topic, "failed"), urls.c.attempts >= worn_out, unwatched)
    passing = urls.c.reason.not_in([*lasting, PRUNED]) & ~urls.c.reason.startswith(HELD)
    _requeue(tx, _among(topic, "skipped"), passing, unwatched)
    for keys in chunks(_key(topic, url) for url in seeds):
        _requeue(tx, urls.c.key.in_(keys), urls.c.state.in_(["skipped", "failed"]))


def free(tx: Transaction, topic: int, wanted: Iterable[str]) -> None:
    """Queue those of these URLs that were held back."""
    for keys in chunks(_key(topic, url) for url in wanted):
        _requeue(tx, urls.c.key.in_(keys), urls.c.reason.startswith(HELD))


def free_some(tx: Transaction, topic: int, reason: str, most: int) -> int:
    """Queue the best URLs that were skipped for a reason, and say how many."""
    query = select(urls.c.id).where(_among(topic, "skipped"), urls.c.reason == reason)
    ids = tx.scalars(query.order_by(urls.c.priority.desc()).limit(most)).all()
    _requeue(tx, urls.c.id.in_(ids))
    return len(ids)


def redraw(
    tx: Transaction, topic: int, refusal: Callable[[str], str | None], reasons: Collection[str]
) -> None:
    """Skip the hosts that `refusal` bars, and queue those skipped for `reasons` that it admits.

    It is asked once a host, and only rows that change are written.
    """
    barred = _among(topic, "skipped") & urls.c.reason.in_(reasons)
    for some in chunks(host for host in _hosts(tx, barred) if not refusal(host)):
        _requeue(tx, barred, urls.c.host.in_(some))
    verdicts = {host: refusal(host) for host in _hosts(tx, queued(topic))}
    for reason in reasons:
        for some in chunks(host for host, verdict in verdicts.items() if verdict == reason):
            query = urls.update().where(queued(topic), urls.c.host.in_(some))
            tx.execute(query.values(state="skipped", reason=reason))


def _hosts(tx: Transaction, condition: ColumnElement[bool]) -> Sequence[str]:
    return tx.scalars(select(urls.c.host).where(condition).distinct()).all()


def loop_through(tx: Transaction, topic: int, start: str) -> list[Lead]:
    """The ring of redirects that leads from `start` back to it, if there is one."""
    query = select(*COLUMNS, urls.c.reason).where(urls.c.state == "redirected")
    ring: dict[str, Lead] = {}
    url = start
    while url not in ring:
        if (row := tx.execute(query.where(urls.c.key == _key(topic, url))).first()) is None:
            return []
        ring[url], url = lead_of(row), row.reason.removeprefix(REDIRECTS_TO)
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


def hopes(tx: Transaction, topic: int, least: float) -> list[tuple[int | None, float]]:
    """The parent and the priority of the best queued leads, but not the urgent ones."""
    query = select(urls.c.parent, urls.c.priority).where(queued(topic), urls.c.trial.is_(None))
    query = query.where(urls.c.priority.between(least, 1)).order_by(urls.c.priority.desc())
    return [(parent, priority) for parent, priority in tx.execute(query.limit(2000))]


def count(tx: Transaction, topic: int) -> Counter[str]:
    query = select(urls.c.state, func.count()).where(urls.c.topic_id == topic)
    return Counter({state: number for state, number in tx.execute(query.group_by(urls.c.state))})


def problems(tx: Transaction, topic: int) -> Iterator[tuple[str, State, str]]:
    """The URL, state and reason of everything that failed or was skipped."""
    query = select(urls.c.url, urls.c.state, urls.c.reason).order_by(urls.c.state, urls.c.id)
    query = query.where(_among(topic, "failed", "skipped"))
    return ((row.url, row.state, row.reason) for row in stream(tx, query))
