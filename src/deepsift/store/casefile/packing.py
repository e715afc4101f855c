"""From a stored case to the rows of its file."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, TypeVar

from sqlalchemy import Table, select

from deepsift.errors import Reason
from deepsift.store import cases, lookups, pages, reasons, site_signals, snapshots, subjects, topics
from deepsift.store.archive import Location
from deepsift.store.casefile import rows
from deepsift.store.cases import HeldSite, StoredCase
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction
from deepsift.store.page_sources import load_source
from deepsift.store.topics import Topic

R = TypeVar("R", bound=rows.FiledRow)
_Values = Mapping[str, Any]
_GIVEN = ("seed", "source")
_UNASKED = {"state": "skipped", **reasons.values(Reason("other", "it was still queued"))}


def _filed(kind: type[R], stored: _Values, **given: object) -> R:
    return kind(**{name: stored[name] for name in kind.model_fields if name not in given}, **given)


class CasePacker:
    def __init__(self, tx: Transaction) -> None:
        self._tx = tx
        self.places: list[Location] = []  # of the records, by their numbers

    def case(self, case: StoredCase) -> rows.FiledCase:
        held, events = cases.held(self._tx, case_id=case.id), cases.timeline(self._tx, case.id)
        used = {*(a.topic_id for a in held), *(a.topic_id for a in events)}
        known = {a.id: a for a in topics.every(self._tx).values() if a.id in used}
        names = {None: None} | {id: topic.name for id, topic in known.items()}
        return _filed(
            rows.FiledCase,
            asdict(case),
            format=rows.FORMAT,
            topics=[
                self._topic(a, [b for b in held if b.topic_id == a.id]) for a in known.values()
            ],
            timeline=[_filed(rows.FiledEvent, asdict(a), topic=names[a.topic_id]) for a in events],
        )

    def _topic(self, topic: Topic, held: list[HeldSite]) -> rows.FiledTopic:
        library = subjects.keywords(self._tx, topic.id)
        words = [a.word for a in library if a.state == "accepted" and a.source != "brand"]
        settings = {"brand": [], "official": [], **topic.settings}
        captures = [
            rows.FiledCapture(capture=replace(each, id=0), copies=self._records_of(each.id))
            for each in snapshots.of_topic(self._tx, topic.id, [a.site for a in held])[::-1]
        ]
        subject = _filed(rows.FiledSubject, settings, keywords=words)
        sites = list(map(self._site, held))
        return rows.FiledTopic(name=topic.name, subject=subject, sites=sites, captures=captures)

    def _records_of(self, capture: int) -> list[rows.FiledCopy]:
        return [self._copy(a.kind, a.url, a.place) for a in snapshots.records(self._tx, capture)]

    def _site(self, held: HeldSite) -> rows.FiledSite:
        tx, topic, name = self._tx, held.topic_id, held.site
        (site,) = self._rows(schema.sites, topic_id=topic, name=name)
        # The answers to our own searches stay behind, as do links that nobody has followed.
        known = self._rows(schema.urls, site_id=site["id"], trial=None)
        urls = {each["id"]: self._url(each) for each in known}
        asked = [a for a in urls.values() if a.fetches or a.at_robots or a.via in _GIVEN]
        addresses = {None: None} | {id: each.url for id, each in urls.items()}
        verdicts = self._rows(schema.verdicts, topic_id=topic, site=name)
        signals = site_signals.of_sites(tx, topic, [name])
        states = self._rows(schema.site_states, site_id=site["id"])
        return rows.FiledSite(
            name=name,
            standing=_filed(rows.FiledStanding, asdict(held)),
            sighting=_filed(rows.FiledSighting, site),
            states=[_filed(rows.FiledState, each) for each in states],
            urls=asked or list(urls.values())[:1],
            verdicts=[
                _filed(rows.FiledVerdict, each, url=addresses[each["page_id"]])
                for each in verdicts
                if each["page_id"] in addresses
            ],
            signals=[_filed(rows.FiledSignal, asdict(each)) for each in signals],
            lookup=lookups.facts(tx, topic, [name]).get(name),
        )

    def _url(self, url: _Values) -> rows.FiledUrl:
        page = next(iter(self._rows(schema.pages, id=url["id"])), None)
        fetches = self._rows(schema.fetches, url_id=url["id"])
        if url["state"] in ("queued", "claimed"):
            url = {**url, **({"state": "fetched", **reasons.values(None)} if page else _UNASKED)}
        return _filed(rows.FiledUrl, url, fetches=[self._fetch(url, a, page) for a in fetches])

    def _fetch(self, url: _Values, fetch: _Values, page: _Values | None) -> rows.FiledFetch:
        records = self._rows(schema.records, fetch_id=fetch["id"])
        places = pages.places(self._tx, fetch["id"])
        return _filed(
            rows.FiledFetch,
            fetch,
            source=load_source(fetch["source"]),
            page=_filed(rows.FiledPage, page) if page and page["fetch_id"] == fetch["id"] else None,
            records=[_filed(rows.FiledRecord, each) for each in records],
            copies=[self._copy(a, url["url"], b) for a, b in places.items()],
        )

    def _copy(self, kind: str, url: str, place: Location) -> rows.FiledCopy:
        self.places.append(place)
        return _filed(rows.FiledCopy, {"kind": kind, "url": url}, number=len(self.places) - 1)

    def _rows(self, table: Table, **where: object) -> list[_Values]:
        query = select(table).filter_by(**where).order_by(table.c.id)
        return [row._asdict() for row in self._tx.execute(query)]
