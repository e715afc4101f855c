"""Opening the database, bringing it up to date, and transactions."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import filelock
from sqlalchemy import Connection, Table, bindparam, inspect, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError, ProgrammingError

from deepsift.errors import WorkspaceError
from deepsift.store import connections, locks, schema
from deepsift.store.connections import PATIENCE, explained

FORMAT = "0001"  # the newest migration
Transaction = Connection
T = TypeVar("T")


class Database:
    def __init__(self, file: Path) -> None:
        self.file, self._upkeep_file = file, file.parent / "locks" / "upkeep"
        self._upkeep = filelock.FileLock(self._upkeep_file)
        self._engine = connections.usual_engine(file)
        self._passive = connections.passive_engine(file)
        try:
            self._bring_up_to_date()
        except WorkspaceError:
            self.close()
            raise

    @property
    def is_writable(self) -> bool:
        return connections.is_writable(self.file)

    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot. It neither waits for writers nor holds them up."""
        return self._transaction(self._reader, "BEGIN")

    def write(self) -> AbstractContextManager[Transaction]:
        """Writers take turns, so what one reads stays true until it commits."""
        self._check_writable()
        return self._transaction(self._engine.connect, "BEGIN IMMEDIATE")

    @contextmanager
    def upkeep(self) -> Iterator[None]:
        """For long work, one at a time. Meanwhile other writers wait as long as it takes."""
        self._check_writable()
        try:
            self._upkeep.acquire()
        except OSError as error:
            raise explained(self.file, error) from error
        try:
            yield
        finally:
            self._upkeep.release()

    def without_upkeep(self) -> AbstractContextManager[None]:
        """Meanwhile nothing is deleted or moved."""
        return locks.between_holders(self._upkeep_file)

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file and with the references between rows."""
        try:
            with self.read() as tx:
                found = tx.exec_driver_sql("PRAGMA integrity_check(10)").scalars().all()
                loose = {(a[0], a[2]) for a in tx.exec_driver_sql("PRAGMA foreign_key_check")}
        except WorkspaceError as error:
            return [str(error.__cause__)]
        return [
            *(" ".join(line.split()) for line in found if line != "ok"),
            *(f"rows of {a} refer to missing rows of {b}" for a, b in sorted(loose)),
        ]

    def vacuum(self) -> None:
        """Write the file anew, without what deleted rows have left in it."""
        with self._directly(PATIENCE) as connection:
            connection.execute("VACUUM")

    def empty_log(self, tries: int = 20) -> bool:
        """Move the write-ahead log into the file. A reader of an old snapshot prevents that."""
        with self._directly(0.5) as connection:  # short waits, as writers are held up meanwhile
            query = "PRAGMA wal_checkpoint(TRUNCATE)"
            return any(connection.execute(query).fetchone()[0] == 0 for _ in range(tries))

    @contextmanager
    def _directly(self, patience: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.file, patience, isolation_level=None)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise explained(self.file, error) from error

    def close(self) -> None:
        self._engine.dispose()

    def _check_writable(self) -> None:
        if not self.is_writable:
            raise WorkspaceError(
                f"The workspace in {self.file.parent} is read-only, so it can only be listed, "
                "searched and exported. Get permission to write to it, or work on a copy."
            )

    def _reader(self) -> Connection:
        try:
            return (self._engine if self.is_writable else self._passive).connect()
        except OperationalError as error:
            if "locked" in str(error.orig) or not self.file.is_file():
                raise
            return self._passive.connect()

    @contextmanager
    def _transaction(self, connect: Callable[[], Connection], begin: str) -> Iterator[Transaction]:
        try:
            with connect() as connection, connection.begin():
                self._begin(connection, begin)
                yield connection
        except (IntegrityError, ProgrammingError):
            raise  # a fault of ours, not of the workspace
        except DBAPIError as error:
            raise explained(self.file, error.orig) from error.orig

    def _begin(self, connection: Connection, begin: str) -> None:
        try:
            connection.exec_driver_sql(begin)
        except OperationalError as error:
            if "locked" not in str(error.orig) or not self._waited_for_upkeep():
                raise
            connection.exec_driver_sql(begin)

    def _waited_for_upkeep(self) -> bool:
        is_under_way = locks.is_held(self._upkeep_file)
        with self.without_upkeep():
            return is_under_way

    def _bring_up_to_date(self) -> None:
        """Nothing is written until the file is known to be ours, and of a format that we know."""
        with self.read() as tx:
            found = self._format(tx)
            lacks_log = tx.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal"
            is_passive = tx.engine is self._passive
        if lacks_log and not is_passive:
            self._start_log()
        if found != FORMAT:
            with self.write() as tx:  # another process may have been quicker
                (migrate if self._format(tx) else _create)(tx)

    def _start_log(self) -> None:
        """Here SQLite does not wait for other processes by itself."""
        deadline = time.monotonic() + PATIENCE
        with self._directly(PATIENCE) as connection:
            while True:
                try:
                    connection.execute("PRAGMA journal_mode=WAL")
                    return
                except sqlite3.OperationalError as error:
                    if "locked" not in str(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(0.05)

    def _format(self, tx: Transaction) -> str | None:
        """None for a database that is still blank."""
        if not (tables := inspect(tx).get_table_names()):
            return None
        query = text("SELECT version_num FROM alembic_version")
        found = str(tx.scalar(query)) if {"alembic_version", "topics"} <= {*tables} else ""
        if not re.fullmatch(r"\d{4}", found):
            raise WorkspaceError(
                f"{self.file} is not a Deepsift database. Name another workspace with -w."
            )
        if found > FORMAT:
            raise WorkspaceError(
                f"{self.file} has format {found}, and this Deepsift reads up to {FORMAT}. "
                "Upgrade Deepsift to open it."
            )
        return found


def _create(tx: Transaction) -> None:
    # Stamped by hand, as importing Alembic would slow every first command.
    schema.metadata.create_all(tx)
    tx.execute(schema.commits.insert().values(sequence=0))
    tx.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)"))
    tx.execute(text("INSERT INTO alembic_version VALUES (:format)"), {"format": FORMAT})


def migrate(tx: Transaction) -> None:
    from alembic import command, config

    settings = config.Config(attributes={"connection": tx})
    settings.set_main_option("script_location", "deepsift.store:migrations")
    command.upgrade(settings, "head")


def upsert(tx: Transaction, table: Table, rows: list[dict[str, Any]], *updated: str) -> None:
    """Insert rows. Where the primary key is taken, set only the `updated` columns."""
    statement, key = sqlite.insert(table), list(table.primary_key)
    if updated:
        changes = {name: statement.excluded[name] for name in updated}
        statement = statement.on_conflict_do_update(index_elements=key, set_=changes)
    else:
        statement = statement.on_conflict_do_nothing(index_elements=key)
    if rows:
        tx.execute(statement, rows)


def update_each(tx: Transaction, table: Table, rows: list[dict[str, Any]]) -> None:
    """Set the columns that each row names, in the row whose id is under "at"."""
    if rows:
        tx.execute(table.update().where(table.c.id == bindparam("at")), rows)


def chunks(items: Iterable[T], size: int = 2000) -> Iterator[list[T]]:
    """Lists short enough for one statement's parameters."""
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk
