"""What all parts of a `Workspace` share: the folder, opened on first use."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike, environ
from pathlib import Path
from threading import Lock
from typing import Self

from deepsift.errors import NotFoundError
from deepsift.inputs.lists import parse_domain
from deepsift.store import sites, topics
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.text.urls import site_of


class Base:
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

    def close(self) -> None:
        if self._opened:
            self._opened.database.close()
            self._opened = None

    def _store(self, *, create: bool = False) -> Store:
        with self._opening:
            if self._opened and self._opened.database.has_moved:
                self.close()
            self._opened = self._opened or Store(self.path, create=create, database=self._database)
            return self._opened

    @contextmanager
    def _reading(self, topic: str) -> Iterator[tuple[Transaction, Topic]]:
        with self._store().database.read() as tx:
            yield tx, find_topic(tx, topic)

    @contextmanager
    def _writing(self, topic: str) -> Iterator[tuple[Transaction, Topic]]:
        with self._store().database.write() as tx:
            yield tx, find_topic(tx, topic)


def find_topic(tx: Transaction, name: str) -> Topic:
    known = topics.every(tx)
    if name not in known:
        raise NotFoundError(f"There is no topic {name!r}. This workspace has: {', '.join(known)}.")
    return known[name]


def find_site(tx: Transaction, topic: Topic, text: str) -> str:
    site = site_of(parse_domain(text))
    if not ((found := sites.find(tx, topic.id, site)) and found.first_seen is not None):
        raise NotFoundError(
            f"The topic has no page of {site}. `sites {topic.name}` lists its sites."
        )
    return site
