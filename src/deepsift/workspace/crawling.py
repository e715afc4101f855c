"""Topics and their crawls."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from threading import Event
from typing import TYPE_CHECKING, Any, Unpack

from deepsift.results import EngineCheck, Status
from deepsift.store import topics, writers
from deepsift.store.folder import Store
from deepsift.workspace import credentials, reports
from deepsift.workspace.base import Base
from deepsift.workspace.options import Options, Plan, plan

if TYPE_CHECKING:
    from deepsift.crawl.loop import LocalRunner


class Crawling(Base):
    def crawl(
        self,
        topic: str,
        *,
        on_progress: Callable[[Status], None] | None = None,
        stop: Event | None = None,
        ray: str | None = None,
        workers: int | None = None,
        **options: Unpack[Options],
    ) -> Status:
        """Create the topic or go on with it, until the run ends or `stop` is set.

        With `ray`, a cluster's address, that many `workers` fetch there: by default one a node.
        """
        checked = self._plan(topic, options)
        settings = checked.settings
        report = _throttled(lambda: on_progress(self.status(topic)) if on_progress else None)
        with self._runner(ray, workers) as runner:
            store = self._store(create=True)
            with store.database.write() as tx:
                writer = runner.writer(tx, store, checked.save(tx).id, settings)
            runner.crawl(store, writer, settings, stop or Event(), report)
        return self.status(topic)

    def configure(self, topic: str, **options: Unpack[Options]) -> Status:
        """Create the topic or change it, as `crawl` would, and fetch nothing."""
        checked, store = self._plan(topic, options), self._store(create=True)
        with store.database.write() as tx:
            writers.check_idle(tx, store, checked.save(tx).id)
        return self.status(topic)

    def settings(self, topic: str) -> dict[str, Any]:
        """What the topic remembers, under the names of the options. Secrets read "[hidden]"."""
        with self._reading(topic) as (_, found):
            return credentials.shown(found.settings)

    def stop(self, topic: str) -> None:
        """Ask the topic's crawl to stop, in whichever process it runs. This does not wait."""
        with self._writing(topic) as (tx, found):
            writers.ask_to_stop(tx, found.id)

    def check_engines(self, topic: str, **options: Unpack[Options]) -> list[EngineCheck]:
        """Ask each engine for the topic's first keyword. `options` apply to this call only."""
        from deepsift.workspace.probing import probe

        with self._reading(topic) as (tx, found):
            words = [each.word for each in topics.keywords(tx, found.id)]
        return probe(plan(topic, found.settings, options).settings, [*words, "test"][0])

    def topics(self) -> list[str]:
        with self._store().database.read() as tx:
            return list(topics.every(tx))

    def status(self, topic: str) -> Status:
        with self._reading(topic) as (tx, found):
            return reports.status(tx, self._store(), found)

    def _runner(
        self, ray: str | None, workers: int | None
    ) -> AbstractContextManager["LocalRunner"]:
        from deepsift.crawl.cluster.runner import runner  # only a crawl should wait for it to load

        is_new = not Store.exists(self.path)
        is_shared = self._database is not None if is_new else self._store().database.is_shared
        return runner(ray, workers, is_shared=is_shared)

    def _plan(self, name: str, options: Options) -> Plan:
        stored, has_subject = None, False
        if Store.exists(self.path):
            with self._store().database.read() as tx:
                stored = topics.every(tx).get(name)
                has_subject = stored is not None and topics.has_subject(tx, stored.id)
        checked = plan(name, stored.settings if stored else {}, options)
        checked.check_start(has_subject=has_subject)
        return checked


def _throttled(action: Callable[[], None]) -> Callable[[], None]:
    """At most four times a second, and never for more than a fiftieth of the time."""
    due = 0.0

    def call() -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            action()
            due = started + max(0.25, 50 * (time.monotonic() - started))

    return call
