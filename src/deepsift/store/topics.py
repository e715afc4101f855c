"""A topic's own state: its settings, files and model."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import select

from deepsift.errors import NotFoundError
from deepsift.store import sites
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, upsert
from deepsift.text.urls import is_within, site_of

FileKind = Literal["bank", "form model"]
_SET_ASIDE = ("exclude", "official", "partner")
_SOURCE_COUNTS = "counts of sources"
SourceCounts = Mapping[str, Mapping[str, int]]  # by source, then by what became of the entries


@dataclass(frozen=True, slots=True)
class Topic:
    id: int
    name: str
    settings: Mapping[str, Any]


def every(tx: Transaction) -> dict[str, Topic]:
    rows = tx.execute(select(schema.topics).order_by(schema.topics.c.name))
    return {row.name: Topic(row.id, row.name, row.settings) for row in rows}


def find(tx: Transaction, name: str) -> Topic:
    known = every(tx)
    if name not in known:
        raise NotFoundError(f"There is no topic {name!r}. This workspace has: {', '.join(known)}.")
    return known[name]


def get(tx: Transaction, topic: int) -> Topic:
    row = tx.execute(select(schema.topics).where(schema.topics.c.id == topic)).one()
    return Topic(row.id, row.name, row.settings)


def revision(tx: Transaction, topic: int) -> int:
    return tx.scalar(select(schema.topics.c.revision).where(schema.topics.c.id == topic)) or 0


def revise(tx: Transaction, topic: int) -> None:
    """Tell a running crawl that a person has decided something."""
    table = schema.topics
    tx.execute(table.update().where(table.c.id == topic).values(revision=table.c.revision + 1))


def save(tx: Transaction, name: str, settings: Mapping[str, Any]) -> Topic:
    table, old = schema.topics, every(tx).get(name)
    if old:
        _outdate_set_aside(tx, old, settings)
    change = table.update().where(table.c.name == name).values(settings=settings)
    if not tx.execute(change).rowcount:
        tx.execute(table.insert().values(name=name, settings=settings))
    return every(tx)[name]


def _outdate_set_aside(tx: Transaction, old: Topic, settings: Mapping[str, Any]) -> None:
    """The rows of the sites that are excluded or trusted now and were not, or the reverse."""
    changes = ({*(old.settings.get(a) or ())} ^ {*(settings.get(a) or ())} for a in _SET_ASIDE)
    if domains := frozenset(each for some in changes for a in some for each in (a, site_of(a))):
        sites.outdate_named(tx, old.id, lambda site: is_within(site, domains))


def file(tx: Transaction, topic: int, kind: FileKind) -> bytes:
    """Empty if the topic has none."""
    return tx.scalar(select(schema.files.c.data).filter_by(topic_id=topic, kind=kind)) or b""


def save_files(tx: Transaction, topic: int, files: Mapping[FileKind, bytes]) -> None:
    rows = [{"topic_id": topic, "kind": kind, "data": data} for kind, data in files.items()]
    upsert(tx, schema.files, rows, "data")


def plugin_state(tx: Transaction, topic: int, name: str) -> str:
    query = select(schema.files.c.data).filter_by(topic_id=topic, kind=digest(name))
    return (tx.scalar(query) or b"{}").decode()


def save_plugin_state(tx: Transaction, topic: int, name: str, state: str) -> None:
    row = {"topic_id": topic, "kind": digest(name), "data": state.encode()}
    upsert(tx, schema.files, [row], "data")


def source_counts(tx: Transaction, topic: int) -> SourceCounts:
    """As of the last time that the sources were polled."""
    found: SourceCounts = json.loads(plugin_state(tx, topic, _SOURCE_COUNTS))
    return found


def save_source_counts(tx: Transaction, topic: int, found: SourceCounts) -> None:
    save_plugin_state(tx, topic, _SOURCE_COUNTS, json.dumps(found))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def newer_model(tx: Transaction, topic: int, than: int) -> tuple[int, bytes] | None:
    """The topic's model and its version, if that is above `than`."""
    table = schema.models
    row = tx.execute(select(table).where(table.c.topic_id == topic, table.c.version > than)).first()
    return (row.version, row.data) if row else None


def save_model(tx: Transaction, topic: int, data: bytes) -> int:
    table = schema.models
    version: int = (tx.scalar(select(table.c.version).where(table.c.topic_id == topic)) or 0) + 1
    upsert(tx, table, [{"topic_id": topic, "version": version, "data": data}], "version", "data")
    return version
