"""Pruning is one transaction, which is undone if it was only a trial or cannot meet its limit."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from deepsift.errors import InputError
from deepsift.options import CrawlOptions
from deepsift.results import Removal
from deepsift.store import topics, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.upkeep import erasing, retention, sizing
from deepsift.store.upkeep.retention import RetentionItem

_LEAST_STEP = 0.02  # of the limit, as each step writes the rows and the index anew
_MARGIN = 1.002  # no two builds of an index are of quite the same size


def prune(store: Store, age: timedelta | None, limit: int | None, *, dry_run: bool) -> Removal:
    """Call it during the database's `upkeep`, and scrub afterwards. Only a trial gives `bytes`."""
    before = store.size()
    with store.database.write() as tx:  # on its own, so that it is not undone
        writers.extend_leases(tx, store)
    with store.database.write() as tx:
        gone = _by_age(tx, store, time.time() - age.total_seconds()) if age else []
        must_shrink = limit is not None and before > limit
        size = _scrubbed_size(tx, store) if must_shrink or (dry_run and gone) else before
        if limit is not None and must_shrink:
            erasing.owe_scrub(tx)  # that alone may be enough
            while size > limit and (step := _step(tx, store, size, limit)):
                gone += _remove(tx, step)
                size = _scrubbed_size(tx, store)
            if size > limit:
                tx.rollback()
                return Removal(pages=0, bytes=0, least_bytes=math.ceil(size * _MARGIN / 1e3) * 1000)
        if dry_run:
            tx.rollback()
        return replace(_counter(gone), bytes=max(0, before - size))


def refusal(least_bytes: int) -> str:
    return (
        "Nothing was removed, as the workspace cannot be made that small. The least size that can "
        f"be met is {least_bytes:,} bytes ({least_bytes / 1e6:.3f} MB). Pruning spares what was "
        "judged, frontiers, models and running crawls; `delete` removes topics and sites."
    )


def _learn_afresh(tx: Transaction, topic: int) -> None:
    """Within the transaction, as the model counts towards the size. No page's fate changes."""
    from deepsift.crawl.learning.learner import Learner

    erasing.model(tx, topic)
    with suppress(InputError):  # without its sentence model, the topic learns at its next crawl
        learner = Learner(tx, topic, CrawlOptions(**topics.get(tx, topic).settings))
        if learner.has_subject and (fit := learner.fit(tx)):
            learner.apply_fit(tx, fit)


def _scrubbed_size(tx: Transaction, store: Store) -> int:
    return math.ceil(sizing.scrubbed_size(tx, store) * _MARGIN)


def _idle(tx: Transaction, store: Store) -> list[int]:
    return [a.id for a in topics.every(tx).values() if not writers.is_writing(tx, store, a.id)]


def _by_age(tx: Transaction, store: Store, before: float) -> list[RetentionItem]:
    idle = _idle(tx, store)
    erasing.old_marks(tx, idle, before)
    return _remove(tx, [item for item in retention.items(tx, idle) if item.at < before])


def _step(tx: Transaction, store: Store, size: int, limit: int) -> list[RetentionItem]:
    """Items' sizes leave out the index, so it aims at half of the excess and then measures."""
    items = retention.items(tx, idle := _idle(tx, store))
    if len(idle) < len(topics.every(tx)):  # a crawl may hold things that are needed less
        items = (item for item in items if item.kind != "kept")
    return _first(items, max((size - limit) / 2, _LEAST_STEP * limit))


def _first(items: Iterable[RetentionItem], size: float) -> list[RetentionItem]:
    """Kept pages get a step of their own, once it is sure that the rest was not enough."""
    chosen: list[RetentionItem] = []
    for item in items:
        if size <= 0 or (item.kind == "kept" and chosen and chosen[-1].kind != "kept"):
            break
        chosen.append(item)
        size -= item.size
    return chosen


def _remove(tx: Transaction, items: list[RetentionItem]) -> list[RetentionItem]:
    from deepsift.workspace.history import remember

    remember(tx, items)
    erasing.versions(tx, [item.id for item in items if item.kind == "version"])
    by_topic = defaultdict(list)
    for item in items:
        if item.kind != "version":
            by_topic[item.topic_id].append(item.id)
    for topic, ids in by_topic.items():
        erasing.contents(tx, topic, ids)
    for topic in {item.topic_id for item in items if item.kind == "kept"}:
        _learn_afresh(tx, topic)
    return items


def _counter(items: Collection[RetentionItem]) -> Removal:
    return Removal(
        pages=sum(item.kind != "version" for item in items),
        bytes=0,
        kept=sum(item.kind == "kept" for item in items),
        versions=sum(item.kind == "version" and item.has_content for item in items),
    )
