"""Making and changing cases."""

import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import get_args

from deepsift.errors import InputError, NotFoundError
from deepsift.inputs.lists import parse_domain
from deepsift.results import Case
from deepsift.sites.stages import MOST_DUE_DAYS, EventKind, Stage
from deepsift.store import actors, audit, cases, topics
from deepsift.store import sites as stored_sites
from deepsift.store.cases import HeldSite, StoredCase, StoredEvent
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.upkeep import erasing
from deepsift.text.urls import site_of
from deepsift.workspace.case_rows import detail, parties
from deepsift.workspace.lookup import find_site
from deepsift.workspace.options import check_decoded

LONGEST_NAME, LONGEST_NOTE = 100, 20_000
_CLOCK_SLACK = 60  # seconds by which a client's clock may be ahead
_Key = tuple[int, str]  # a topic's id and a site


@dataclass(frozen=True, slots=True)
class CaseEdit:
    topic: str | None = None
    sites: Sequence[str] = ()
    campaign: int | None = None
    note: str | None = None
    owner: str | None = None
    stage: Stage | None = None
    at: datetime | None = None
    due_days: float | None = None
    remove: bool = False

    @property
    def names_sites(self) -> bool:
        return bool(self.sites) or self.campaign is not None


def find_case(tx: Transaction, name: str) -> StoredCase:
    check_decoded(name, "The case's name")
    if found := cases.find(tx, name.strip()):
        return found
    raise NotFoundError(
        f"There is no case {name!r}. `cases` lists them, and naming a site makes one."
    )


def one_line(text: str, what: str) -> str:
    check_decoded(text, what)
    text = text.strip()
    if len(text) > LONGEST_NAME or any(unicodedata.category(a) in ("Cc", "Zl", "Zp") for a in text):
        raise InputError(f"{what} must be one line of up to {LONGEST_NAME} characters.")
    return text


def check_name(name: str) -> str:
    if not (name := one_line(name, "The case's name")):
        raise InputError("A case needs a name, such as spring-sale.")
    return name


def case(store: Store, name: str, asked: CaseEdit) -> Case:
    if asked != CaseEdit():
        _edit(store, name, asked)
    with store.database.read() as tx:
        return detail(tx, find_case(tx, name))


def _edit(store: Store, name: str, asked: CaseEdit) -> None:
    """All of it is done, or nothing."""
    name, now, author = check_name(name), time.time(), actors.current().name
    _check(asked, now)
    named = [*asked.sites, *_campaign_sites(store, asked)]
    with store.database.write() as tx:
        is_new = named and not asked.remove and not cases.find(tx, name)
        case = cases.create(tx, name, now, author) if is_new else find_case(tx, name)
        events = [StoredEvent(case.id, now, "opened")] if is_new else []
        events += _edit_sites(tx, case, asked, named, now)
        if asked.owner is not None and (owner := one_line(asked.owner, "The owner")) != case.owner:
            cases.update(tx, case.id, owner=owner)
            events.append(StoredEvent(case.id, now, "owner", owner))
        if asked.due_days is not None:
            cases.update(tx, case.id, due_days=asked.due_days)
        if note := (asked.note or "").strip():
            events.append(StoredEvent(case.id, now, "note", note))
        cases.add_events(tx, (replace(each, author=author) for each in events))
        kinds = list(dict.fromkeys(each.kind for each in events))
        audit.record(tx, "case", name=name, events=kinds or None, due_days=asked.due_days)


def delete(store: Store, name: str) -> None:
    with store.database.write() as tx:
        cases.delete(tx, find_case(tx, name).id)
        audit.record(tx, "delete_case", name=name)
        erasing.owe_scrub(tx)


