"""Deleting and retention."""

import logging
from dataclasses import replace
from datetime import timedelta

from deepsift.errors import InputError, NotFoundError, WorkspaceError
from deepsift.inputs.lists import parse_domain
from deepsift.results import Removal
from deepsift.store import topics, verdicts, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.store.upkeep import erasing, scrubbing
from deepsift.text.urls import site_of, without_port
from deepsift.workspace import pruning
from deepsift.workspace.lookup import (
    find_topic,
)
from deepsift.workspace.options import check_decoded
from deepsift.workspace.refitting import Refitter

log = logging.getLogger(__name__)


def delete(store: Store, topic: str, site: str | None) -> Removal:
    with store.database.upkeep():
        before = _size(store)
        try:
            count = _delete(store, topic, site)
            if site is not None:  # the other pages' fates stay as they are until the next crawl
                Refitter().refit(store, topic, rejudge=False)
        finally:
            scrubbing.scrub(store)  # even after a refusal, as a killed removal may be waiting
        _warn_of_set_aside(store)
        return Removal(pages=count, bytes=max(0, before - _size(store)))


def prune(
    store: Store, older_than: timedelta | None, max_bytes: int | None, *, dry_run: bool
) -> Removal:
    _check_limits(store, older_than, max_bytes)
    with store.database.upkeep():
        before = _size(store)
        removal = pruning.prune(store, older_than, max_bytes, dry_run=dry_run)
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


def _delete(store: Store, name: str, site: str | None) -> int:
    with store.database.write() as tx:
        writers.extend_leases(tx, store)
        topic = find_topic(tx, name)
        if writers.is_writing(tx, store, topic.id):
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
        log.warning(pruning.refusal(removal.least_bytes))
