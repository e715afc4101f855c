"""The part of a workspace that tells how its topics stand.

`deepsift status` is run often, also by scripts, so this loads nothing that judges or parses.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike, environ
from pathlib import Path
from threading import Lock
from typing import Self

from deepsift import results
from deepsift.engines.protocol import PLANNER
from deepsift.store import counts, frontier, regrouping, runs, topics, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.text.platforms import platforms


class Overview:
    def __init__(
        self, path: str | PathLike[str] | None = None, *, database: str | None = None
    ) -> None:
        self.path = Path(path or environ.get("DEEPSIFT_WORKSPACE") or "deepsift-data").expanduser()
        self._database = database
        self._opened: Store | None = None
        self._opening = Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self, *, wait: bool = True) -> None:
        if self._opened:
            self._opened.database.close()
            self._opened = None

    def topics(self) -> list[str]:
        with self._store().database.read() as tx:
            return list(topics.every(tx))

    def status(self, topic: str) -> results.Status:
        with self._reading(topic) as (tx, found):
            return status(tx, self._store(), found)

    def problems(self, topic: str) -> Iterator[results.Problem]:
        """Every URL that failed or was skipped, with the reason."""
        with self._reading(topic) as (tx, found):
            for url, state, reason in frontier.problems(tx, found.id):
                yield results.Problem(url=url, state=state, reason=str(reason))

    def _store(self, *, create: bool = False) -> Store:
        """Opened on first use."""
        with self._opening:
            if self._opened and self._opened.database.has_moved:
                self.close(wait=False)
            if not self._opened:
                platforms()  # a fault in the user's file comes before anything is opened
                self._opened = Store(self.path, create=create, database=self._database)
                regrouping.catch_up(self._opened.database)
            return self._opened

    @contextmanager
    def _reading(self, topic: str) -> Iterator[tuple[Transaction, Topic]]:
        with self._store().database.read() as tx:
            yield tx, topics.find(tx, topic)


def status(tx: Transaction, store: Store, topic: Topic) -> results.Status:
    # First, or a crawl that ends meanwhile would pass for an interrupted one.
    crawling = writers.is_crawling(tx, store, topic.id)
    run, totals = runs.latest(tx, topic.id), counts.of(tx, topic.id)
    failures = _failures(run, topic)
    sources = topics.source_counts(tx, topic.id) if topic.settings.get("sources") else {}
    state = "running" if crawling else _state(run, totals)
    if state == "failed" and sources.keys() - failures.keys():
        state = "finished"  # a source has answered, and had nothing new
    ending, error = run.ending if run else None, None
    if state == "failed":
        causes = (f"{name}: {why}" for name, why in failures.items() if name != PLANNER)
        ending = f"the {'search engines' if topic.settings['engines'] else 'sources'} failed"
        error = " ".join([f"Nothing was fetched, because {ending}.", *causes])
    # Requests under way are left out of `spent`, as those that find no host are given back.
    return results.Status(
        topic=topic.name,
        state=state,
        fetched=totals.pages,
        kept=totals.kept,
        harvest=round(totals.kept / (totals.pages or 1), 3),
        queued=totals.queued + totals.claimed,
        failed=totals.failed,
        skipped=totals.skipped + totals.unreachable,
        spent=max(0, run.spent - crawling * totals.claimed) if run else 0,
        budget=run.budget if run else topic.settings["budget"],
        engine_spent=run.engine_spent if run else 0,
        engine_budget=run.engine_budget if run else topic.settings["engine_budget"],
        ending=ending,
        engine_failures=failures,
        error=error,
        unreachable=totals.unreachable,
        sources=sources,
        watched=run.watched if run else None,
        checked=_checked(tx, run),
    )


def _failures(run: runs.Run | None, topic: Topic) -> Mapping[str, str]:
    if not (run and run.engine_failures):
        return {}
    from deepsift.workspace import credentials

    return credentials.shown_failures(run.engine_failures, topic.settings)


def _checked(tx: Transaction, run: runs.Run | None) -> int:
    if not (run and run.watched):
        return 0
    return min(run.watched, runs.count_checked(tx, run))


def _state(run: runs.Run | None, totals: counts.Totals) -> results.RunState:
    """A run has failed if its engines did and no page came from anywhere else."""
    if run is None:
        return "new"
    if run.ending is None:
        return "interrupted"
    is_barren = not run.spent or (totals.failed and not totals.pages)
    return "failed" if is_barren and run.engine_failures.keys() - {PLANNER} else "finished"
