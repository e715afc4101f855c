"""What each version of a page showed, in rows that outlast the version.

A version has one signal of the kind "page", whose value is the sketch of its text, and one of the
kind "contact" for each point.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any

from sqlalchemy import Row, bindparam, select

from deepsift.sites.points import Point
from deepsift.sites.signals import PageSignals
from deepsift.store import sites
from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import fetches, signals, urls
from deepsift.store.frontier import ADDRESS
from deepsift.text.urls import site_of_url

_SOURCE = "page"


@dataclass(frozen=True, slots=True)
class PageVersion:
    url_id: int
    fetch_id: int
    url: str
    first_seen: float
    last_seen: float  # when a recheck last found it unchanged
    kept: bool  # by its score, whatever people say. Never so once it is superseded
    kept_records: frozenset[int]
    was_on_topic: bool
    template: int | None
    reading: str = ""  # changes with all that the trace depends on. Empty if it was never read
    trace: PageSignals = field(default_factory=PageSignals)


def load(tx: Transaction, topic: int) -> dict[int, PageVersion]:
    """By the id of the fetch."""
    query = select(signals, ADDRESS).join_from(signals, urls)
    query = query.where(urls.c.topic_id == topic, signals.c.source == _SOURCE)
    by_fetch = defaultdict(list)
    for row in tx.execute(query.order_by(signals.c.id)):
        by_fetch[row.fetch_id].append(row)
    return {id: _version(*rows) for id, rows in by_fetch.items()}


def _version(page: Row[Any], *contacts: Row[Any]) -> PageVersion:
    points: dict[int | None, list[Point]] = {}
    for row in contacts:
        points.setdefault(row.details["record"], []).append(Point(*row.details["point"]))
    adverts = {record: found for record, found in points.items() if record is not None}
    others = {Point(*a.details["point"]).key for a in contacts if a.details["third_party"]}
    return PageVersion(
        url_id=page.url_id,
        fetch_id=page.fetch_id,
        url=page.url,
        first_seen=page.first_seen,
        last_seen=page.last_seen,
        trace=PageSignals(points.get(None, []), adverts, b64decode(page.value), others),
        **page.details | {"kept_records": frozenset(page.details["kept_records"])},
    )


def save(tx: Transaction, topic: int, versions: Sequence[PageVersion]) -> None:
    """A fetch that was deleted while it was being read gets none."""
    ids = [each.fetch_id for each in versions]
    stored = set(tx.scalars(select(fetches.c.id).where(fetches.c.id.in_(ids))))
    if versions := [each for each in versions if each.fetch_id in stored]:
        same = signals.c.url_id == bindparam("url"), signals.c.fetch_id == bindparam("fetch")
        keys = [{"url": each.url_id, "fetch": each.fetch_id} for each in versions]
        tx.execute(signals.delete().where(*same, signals.c.source == _SOURCE), keys)
        site_ids = sites.ids(tx, topic, {site_of_url(each.url) for each in versions})
        rows = [row for a in versions for row in _rows(topic, site_ids[site_of_url(a.url)], a)]
        tx.execute(signals.insert(), rows)


def _rows(topic: int, site: int, version: PageVersion) -> Iterator[dict[str, Any]]:
    common = {"topic_id": topic, "site_id": site, "source": _SOURCE}
    common |= _fields(version, "url_id", "fetch_id", "first_seen", "last_seen")
    trace, details = version.trace, _fields(version, "kept", "was_on_topic", "template", "reading")
    details["kept_records"] = sorted(version.kept_records)
    yield {**common, "kind": "page", "value": b64encode(trace.sketch).decode(), "details": details}
    for record, points in ((None, trace.points), *trace.adverts.items()):
        for point in points:
            details = {"point": astuple(point), "record": record}
            details["third_party"] = point.key in trace.third_parties
            yield {**common, "kind": "contact", "value": " ".join(point.key), "details": details}


def _fields(version: PageVersion, *names: str) -> dict[str, Any]:
    return {name: getattr(version, name) for name in names}