def _check(asked: CaseEdit, now: float) -> None:
    check_decoded(" ".join([asked.note or "", *asked.sites]), "The note or a site")
    if asked.stage not in (None, *get_args(Stage)):
        stages = ", ".join(get_args(Stage))
        raise InputError(f"There is no stage {asked.stage!r}. Use one of: {stages}.")
    if asked.remove and (asked.stage or not asked.names_sites):
        raise InputError("--remove needs --site or --campaign, and takes no --stage.")
    if asked.at and asked.stage not in ("reported", "down"):
        raise InputError("--at dates a report or a takedown: add --stage reported or down.")
    if asked.at and not 0 < _seconds(asked.at) <= now + _CLOCK_SLACK:
        raise InputError("--at must be a time in the past. It is in UTC unless it names a zone.")
    if asked.due_days is not None and not 0 < asked.due_days <= MOST_DUE_DAYS:
        raise InputError(f"A site can be overdue after more than 0 and up to {MOST_DUE_DAYS} days.")
    if len(asked.note or "") > LONGEST_NOTE:
        raise InputError(f"A note may have up to {LONGEST_NOTE:,} characters. Split it.")


def _seconds(moment: datetime) -> float:
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _campaign_sites(store: Store, asked: CaseEdit) -> Sequence[str]:
    if asked.campaign is None:
        return ()
    from deepsift.workspace.grouping import campaign

    with store.database.read() as tx:
        names = [asked.topic] if asked.topic else list(topics.every(tx))
    if len(names) != 1:
        raise InputError("Say whose campaign it is with --topic.")
    return campaign(store, names[0], asked.campaign).sites


def _edit_sites(
    tx: Transaction, case: StoredCase, asked: CaseEdit, named: Sequence[str], now: float
) -> list[StoredEvent]:
    held = {(each.topic_id, each.site): each for each in cases.held(tx, case_id=case.id)}
    topic = None if asked.topic is None else topics.find(tx, asked.topic).id
    keys = [key for text in named for key in _meant(tx, asked.topic, text, list(held))]
    events: list[StoredEvent] = []

    def note(kind: EventKind, key: _Key, at: float = now) -> None:
        events.append(StoredEvent(case.id, at, kind, "", *key))

    for key in dict.fromkeys(keys or (each for each in held if topic in (None, each[0]))):
        if asked.remove:
            if key not in held:
                raise NotFoundError(f"The case {case.name!r} does not hold {key[1]}.")
            cases.release(tx, held[key])
            note("removed", key)
            continue
        site = held.get(key) or HeldSite(case.id, *key, now)
        if key not in held:
            note("added", key)
        if asked.stage and _is_moved(site, asked):
            at = _seconds(asked.at) if asked.at else now
            site = _staged(tx, site, asked.stage, at)
            note(asked.stage, key, at)
        cases.save(tx, [site])
    return events


def _is_moved(site: HeldSite, asked: CaseEdit) -> bool:
    """Reporting a whole case does not reopen what is over."""
    if asked.stage == "reported" and not asked.sites and site.stage in ("down", "closed"):
        return False
    return site.stage != asked.stage or asked.at is not None


def _staged(tx: Transaction, site: HeldSite, stage: Stage, at: float) -> HeldSite:
    if stage == "closed":
        return replace(site, stage=stage)
    if stage == "down":
        if at < (site.reported_at or 0):
            raise InputError(f"{site.site} was reported after that time. Give a later --at.")
        return replace(site, stage=stage, down_at=at)
    site = replace(site, stage=stage, down_at=None, gone={}, finding="")
    if stage != "reported":
        return replace(site, reported_at=None) if stage == "open" else site
    # A look-up after the takedown would name the parking service, or nobody.
    registrar, host = parties(tx, [replace(site, registrar=None, host=None)])[0]
    return replace(site, reported_at=at, checked_at=None, registrar=registrar, host=host)


def _meant(tx: Transaction, topic: str | None, text: str, held: Sequence[_Key]) -> list[_Key]:
    """Without a topic: the case's own site of that name, or that of the one topic that has it."""
    site, known = site_of(parse_domain(text)), topics.every(tx)
    own = [key for key in held if key[1] == site and (topic is None or key[0] == known[topic].id)]
    if own:
        return own
    if topic is not None:
        return [(known[topic].id, find_site(tx, known[topic], text))]
    rows = {a: row for a, each in known.items() if (row := stored_sites.find(tx, each.id, site))}
    having = [name for name, row in rows.items() if row.state != "unknown"] or list(rows)
    if not having:
        raise NotFoundError(f"No topic has {site}. Visit it first with `triage TOPIC {site}`.")
    if having[1:]:
        raise InputError(f"{site} is in the topics {', '.join(having)}. Name one with --topic.")
    return [(known[having[0]].id, site)]
