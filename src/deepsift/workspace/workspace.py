"""A folder of topics, and everything that can be done with them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from threading import Event
from typing import Any, Unpack, get_args

from deepsift.crawl.settings import Settings
from deepsift.errors import InputError, WorkspaceError
from deepsift.store import frontier, topics, writers
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.topic.keywords import State
from deepsift.workspace import explaining, reports, searching
from deepsift.workspace.base import find_topic
from deepsift.workspace.options import Options, check_decoded, keyword, plan, several
from deepsift.workspace.reviewing import Reviewing
from deepsift.workspace.rows import (
    EngineCheck,
    Explanation,
    FoundForm,
    HarvestPoint,
    KeptPage,
    KeptRecord,
    Keyword,
    Problem,
    Results,
    Site,
    Status,
)

_MOST_MATCHES = 1_000_000


class Workspace(Reviewing):
    """The folder `path`, else `$DEEPSIFT_WORKSPACE`, else `./deepsift-data`.

    The first crawl makes it. Any number of processes may use it at once.
    """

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

        saved, settings = self._save(topic, options)
        report = _throttled(lambda: on_progress(self.status(topic)) if on_progress else None)
        local.crawl(self._store(), saved.id, settings, stop or Event(), report)
        return self.status(topic)

    def configure(self, topic: str, **options: Unpack[Options]) -> Status:
        """Create the topic or change it, as `crawl` would, and fetch nothing."""
        self._save(topic, options)
        return self.status(topic)

    def settings(self, topic: str) -> dict[str, Any]:
        """What the topic remembers, under the names of the options. Secrets read "[hidden]"."""
        with self._reading(topic) as (_, found):
            return dict(found.settings)

    def stop(self, topic: str) -> None:
        """Ask the topic's crawl to stop, in whichever process it runs. This does not wait."""
        with self._writing(topic) as (tx, found):
            writers.ask_to_stop(tx, found.id)

    def check_engines(self, topic: str, **options: Unpack[Options]) -> list[EngineCheck]:
        """Ask each engine for the topic's first keyword. `options` apply to this call only."""
        from deepsift.workspace.probing import probe

        words = [each.word for each in self.keywords(topic) if each.state == "accepted"]
        return probe(plan(topic, self.settings(topic), options).settings, [*words, "test"][0])

    def harvest(self, topic: str) -> list[HarvestPoint]:
        """How the kept pages grew with the fetched ones, in up to a hundred steps."""
        with self._reading(topic) as (tx, found):
            return reports.harvest(tx, found)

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
        with self._writing(topic) as (tx, found):
            topics.save_keywords(tx, found.id, entries, "state")
            topics.revise(tx, found.id)

    def search(
        self,
        query: str,
        *,
        topic: str | None = None,
        expand: bool = True,
        without: Iterable[str] = (),
        site: str | None = None,
        language: str | None = None,
        since: date | None = None,
        until: date | None = None,
        verdict: str | None = None,
        limit: int = 20,
    ) -> Results:
        """The kept pages that match best. `without` names words that must not widen the query."""
        if not 1 <= limit <= _MOST_MATCHES:
            raise InputError(f"--limit must lie between 1 and {_MOST_MATCHES:,}.")
        check_decoded(f"{query} {language}", "The query")
        among, store = searching.filters(site, language, since, until, verdict), self._store()
        with suppress(WorkspaceError):  # on a read-only copy, the index serves as it is
            store.update_index(wait=False)
        with store.database.read() as tx:
            within = list(topics.every(tx).values()) if topic is None else [find_topic(tx, topic)]
            return searching.search(
                tx,
                store.index,
                query,
                within,
                among,
                widen=expand,
                without=several(without),
                limit=limit,
            )

    def _save(self, name: str, options: Options) -> tuple[Topic, Settings]:
        stored, has_subject = None, False
        if Store.exists(self.path):
            with self._store().database.read() as tx:
                stored = topics.every(tx).get(name)
                has_subject = stored is not None and topics.has_subject(tx, stored.id)
        checked = plan(name, stored.settings if stored else {}, options)
        checked.check_start(has_subject=has_subject)
        store = self._store(create=True)
        with store.database.write() as tx:
            saved = checked.save(tx)
            writers.check_idle(tx, store, saved.id)
        return saved, checked.settings


def _throttled(action: Callable[[], None]) -> Callable[[], None]:
    """At most four times a second, and never for more than a fiftieth of the time."""
    due = 0.0

    def call() -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            action()
            due = started + max(0.25, 50 * (time.monotonic() - started))

    return call
