"""Opening the database, bringing it up to date, and transactions."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import filelock
from sqlalchemy import URL, Connection, Table, bindparam, create_engine, event, inspect, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError, ProgrammingError

from deepsift.errors import WorkspaceError
from deepsift.store import schema

FORMAT = "0001"  # the newest migration
Transaction = Connection
T = TypeVar("T")
_PATIENCE = 60  # seconds

_CURES = {
    "locked": "Another program holds it; close that program and try again.",
    "full": "Free some space on the disk and run the command again.",
    "malformed": "The file is damaged; restore it from a backup.",
    "not a database": "The file is damaged; restore it from a backup.",
}


class Database:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._upkeep = filelock.FileLock(file.parent / "locks" / "upkeep")
        self._engine = create_engine(
            URL.create("sqlite", database=str(file)),
            connect_args={"timeout": _PATIENCE, "isolation_level": None},
            json_serializer=json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
            max_overflow=-1,
        )
        event.listen(self._engine, "connect", _configure)
        try:
            self._bring_up_to_date()
        except WorkspaceError:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Transaction]:
        """A snapshot. It neither waits for writers nor holds them up."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Transaction]:
        """Writers take turns, so what one reads stays true until it commits."""
        return self._transaction("BEGIN IMMEDIATE")

    @contextmanager
    def upkeep(self) -> Iterator[None]:
        """For long work, one at a time. Meanwhile other writers wait as long as it takes."""
        try:
            self._upkeep.acquire()
        except OSError as error:
            raise self._explained(error) from error
        try:
            yield
        finally:
            self._upkeep.release()

    def vacuum(self) -> None:
        """Write the file anew, without what deleted rows have left in it."""
        with self._directly(_PATIENCE) as connection:
            connection.execute("VACUUM")

    def empty_log(self, tries: int = 20) -> bool:
        """Move the write-ahead log into the file. A reader of an old snapshot prevents that."""
        with self._directly(0.5) as connection:  # short waits, as writers are held up meanwhile
            query = "PRAGMA wal_checkpoint(TRUNCATE)"
            return any(connection.execute(query).fetchone()[0] == 0 for _ in range(tries))

    @contextmanager
    def _directly(self, patience: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._file, patience, isolation_level=None)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise self._explained(error) from error

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                self._begin(connection, begin)
                yield connection
        except (IntegrityError, ProgrammingError):
            raise  # a fault of ours, not of the workspace
        except DBAPIError as error:
            raise self._explained(error.orig) from error

    def _begin(self, connection: Connection, begin: str) -> None:
        try:
            connection.exec_driver_sql(begin)
        except OperationalError as error:
            if "locked" not in str(error.orig) or not self._waited_for_upkeep():
                raise
            connection.exec_driver_sql(begin)

    def _waited_for_upkeep(self) -> bool:
        try:
            with self._upkeep.acquire(timeout=0):
                return False
        except filelock.Timeout:
            with self._upkeep:
                return True

    def _explained(self, error: BaseException | None) -> WorkspaceError:
        cures = (cure for sign, cure in _CURES.items() if sign in str(error))
        cure = next(cures, "Check the folder's permissions and the disk's free space.")
        return WorkspaceError(f"Cannot use {self._file}: {error}. {cure}")

    def _bring_up_to_date(self) -> None:
        with self.read() as tx:
            if _format_of(tx) == FORMAT:
                return
        with self.write() as tx:
            found = _format_of(tx)
            if found is None:
                _create(tx)
            elif found > FORMAT:
                raise WorkspaceError(
                    f"{self._file} has format {found}, and this Deepsift reads up to {FORMAT}. "
                    "Upgrade Deepsift to open it."
                )
            else:
                migrate(tx)


def _configure(connection: sqlite3.Connection, record: object) -> None:
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "cache_size=-64000"):
        connection.execute(f"PRAGMA {pragma}")


def _format_of(tx: Transaction) -> str | None:
    if not inspect(tx).has_table("alembic_version"):
        return None
    return str(tx.scalar(text("SELECT version_num FROM alembic_version")))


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
