"""Deleting and retention."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from deepsift.crawl.settings import Settings
from deepsift.errors import InputError, NotFoundError, WorkspaceError
from deepsift.inputs.lists import parse_domain
from deepsift.store import erasing, retention, scrubbing, topics, verdicts, writers
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.retention import Item
from deepsift.store.topics import Topic
from deepsift.text.urls import site_of, without_port
from deepsift.workspace.base import Base, find_topic
from deepsift.workspace.options import check_decoded
from deepsift.workspace.rows.watching import Removal

log = logging.getLogger(__name__)
_LEAST_STEP = 0.02  # of the limit, as each step rewrites the database and the index


class Removing(Base):
    def delete(self, topic: str, *, site: str | None = None) -> Removal:
        """Remove a topic for good, or one of its sites, which is then excluded."""
        store, name = self._store(), None if site is None else _whole_site(site)
        with store.database.upkeep():
            before = _size(store)
            try:
                count = _delete(store, topic, name)
            finally:
                scrubbing.scrub(store)  # even after a refusal, as a killed removal may be waiting
            _warn_of_set_aside(store)
            return Removal(pages=count, bytes=max(0, before - _size(store)))

    def prune(
        self, *, older_than: timedelta | None = None, max_bytes: int | None = None
    ) -> Removal:
        """Remove what is too old, then the least needed until the workspace fits.

        Pages with a verdict stay, and so do topics that are being crawled.
        """
        store = self._store()
        _check_limits(store, older_than, max_bytes)
        with store.database.upkeep():
            before, count = _size(store), 0
            if older_than is not None:
                count += _prune_by_age(store, time.time() - older_than.total_seconds())
            scrubbing.scrub(store)
            if max_bytes is not None:
                count += _prune_by_size(store, max_bytes)
            _warn(store, max_bytes)
            _warn_of_set_aside(store)
            return Removal(pages=count, bytes=max(0, before - _size(store)))


@contextmanager
def _erasing(store: Store) -> Iterator[Transaction]:
    with store.database.write() as tx:
        writers.excuse(tx, store)
        yield tx


def _size(store: Store) -> int:
    store.database.empty_log(tries=1)
    return store.size()


def _whole_site(text: str) -> str:
    check_decoded(text, "The site")
    host = parse_domain(text)
    site = site_of(host)
    if site not in (host, without_port(host).removeprefix("www.")):
        raise InputError(f"{host} is only a part of the site {site}. To delete it all, name that.")
    return site


def _delete(store: Store, name: str, site: str | None) -> int:
    with _erasing(store) as tx:
        topic = find_topic(tx, name)
        if writers.is_crawling(tx, store, topic.id):
            raise WorkspaceError(
                f"{name!r} is being crawled, so nothing was deleted. "
                "Stop the crawl with `deepsift stop`, then try again."
            )
        return erasing.topic(tx, topic.id) if site is None else _delete_site(tx, topic, site)


def _delete_site(tx: Transaction, topic: Topic, site: str) -> int:
    if not erasing.addresses(tx, topic.id, site):
        raise NotFoundError(
            f"The topic has nothing of {site}. `sites {topic.name}` lists its sites."
        )
    count = erasing.site(tx, topic, site)
    verdicts.enforce(tx, topic.id)
    _learn_afresh(tx, topic.id)
    return count


def _learn_afresh(tx: Transaction, topic: int) -> None:
    """From the pages that are left. Their fates stay as they are until the next crawl."""
    from deepsift.crawl.learner import Learner

    erasing.lessons(tx, topic)
    with suppress(InputError):  # without its sentence model, the topic learns at its next crawl
        learner = Learner(tx, topic, Settings(**topics.get(tx, topic).settings))
        if learner.has_subject and (lesson := learner.study(tx)):
            learner.adopt(tx, lesson)


def _check_limits(store: Store, older_than: timedelta | None, max_bytes: int | None) -> None:
    if older_than is None and max_bytes is None and not scrubbing.is_due(store):
        raise InputError("Say what to prune with --older-than 90d, --max-size 20GB or both.")
    if older_than is not None and older_than <= timedelta():
        raise InputError("--older-than must be above 0. To remove everything, use `delete`.")
    if max_bytes is not None and max_bytes <= 0:
        raise InputError("--max-size must be above 0. To remove everything, use `delete`.")


def _busy(tx: Transaction, store: Store) -> list[str]:
    return [name for name, a in topics.every(tx).items() if writers.is_crawling(tx, store, a.id)]


def _idle(tx: Transaction, store: Store) -> list[int]:
    return [a.id for a in topics.every(tx).values() if not writers.is_crawling(tx, store, a.id)]


def _prune_by_age(store: Store, before: float) -> int:
    with _erasing(store) as tx:
        idle = _idle(tx, store)
        erasing.old_marks(tx, idle, before)
        return _remove(tx, [item for item in retention.items(tx, idle) if item.at < before])


def _prune_by_size(store: Store, limit: int) -> int:
    """Sizes are estimates, so it measures again after each step."""
    count = 0
    while (excess := _size(store) - limit) > 0:
        with _erasing(store) as tx:
            items = retention.items(tx, _idle(tx, store))
            if _busy(tx, store):  # no kept page goes while a crawl may hold less needed things
                items = (item for item in items if item.kind != "kept")
            if not (chosen := _first(items, max(excess, _LEAST_STEP * limit))):
                break
            count += _remove(tx, chosen)
        scrubbing.scrub(store)
    return count


def _first(items: Iterable[Item], size: float) -> list[Item]:
    """Kept pages get a step of their own, once it is sure that the rest was not enough."""
    chosen: list[Item] = []
    for item in items:
        if size <= 0 or (item.kind == "kept" and chosen and chosen[-1].kind != "kept"):
            break
        chosen.append(item)
        size -= item.size
    return chosen


def _remove(tx: Transaction, items: Collection[Item]) -> int:
    """Returns how many were pages."""
    erasing.versions(tx, [item.id for item in items if item.kind == "version"])
    by_topic = defaultdict(list)
    for item in items:
        if item.kind != "version":
            by_topic[item.topic_id].append(item.id)
    for topic, ids in by_topic.items():
        erasing.contents(tx, topic, ids)
    for topic in {item.topic_id for item in items if item.kind == "kept"}:
        _learn_afresh(tx, topic)
    return sum(map(len, by_topic.values()))


def _warn_of_set_aside(store: Store) -> None:
    if any(store.set_aside.glob("*")):
        log.warning("Copies may remain in %s, which only you can delete.", store.set_aside)


def _warn(store: Store, limit: int | None) -> None:
    with store.database.read() as tx:
        for name in _busy(tx, store):
            log.warning("%r is being crawled, so it was not pruned.", name)
    if limit is not None and (size := _size(store)) > limit:
        log.warning(
            "The workspace still takes %s bytes, more than --max-size. Pages with a verdict, "
            "frontiers and models are never pruned; `delete` removes them.",
            f"{size:,}",
        )
