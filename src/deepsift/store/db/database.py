"""What SQLite and PostgreSQL have in common: transactions, the format, and a few statements."""

import re
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from importlib import import_module
from itertools import islice
from operator import itemgetter
from os import F_OK, W_OK, access
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Insert,
    Row,
    Select,
    Table,
    bindparam,
    event,
    inspect,
    select,
    text,
)

from deepsift.errors import WorkspaceError
from deepsift.store import locks
from deepsift.store.db import counting, schema

FORMAT = "0002"  # the newest migration
PATIENCE = 60  # seconds
Transaction = Connection
T = TypeVar("T")


class Disconnected(WorkspaceError):
    """The server is out of reach. A commit that was under way may or may not have been made."""


class Deadlocked(Disconnected):
    """The server has undone one of two transactions that waited for each other."""


class Database(ABC):
    """`file` is SQLite's file, or the one that names the PostgreSQL database."""

    is_shared = False  # whether processes on other machines can use it
    is_outdated = False  # its format is old, and we may not upgrade it

    def __init__(self, file: Path) -> None:
        self.file, self._upkeep_file = file, file.parent / "locks" / "upkeep"
        self._upkeep = filelock.FileLock(self._upkeep_file)

    def secret_url(self) -> str:
        """By which another machine gets in, so never print it. Empty unless it is shared."""
        return ""

    @abstractmethod
    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot. It neither waits for writers nor holds them up."""

    @abstractmethod
    def write(self) -> AbstractContextManager[Transaction]:
        """Writers take turns, so what one reads stays true until it commits."""

    def write_beside(self) -> AbstractContextManager[Transaction]:
        """For a crawl's routine work. On a server such writers run side by side, between the turns
        of the others. So each must keep to its own rows, or to those that are `unlocked`.
        """
        return self.write()

    @abstractmethod
    def damage(self) -> list[str]:
        """What is wrong with the tables and with the references between rows."""

    @abstractmethod
    def vacuum(self) -> None:
        """Write the tables anew, without what deleted rows have left in them."""

    def wipe(self) -> bool:
        """The same but for freeing space, and far quicker. False if it cannot be done."""
        return False

    @abstractmethod
    def empty_log(self, tries: int = 20) -> bool:
        """Clear the write-ahead log, if it is ours to clear. False if a reader prevents that."""

    @abstractmethod
    def size(self) -> int:
        """In bytes."""

    @abstractmethod
    def copy_to(self, file: Path) -> None:
        """Write a snapshot, in whatever format it has, to a new SQLite file."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def has_moved(self) -> bool:
        """Whether the workspace has gone to another database since this one was opened."""
        return False

    @property
    def is_writable(self) -> bool:
        is_free = access(self.file, W_OK) or not access(self.file, F_OK)
        return is_free and access(self.file.parent, W_OK)

    @contextmanager
    def upkeep(self) -> Iterator[None]:
        """For long work, one at a time. Meanwhile other writers wait as long as it takes."""
        self._check_writable()
        try:
            self._upkeep.acquire()
        except OSError as error:
            raise WorkspaceError(
                f"Cannot use {self._upkeep_file}: {error}. "
                "Check the disk's free space and the folder's permissions."
            ) from error
        try:
            yield
        finally:
            self._upkeep.release()

    def without_upkeep(self) -> AbstractContextManager[None]:
        """Meanwhile nothing is deleted or moved."""
        return locks.between_holders(self._upkeep_file)

    def _check_writable(self) -> None:
        if not self.is_writable:
            raise self._read_only()

    def _read_only(self) -> WorkspaceError:
        return WorkspaceError(
            f"The workspace in {self.file.parent} is read-only, so it can only be listed, "
            "searched and exported. Get permission to write to it, or work on a copy."
        )

    def _migrate(self, tx: Transaction) -> None:
        """In one transaction, so a kill undoes it all. Another process may have been quicker."""
        if format_of(tx, self.file, "") == FORMAT:
            return
        if self._has_writer(tx):
            raise WorkspaceError(
                f"The workspace in {self.file.parent} needs an upgrade, but an older Deepsift is "
                "crawling or watching in it. Stop that one, or let it finish, then try again."
            )
        migrate(tx)

    def _has_writer(self, tx: Transaction) -> bool:
        """It reads only columns that every format has."""
        here, now = socket.gethostname(), clock(tx)
        return any(
            locks.is_held(self._upkeep_file.with_name(f"{name}.lock"))
            or (machine not in ("", here) and expires >= now)
            for name, machine, expires in tx.exec_driver_sql(
                "SELECT name, machine, expires FROM writers"
            )
        )

    def _waited_for_upkeep(self) -> bool:
        if self._upkeep.is_locked:  # it is our own
            return False
        is_under_way = locks.is_held(self._upkeep_file)
        with self.without_upkeep():
            return is_under_way


