"""A workspace's folder: the database, the archive and the index that follows them."""

import os
from contextlib import suppress
from pathlib import Path

from deepsift.errors import NotFoundError, WorkspaceError
from deepsift.store import changes
from deepsift.store.database import Database
from deepsift.store.index import Index

_DATABASE = "deepsift.db"


class Store:
    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder = folder
        self.archive, self.locks = folder / "archive", folder / "locks"
        try:
            if create:
                for part in (self.archive, self.locks):
                    part.mkdir(parents=True, exist_ok=True)
            elif not self.exists(folder):
                raise NotFoundError(
                    f"There is no workspace in {folder}. Start one with `deepsift crawl`, "
                    "or name another with -w."
                )
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {folder} as a workspace: {error.strerror}. "
                "Name a folder that you can write to with -w."
            ) from error
        self.database = Database(folder / _DATABASE)
        self.index = Index(folder / "index")

    @staticmethod
    def exists(folder: Path) -> bool:
        return os.path.exists(folder / _DATABASE)  # noqa: PTH110 (it never raises)

    def size(self) -> int:
        """The bytes in the database, the archive and the index."""
        parts = [*self.archive.glob("*"), *(self.folder / "index").rglob("*")]
        total = 0
        for path in [*parts, self.folder / _DATABASE, self.folder / f"{_DATABASE}-wal"]:
            with suppress(FileNotFoundError):  # a crawl's index merges its files as we count
                total += path.stat().st_size if path.is_file() else 0
        return total

    def rebuild_index(self) -> None:
        with self.database.read() as tx:
            self.index.rebuild(lambda: changes.since(tx, 0))

    def update_index(self, *, wait: bool) -> None:
        with self.database.read() as tx:
            if changes.latest(tx) <= self.index.reached():
                return
        with self.database.read() as tx:
            self.index.catch_up(lambda reached: changes.since(tx, reached), wait=wait)
