"""A folder of topics, and everything that can be done with them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from os import PathLike, environ
from pathlib import Path
from threading import Event
from typing import Self, Unpack, get_args

from deepsift.errors import InputError, WorkspaceError
from deepsift.store import frontier, topics, writers
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.topic.keywords import State
from deepsift.workspace import explaining, reports, searching
from deepsift.workspace.options import Options, Plan, check_decoded, keyword, plan, several
from deepsift.workspace.rows import (
    Explanation,
    FoundForm,
    KeptPage,
    KeptRecord,
    Keyword,
    Problem,
    Results,
    Site,
    Status,
)

_MOST_MATCHES = 1_000_000


class Workspace:
    """The folder `path`, else `$DEEPSIFT_WORKSPACE`, else `./deepsift-data`.

    The first crawl makes it. Any number of processes may use it at once.
    """

    def __init__(self, path: str | PathLike[str] | None = None) -> None:
        self.path = Path(path or environ.get("DEEPSIFT_WORKSPACE") or "deepsift-data").expanduser()
        self._opened: Store | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._opened:
            self._opened.database.close()
            self._opened = None

    def crawl(
        self,
        topic: str,
        *,
        on_progress: Callable[[Status], None] | None = None,
        stop: Event | None = None,
        **options: Unpack[Options],
    ) -> Status:
        """Create the topic or go on with it, until the run ends or `stop` is set."""
        from deepsift.crawl import local  # only a crawl should wait for the HTTP client to load

        checked = self._plan(topic, options)
        store = self._store(create=True)
        with store.database.write() as tx:
            saved = checked.save(tx)
            writers.check_idle(tx, store, saved.id)
        report = _throttled(lambda: on_progress(self.status(topic)) if on_progress else None)
        local.crawl(store, saved.id, checked.settings, stop or Event(), report)
        return self.status(topic)

    def topics(self) -> list[str]:
        with self._store().database.read() as tx:
            return list(topics.every(tx))

    def status(self, topic: str) -> Status:
        with self._reading(topic) as (tx, found):
            return reports.status(tx, self._store(), found)

    def problems(self, topic: str) -> Iterator[Problem]:
        """Every URL that failed or was skipped, with the reason."""
        with self._reading(topic) as (tx, found):
            for url, state, reason in frontier.problems(tx, found.id):
                yield Problem(url=url, state=state, reason=reason)

    def pages(self, topic: str) -> Iterator[KeptPage]:
        """The pages on topic, the surest first."""
        with self._reading(topic) as (tx, found):
            yield from reports.kept_pages(tx, found)

    def records(self, topic: str) -> Iterator[KeptRecord]:
        """The listings and posts on topic, the surest first."""
        with self._reading(topic) as (tx, found):
            yield from reports.kept_records(tx, found)

    def why(self, topic: str, url: str) -> Explanation:
        """Why a fetched page was kept or discarded, and by which path it was found."""
        check_decoded(url, "The URL")
        with self._reading(topic) as (tx, found):
            return explaining.explain(tx, found, url)

    def forms(self, topic: str) -> list[FoundForm]:
        """Each form found, with the queries sent through it and their yield."""
        with self._reading(topic) as (tx, found):
            return list(reports.found_forms(tx, found))

    def sites(self, topic: str) -> list[Site]:
        with self._reading(topic) as (tx, found):
            return reports.sites(tx, found)

    def keywords(self, topic: str) -> list[Keyword]:
        with self._reading(topic) as (tx, found):
            return reports.keywords(tx, found)

    def set_keywords(self, topic: str, words: Iterable[str], state: State) -> None:
        """Give words a state, adding those that are new. A running crawl soon follows it."""
        if state not in get_args(State):
            raise InputError(f"A keyword's state is one of: {', '.join(get_args(State))}.")
        entries = [replace(keyword(word), state=state) for word in several(words)]
        with self._store().database.write() as tx:
            topics.save_keywords(tx, _find(tx, topic).id, entries, "state")

    def search(
        self, query: str, *, topic: str | None = None, expand: bool = True, limit: int = 20
    ) -> Results:
        """The kept pages that match best, in one topic or in all."""
        if not 1 <= limit <= _MOST_MATCHES:
            raise InputError(f"--limit must lie between 1 and {_MOST_MATCHES:,}.")
        check_decoded(query, "The query")
        store = self._store()
        with suppress(WorkspaceError):  # on a read-only copy, the index serves as it is
            store.update_index(wait=False)
        with store.database.read() as tx:
            within = list(topics.every(tx).values()) if topic is None else [_find(tx, topic)]
            return searching.search(tx, store.index, query, within, widen=expand, limit=limit)

    def _store(self, *, create: bool = False) -> Store:
        self._opened = self._opened or Store(self.path, create=create)
        return self._opened

    @contextmanager
    def _reading(self, topic: str) -> Iterator[tuple[Transaction, Topic]]:
        with self._store().database.read() as tx:
            yield tx, _find(tx, topic)

    def _plan(self, name: str, options: Options) -> Plan:
        stored, has_subject = None, False
        if Store.exists(self.path):
            with self._store().database.read() as tx:
                stored = topics.every(tx).get(name)
                has_subject = stored is not None and topics.has_subject(tx, stored.id)
        checked = plan(name, stored.settings if stored else {}, options)
        checked.check_start(has_subject=has_subject)
        return checked


def _find(tx: Transaction, name: str) -> Topic:
    known = topics.every(tx)
    if name not in known:
        raise InputError(f"There is no topic {name!r}. This workspace has: {', '.join(known)}.")
    return known[name]


def _throttled(action: Callable[[], None]) -> Callable[[], None]:
    """At most four times a second, and never for more than a fiftieth of the time."""
    due = 0.0

    def call() -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            action()
            due = started + max(0.25, 50 * (time.monotonic() - started))

    return call