def still_read() -> WorkspaceError:
    return WorkspaceError(
        "The data is deleted, but a copy stays in the database's files while another program "
        "reads the workspace. When that is done, run `deepsift prune` to finish."
    )


def format_of(tx: Transaction, name: object, cure: str) -> str | None:
    """None for a database that is still blank. `cure` is for one that is not ours."""
    if not (tables := inspect(tx).get_table_names()):
        return None
    query = text("SELECT version_num FROM alembic_version")
    found = str(tx.scalar(query)) if {"alembic_version", "topics"} <= {*tables} else ""
    if not re.fullmatch(r"\d{4}", found):
        raise WorkspaceError(f"{name} is not a Deepsift database. {cure}")
    if found > FORMAT:
        raise WorkspaceError(
            f"{name} has format {found}, and this Deepsift reads up to {FORMAT}. "
            "Upgrade Deepsift to open it."
        )
    return found


def create(tx: Transaction) -> None:
    # Stamped by hand, as importing Alembic would slow every first command.
    schema.metadata.create_all(tx)
    counting.start(tx)
    tx.execute(schema.commits.insert().values(sequence=0))
    tx.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    tx.execute(text("INSERT INTO alembic_version VALUES (:format)"), {"format": FORMAT})


def migrate(tx: Transaction) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": tx})
    settings.set_main_option("script_location", "deepsift.store.db:migrations")
    command.upgrade(settings, "head")


def clock(tx: Transaction) -> float:
    """Seconds since the epoch, by the one clock that all of the database's users share."""
    if tx.dialect.name == "sqlite":
        return time.time()
    return float(tx.exec_driver_sql("SELECT date_part('epoch', clock_timestamp())").scalar_one())


def stream(tx: Transaction, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    """For more rows than memory should hold. PostgreSQL would send them all at once."""
    result = tx.execute(query, execution_options={"yield_per": 1000})
    for end in ("commit", "rollback"):  # any later, the connection may be another's
        event.listen(tx, end, lambda _: result.close())
    return iter(result)


def upsert(tx: Transaction, table: Table, rows: list[dict[str, Any]], *updated: str) -> None:
    """Insert rows. Where the primary key is taken, set only the `updated` columns."""
    if rows:
        tx.execute(_upsert_statement(tx.dialect.name, table, updated), rows)


@cache
def _upsert_statement(dialect: str, table: Table, updated: tuple[str, ...]) -> Insert:
    """Building it costs more than running it, and a crawl runs several at every tick."""
    statement, key = insert_into(dialect, table), list(table.primary_key)
    if updated:
        changes = {name: statement.excluded[name] for name in updated}
        statement = statement.on_conflict_do_update(index_elements=key, set_=changes)
    else:
        statement = statement.on_conflict_do_nothing(index_elements=key)
    return cast(Insert, statement)


def insert_new(tx: Transaction, table: Table, rows: list[dict[str, Any]], *key: str) -> None:
    """Leave out those that another writer has just added. Writers side by side go by one order, or
    two could each wait for the other.
    """
    if rows:
        is_beside = tx.get_execution_options().get("beside")
        in_order = sorted(rows, key=itemgetter(*key)) if is_beside else rows
        insert = insert_into(tx.dialect.name, table)
        tx.execute(insert.on_conflict_do_nothing(index_elements=key), in_order)


def insert_into(dialect: str, table: Table) -> Any:
    """The dialect's own statement, which knows ON CONFLICT. Only the one in use is imported."""
    return import_module(f"sqlalchemy.dialects.{dialect}").insert(table)


def unlocked(key: Column[Any], *conditions: ColumnElement[bool]) -> Select[Any]:
    """Those of these rows that no other writer is changing. They are ours until the commit."""
    found = select(key).where(*conditions).with_for_update(key_share=True, skip_locked=True)
    return found.correlate(None)


def update_each(tx: Transaction, table: Table, rows: list[dict[str, Any]]) -> None:
    """Set the columns that each row names, in the row whose id is under "at"."""
    if rows:
        tx.execute(table.update().where(table.c.id == bindparam("at")), rows)


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists short enough for one statement's parameters."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
