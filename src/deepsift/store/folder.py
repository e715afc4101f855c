"""A workspace's folder: the database, the archive and the index that follows them."""

import os
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from deepsift.errors import InputError, NotFoundError, WorkspaceError
from deepsift.store.db.address import PENDING, SETTLED
from deepsift.store.db.opening import FILE, SET_ASIDE, SQLITE_FILES, database_of
from deepsift.store.db.sqlite import size_of

if TYPE_CHECKING:  # the index takes longer to load than some commands take to run
    from deepsift.store.index.fulltext import Index, Mapper

OWN_FILES = ("archive", "index", "locks", SETTLED, PENDING, *SQLITE_FILES)
_SMALLEST_DATABASE = 512  # bytes. SQLite would take some shorter files for new ones


class Store:
    def __init__(self, folder: Path, *, create: bool, database: str | None = None) -> None:
        """`database` is the URL of a PostgreSQL database, which the folder then remembers."""
        self.folder = folder
        self.archive, self.locks = folder / "archive", folder / "locks"
        self.set_aside = folder / SET_ASIDE
        try:
            self._prepare(create=create)
            self.database = database_of(folder, database)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {folder} as a workspace: {error.strerror}. "
                "Name a folder that you can write to with -w."
            ) from error
        if create:
            with suppress(OSError):  # whatever needs them will say what is wrong
                self.archive.mkdir(exist_ok=True)
                self.locks.mkdir(exist_ok=True)
                (self.locks / "upkeep").touch(exist_ok=False)

    def _prepare(self, *, create: bool) -> None:
        folder = self.folder
        if folder.is_file():
            raise WorkspaceError(f"{folder} is a file. A workspace is a folder: name one with -w.")
        # A new database would disown the archive, and the next prune would delete it.
        has_database = size_of(folder / FILE) >= _SMALLEST_DATABASE or (folder / SETTLED).exists()
        if not has_database and any(self.archive.glob("*.warc.gz")):
            raise WorkspaceError(
                f"{folder / FILE} is missing or empty and there is no {SETTLED}, though the "
                "archive holds pages. Restore whichever the workspace had from a backup, "
                f"or move {self.archive} away to start afresh."
            )
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not self.exists(folder):
            raise NotFoundError(
                f"There is no workspace in {folder}. Start one with `deepsift crawl`, "
                "or name another with -w."
            )

    @cached_property
    def index(self) -> "Index":
        from deepsift.store.index.fulltext import Index

        own = Index(self.folder / "index")
        return own if self.database.is_writable else own.stand_in()

    @staticmethod
    def exists(folder: Path) -> bool:
        return any(os.access(folder / name, os.F_OK) for name in (FILE, SETTLED))

    def check_foreign(self, path: Path) -> None:
        """Before a file is written for the user."""
        if "\0" in str(path):
            raise InputError("A file's name cannot hold a null character. Give another.")
        target = Path(os.path.realpath(path))
        if any(target.is_relative_to(os.path.realpath(self.folder / own)) for own in OWN_FILES):
            raise InputError(f"{path} belongs to the workspace itself. Export to another file.")

    def size(self) -> int:
        """The bytes in the database, the archive and the index."""
        parts = [*self.archive.glob("*"), *(self.folder / "index").rglob("*")]
        total = self.database.size()
        for path in parts:
            with suppress(FileNotFoundError):  # a crawl's index merges its files as we count
                total += path.stat().st_size if path.is_file() else 0
        return total

    def rebuild_index(self) -> None:
        from deepsift.store.index import changes

        with self.database.read() as tx:
            self.index.rebuild(lambda: changes.since(tx, 0))

    def update_index(self, *, wait: bool, each: "Mapper" = map) -> None:
        """Without `wait`, another process may be left to it, unless there is no index yet."""
        from deepsift.store.index import changes

        reached = self.index.reached()
        with self.database.read() as tx:
            is_behind = changes.latest(tx) > reached
            is_ahead = not is_behind and changes.last_commit(tx) < reached
        if is_ahead:  # the database was restored from a backup
            self.rebuild_index()
        elif is_behind:
            with self.database.read() as tx:
                self.index.catch_up(partial(changes.since, tx), wait=wait or not reached, each=each)
