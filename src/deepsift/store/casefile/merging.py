"""From the rows of a case's file into a workspace. What is there already is known by its time."""

import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any, get_args

from sqlalchemy import func, select

from deepsift.sites.stages import Stage
from deepsift.store import cases, frontier, lookups, pages, site_signals, sites, snapshots, verdicts
from deepsift.store.archive import Location
from deepsift.store.casefile import rows
from deepsift.store.cases import HeldSite, StoredEvent
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, update_each, upsert
from deepsift.store.page_sources import dump_source
from deepsift.store.site_signals import Showing
from deepsift.store.snapshots import SnapshotRecord
from deepsift.text.urls import is_platform
from deepsift.topic.leads import Lead

log = logging.getLogger(__name__)
_NO_RUN = 0
_MOVES = (*get_args(Stage), "added", "removed")


def merge_case(tx: Transaction, case: int, filed: rows.FiledCase, ids: Mapping[str, int]) -> None:
    """`ids` are the topics'. Where both sides have moved a site, the later move holds."""
    theirs = [
        StoredEvent(case, topic_id=ids.get(a.topic or ""), **a.model_dump(exclude={"topic"}))
        for a in filed.timeline
    ]
    ours = set(cases.timeline(tx, case))
    new = [each for each in theirs if each not in ours]
    cases.add_events(tx, new)
    moved, moved_here = _last_moves(new), _last_moves([*ours.difference(theirs)])
    held = {(each.topic_id, each.site): each for each in cases.held(tx, case_id=case)}
    for topic in filed.topics:
        for site in topic.sites:
            key = ids[topic.name], site.name
            is_new = key not in held and key not in moved_here
            if is_new or moved.get(key, 0) > moved_here.get(key, 0):
                cases.save(tx, [HeldSite(case, *key, **site.standing.model_dump())])
    filed_sites = {(ids[a.name], site.name) for a in filed.topics for site in a.sites}
    for key in held.keys() - filed_sites:
        if moved.get(key, 0) > moved_here.get(key, 0):
            cases.release(tx, held[key])
    owners = cases.timeline(tx, case, ["owner"])
    cases.update(tx, case, owner=owners[-1].detail if owners else filed.owner)


def _last_moves(events: Sequence[StoredEvent]) -> dict[tuple[int | None, str | None], float]:
    moves = sorted((each for each in events if each.kind in _MOVES), key=lambda each: each.at)
    return {(each.topic_id, each.site): each.at for each in moves}


