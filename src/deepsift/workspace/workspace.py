"""A folder of topics, and everything that can be done with them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date
from itertools import chain
from typing import get_args

from deepsift.errors import InputError, WorkspaceError
from deepsift.inputs.lists import split_keywords
from deepsift.results import (
    Explanation,
    FoundForm,
    HarvestPoint,
    KeptPage,
    KeptRecord,
    Keyword,
    Problem,
    Results,
    Site,
)
from deepsift.store import frontier, topics
from deepsift.topic.keywords import State, key_of
from deepsift.workspace import explaining, reports, searching
from deepsift.workspace.base import find_topic
from deepsift.workspace.checking import Checking
from deepsift.workspace.exporting import Exporting
from deepsift.workspace.moving import Moving
from deepsift.workspace.options import check_decoded, keyword, several
from deepsift.workspace.removing import Removing
from deepsift.workspace.watching import Watching

_MOST_MATCHES = 1_000_000


class Workspace(Watching, Exporting, Removing, Checking, Moving):
    """The folder `path`, else `$DEEPSIFT_WORKSPACE`, else `./deepsift-data`.

    The first crawl makes it, on SQLite unless `database` is a PostgreSQL URL, which the folder
    then remembers. Any number of processes may use it at once.
    """

    def harvest(self, topic: str) -> list[HarvestPoint]:
        """How the kept pages grew with the fetched ones, in up to a hundred steps."""
        with self._reading(topic) as (tx, found):
            return reports.harvest(tx, found)

    def problems(self, topic: str) -> Iterator[Problem]:
        """Every URL that failed or was skipped, with the reason."""
        with self._reading(topic) as (tx, found):
            for url, state, reason in frontier.problems(tx, found.id):
                yield Problem(url=url, state=state, reason=str(reason))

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
        with self._writing(topic) as (tx, found):
            # A phrase that an engine proposed may hold a separator, and is still one keyword.
            known = {each.key for each in topics.keywords(tx, found.id)}
            parts = ([a] if key_of(a) in known else split_keywords([a]) for a in several(words))
            entries = [replace(keyword(word), state=state) for word in chain.from_iterable(parts)]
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
        with suppress(WorkspaceError):  # on a full disk, the index serves as it is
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
