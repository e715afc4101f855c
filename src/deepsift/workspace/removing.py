"""Deleting and retention."""

import logging
import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from deepsift.errors import InputError, NotFoundError, WorkspaceError
from deepsift.inputs.lists import parse_domain
from deepsift.options import CrawlOptions
from deepsift.results import Removal
from deepsift.store import cases, pages, sites, snapshots, topics, verdicts, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.index import changes
from deepsift.store.topics import Topic
from deepsift.store.upkeep import erasing, retention, scrubbing
from deepsift.store.upkeep.retention import RetentionItem
from deepsift.text.urls import possible_sites, site_of, without_port
from deepsift.workspace.options import check_decoded
from deepsift.workspace.refitting import Refitter

log = logging.getLogger(__name__)
_LEAST_STEP = 0.02  # of the limit, as each step writes the rows and the index anew
_MARGIN = 1.002  # no two builds of an index are of quite the same size


def delete(store: Store, topic: str, site: str | None) -> Removal:
    with store.database.upkeep():
        before, was_due, documents = _size(store), scrubbing.is_due(store), None
        try:
            count, documents = _delete(store, topic, site)
            if site is not None:  # the other pages' fates stay as they are until the next crawl
                Refitter().refit(store, topic, rejudge=False)
        finally:
            # Even after a refusal, as a killed removal may be waiting.
            scrubbing.scrub(store, None if was_due else documents)
        _warn_of_set_aside(store)
        return Removal(pages=count, bytes=max(0, before - _size(store)))


def prune(
    store: Store, older_than: timedelta | None, max_bytes: int | None, *, dry_run: bool
) -> Removal:
    _check_limits(store, older_than, max_bytes)
    with store.database.upkeep():
        before = _size(store)
        removal = _prune(store, older_than, max_bytes, dry_run=dry_run)
        if not dry_run:
            scrubbing.scrub(store)
            _warn_of_set_aside(store)
            freed = 0 if removal.least_bytes else max(0, before - _size(store))
            removal = replace(removal, bytes=freed)
        _warn(store, removal)
        return removal


def _size(store: Store) -> int:
    store.database.empty_log(tries=1)
    return store.size()


def whole_site(text: str) -> str:
    check_decoded(text, "The site")
    host = parse_domain(text)
    site = site_of(host)
    if site not in (host, without_port(host).removeprefix("www.")):
        raise InputError(f"{host} is only a part of the site {site}. To delete it all, name that.")
    return site


def _delete(store: Store, name: str, site: str | None) -> tuple[int, list[int] | None]:
    """Gives the number of pages and, for a site, its documents in the index."""
    with store.database.write() as tx:
        writers.extend_leases(tx, store)
        topic = topics.find(tx, name)
        if writers.is_writing(tx, store, topic.id):
            raise WorkspaceError(
                f"{name!r} is being crawled, so nothing was deleted. "
                "Stop the crawl with `deepsift stop`, then try again."
            )
        _check_unheld(tx, topic, site)
        if site is None:
            return erasing.topic(tx, topic.id), None
        documents = changes.documents_of(tx, erasing.addresses(tx, topic.id, site))
        return _delete_site(tx, topic, site), documents


def _check_unheld(tx: Transaction, topic: Topic, site: str | None, via: str = "") -> None:
    if names := cases.holders(tx, topic.id, site):
        holders = f"the case {names[0]!r} holds"
        holders = f"the cases {', '.join(map(repr, names))} hold" if names[1:] else holders
        raise InputError(
            f"Nothing was deleted, as {holders} {via}{site or f'sites of {topic.name!r}'}. "
            f"First use `case NAME --site {site or 'SITE'} --remove`, or `case NAME --delete`."
        )


def _delete_site(tx: Transaction, topic: Topic, site: str) -> int:
    is_known = sites.find(tx, topic.id, site) or snapshots.ids(tx, topic.id, site)
    if not is_known:
        raise NotFoundError(
            f"The topic has nothing of {site}. `sites {topic.name}` lists its sites."
        )
    reached = sites.reached_by(tx, topic.id, [site])
    if pages.on_sites(tx, [id for id, name in reached.items() if site in possible_sites(name)[1:]]):
        raise InputError(
            f"{site} is a platform, and deleting it would exclude its customers' sites too. "
            f"Delete those first, or use `exclude`. `sites {topic.name}` lists them."
        )
    for each in snapshots.of_topic(tx, topic.id, [site]):  # they would go with it
        for other in {each.site, each.final_site} - {site}:
            _check_unheld(tx, topic, other, f"a capture that joins {site} and ")
    count = erasing.site(tx, topic, site)
    verdicts.enforce(tx, topic.id, reached)
    erasing.model(tx, topic.id)
    return count


def _check_limits(store: Store, older_than: timedelta | None, max_bytes: int | None) -> None:
    if older_than is None and max_bytes is None and not scrubbing.is_due(store):
        raise InputError("Say what to prune with --older-than 90d, --max-size 20GB or both.")
    if older_than is not None and older_than <= timedelta():
        raise InputError("--older-than must be above 0. To remove everything, use `delete`.")
    if max_bytes is not None and max_bytes <= 0:
        raise InputError("--max-size must be above 0. To remove everything, use `delete`.")


def _warn_of_set_aside(store: Store) -> None:
    if any(store.set_aside.glob("*")):
        log.warning("Copies may remain in %s, which only you can delete.", store.set_aside)


def _warn(store: Store, removal: Removal) -> None:
    with store.database.read() as tx:
        for name, topic in topics.every(tx).items():
            if writers.is_writing(tx, store, topic.id):
                log.warning("%r is being crawled, so it was not pruned.", name)
    if removal.least_bytes:
        log.warning(refusal(removal.least_bytes))


def _prune(store: Store, age: timedelta | None, limit: int | None, *, dry_run: bool) -> Removal:
    """One transaction, which is undone if it was only a trial or cannot meet its limit.

    Call it during the database's `upkeep`, and scrub afterwards. Only a trial gives `bytes`.
    """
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
        "judged, cases, frontiers, models and running crawls; `delete` removes topics and sites."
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
    return math.ceil(scrubbing.scrubbed_size(tx, store) * _MARGIN)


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
    erasing.snapshots(tx, [item.id for item in items if item.kind == "capture"])
    by_topic = defaultdict(list)
    for item in items:
        if item.is_page:
            by_topic[item.topic_id].append(item.id)
    for topic, ids in by_topic.items():
        erasing.contents(tx, topic, ids)
    for topic in {item.topic_id for item in items if item.kind == "kept"}:
        _learn_afresh(tx, topic)
    return items


def _counter(items: Collection[RetentionItem]) -> Removal:
    return Removal(
        pages=sum(item.is_page for item in items),
        bytes=0,
        captures=sum(item.kind == "capture" for item in items),
        kept=sum(item.kind == "kept" for item in items),
        versions=sum(item.kind == "version" and item.has_content for item in items),
    )