class TopicMerger:
    def __init__(
        self, tx: Transaction, topic: int, archive: Callable[[rows.FiledCopy], Location]
    ) -> None:
        self._tx, self._topic, self._archive = tx, topic, archive

    def merge(self, filed: rows.FiledTopic) -> None:
        names = [site.name for site in filed.sites]
        ids = sites.ids(self._tx, self._topic, dict.fromkeys(names))
        for site in filed.sites:
            urls = {each.url: self._url(each) for each in site.urls}
            self._states(ids[site.name], site)
            self._signals(ids[site.name], site.signals, urls)
            self._verdicts(site, urls)
            self._lookup(site)
        self._captures(filed.captures, names)
        verdicts.changed(self._tx, self._topic, frozenset(names))

    def _url(self, filed: rows.FiledUrl) -> int:
        tx, fetches = self._tx, schema.fetches
        if is_new := not frontier.look_up(tx, self._topic, [filed.url]):
            lead = Lead(filed.url, filed.via, discovered_by=filed.discovered_by)
            frontier.add(tx, self._topic, [(lead, None)])
        id = frontier.look_up(tx, self._topic, [filed.url])[filed.url][0].id
        known = set(tx.scalars(select(fetches.c.fetched_at).filter_by(url_id=id)))
        for fetch in filed.fetches:
            if fetch.fetched_at not in known:
                self._fetch(id, fetch)
        if is_new or any(each.fetched_at > max(known, default=0) for each in filed.fetches):
            outcome = filed.model_dump(exclude={"url", "via", "discovered_by", "fetches"})
            update_each(tx, schema.urls, [{"at": id, **outcome}])
        return id

    def _fetch(self, url: int, filed: rows.FiledFetch) -> None:
        tx, id = self._tx, pages.new_fetch_ids(self._tx, 1)[0]
        own = filed.model_dump(exclude={"page", "records", "copies"})
        own |= {"id": id, "url_id": url, "run_id": _NO_RUN, "source": dump_source(filed.source)}
        tx.execute(schema.fetches.insert(), [own])
        for copy in filed.copies:
            at = self._archive(copy)
            place = {"file": at.file, "start": at.offset, "length": at.length}
            upsert(tx, schema.captures, [{"fetch_id": id, "kind": copy.kind, **place}])
        present = pages.by_id(tx, [url]).get(url)
        if filed.page and (present is None or present.fetched_at < filed.fetched_at):
            page = {"fetch_id": id, "sequence": pages.next_sequence(tx), "ruling": None}
            page |= filed.page.model_dump()
            upsert(tx, schema.pages, [{"id": url, "topic_id": self._topic, **page}], *page)
        if filed.records and (filed.page or present):
            records = [{"page_id": url, "fetch_id": id, **a.model_dump()} for a in filed.records]
            tx.execute(schema.records.insert(), records)

    def _states(self, id: int, filed: rows.FiledSite) -> None:
        """Only what is later than all that was seen here."""
        tx, seen = self._tx, filed.sighting
        ours = tx.execute(select(schema.sites).filter_by(id=id)).one()
        known = max(ours.state_since or 0, ours.last_seen or 0)
        values: dict[str, Any] = {}
        if later := [each.model_dump() for each in filed.states if each.since > known]:
            shared = {"topic_id": self._topic, "site_id": id, "run_id": _NO_RUN}
            tx.execute(schema.site_states.insert(), [shared | each for each in later])
            values = seen.model_dump() | later[-1] | {"run_id": _NO_RUN, "force": 0}
            values["state_since"] = values.pop("since")
        values["first_seen"] = min(filter(None, (ours.first_seen, seen.first_seen)), default=None)
        values["last_seen"] = max(filter(None, (ours.last_seen, seen.last_seen)), default=None)
        update_each(tx, schema.sites, [{"at": id, **values}])

    def _signals(self, id: int, filed: Sequence[rows.FiledSignal], urls: Mapping[str, int]) -> None:
        showings = [
            Showing(id, urls.get(each.url) or min(urls.values()), at, [(each.kind, each.value)])
            for each in filed
            for at in (each.first_seen, each.last_seen)
            if urls
        ]
        site_signals.note(self._tx, self._topic, showings)

    def _verdicts(self, site: rows.FiledSite, urls: Mapping[str, int]) -> None:
        """A verdict that was given here outranks a contrary one from the file."""
        tx, table = self._tx, schema.verdicts
        query = select(table).filter_by(topic_id=self._topic, site=site.name).order_by(table.c.id)
        known = {(row.page_id, row.given_at): row for row in tx.execute(query)}
        theirs = {(urls.get(each.url or ""), each.given_at): each for each in site.verdicts}
        ours = {a.page_id: a for key, a in known.items() if not (key in theirs or a.undone_at)}
        for (page, at), each in theirs.items():
            if row := known.get((page, at)):
                update_each(
                    tx, table, [{"at": row.id, "undone_at": row.undone_at or each.undone_at}]
                )
                continue
            values = each.model_dump(exclude={"url"})
            own = ours.get(page)
            if (
                own
                and not each.undone_at
                and (own.verdict, own.label) != (each.verdict, each.label)
            ):
                log.warning("%s was judged otherwise here, and that verdict stands.", site.name)
                values["undone_at"] = max(at, own.given_at)
            batch = (tx.scalar(select(func.max(table.c.id))) or 0) + 1
            values |= {"topic_id": self._topic, "site": site.name, "page_id": page, "batch": batch}
            values["spares_customers"] = page is None and is_platform(site.name)
            tx.execute(table.insert(), [values])

    def _lookup(self, site: rows.FiledSite) -> None:
        ours = lookups.facts(self._tx, self._topic, [site.name]).get(site.name)
        if site.lookup and not (ours and ours.hosting.asked_at >= site.lookup.hosting.asked_at):
            lookups.save(self._tx, self._topic, site.name, site.lookup)

    def _captures(self, filed: Sequence[rows.FiledCapture], names: Sequence[str]) -> None:
        known = snapshots.of_topic(self._tx, self._topic, names)
        keys = {(a.url, a.captured_at, a.seconds, a.device, a.language, a.referrer) for a in known}
        for each in filed:
            a = each.capture
            if (a.url, a.captured_at, a.seconds, a.device, a.language, a.referrer) not in keys:
                held = [SnapshotRecord(b.kind, b.url, self._archive(b)) for b in each.copies]
                snapshots.add(self._tx, self._topic, a, held)
