"""The database as a SQLite file, and what its errors mean."""

import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event
from sqlalchemy.exc import DBAPIError, IntegrityError, OperationalError, ProgrammingError

from deepsift.errors import WorkspaceError
from deepsift.store.db.address import PENDING, SETTLED
from deepsift.store.db.columns import to_json
from deepsift.store.db.database import FORMAT, PATIENCE, Database, Transaction, create, format_of

_DAMAGED = "The file is damaged; restore it from a backup."
_MARK_AS_CLEARED = "PRAGMA user_version=1"  # all that was freed in the file has been overwritten
_CURES = {
    "locked": "Another program holds it; close that program and try again.",
    "is full": "Free some space on the disk and run the command again.",
    "malformed": _DAMAGED,
    "not a database": _DAMAGED,
    "no such ": _DAMAGED,
}


class SQLite(Database):
    def __init__(self, file: Path) -> None:
        super().__init__(file)
        self._engine, self._passive = _usual_engine(file), _passive_engine(file)
        try:
            self._bring_up_to_date()
        except WorkspaceError:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Transaction]:
        self._check_not_moved()
        return self._transaction(self._reader, "BEGIN")

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        self._check_writable()
        self._check_not_moved()
        with self._transaction(self._engine.connect, "BEGIN IMMEDIATE") as tx:
            self._check_not_frozen()  # a move starts during a turn of its own
            yield tx

    def damage(self) -> list[str]:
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
        with self._directly(PATIENCE) as connection:
            connection.executescript(f"PRAGMA secure_delete=ON; VACUUM; {_MARK_AS_CLEARED}")

    def wipe(self) -> bool:
        with self.read() as tx:
            if not tx.exec_driver_sql("PRAGMA user_version").scalar():
                return False
        script = Path(__file__).with_name("wiping.py")
        command = [sys.executable, "-I", str(script), str(self.file.absolute())]
        return self.empty_log() and not subprocess.run(command, capture_output=True).returncode

    def empty_log(self, tries: int = 20) -> bool:
        with self._directly(0.5) as connection:  # short waits, as writers are held up meanwhile
            query = "PRAGMA wal_checkpoint(TRUNCATE)"
            return any(connection.execute(query).fetchone()[0] == 0 for _ in range(tries))

    def size(self) -> int:
        return size_of(self.file) + size_of(Path(f"{self.file}-wal"))

    def copy_to(self, file: Path) -> None:
        """Unlike a backup, the copy can be written to even if the original's header forbids it."""
        with self._transaction(self._reader, "SELECT 1") as tx:  # VACUUM refuses a transaction
            tx.exec_driver_sql("VACUUM INTO ?", (str(file),))

    @contextmanager
    def _directly(self, patience: float) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.file, patience, isolation_level=None)) as connection:
                yield connection
        except sqlite3.Error as error:
            raise _explained(self.file, error) from error

    def close(self) -> None:
        self._engine.dispose()

    @property
    def has_moved(self) -> bool:
        return os.access(self.file.with_name(SETTLED), os.F_OK)

    def _check_not_moved(self) -> None:
        if self.has_moved:
            raise WorkspaceError(
                f"The workspace in {self.file.parent} has moved to PostgreSQL meanwhile. "
                "Run the command again."
            )

    def _check_not_frozen(self) -> None:
        if os.access(self.file.with_name(PENDING), os.F_OK):
            raise WorkspaceError(
                f"The workspace in {self.file.parent} is being moved to PostgreSQL. Wait for "
                "that, or if it was cut short, run `deepsift move --database URL` again."
            )
        self._check_not_moved()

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
            raise _explained(self.file, error.orig) from error.orig

    def _begin(self, connection: Connection, begin: str) -> None:
        try:
            connection.exec_driver_sql(begin)
        except OperationalError as error:
            if "locked" not in str(error.orig) or not self._waited_for_upkeep():
                raise
            connection.exec_driver_sql(begin)

    def _bring_up_to_date(self) -> None:
        """Nothing is written until the file is known to be ours, and of a format that we know."""
        with self.read() as tx:
            found = self._format(tx)
            lacks_log = tx.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal"
            is_passive = tx.engine is self._passive
        if lacks_log and not is_passive:
            self._start_log()
        if found is None:
            with self.write() as tx:
                if self._format(tx) is None:  # another process may have been quicker
                    create(tx)
                    tx.exec_driver_sql(_MARK_AS_CLEARED)
        elif found != FORMAT and is_passive:
            self.is_outdated = True
        elif found != FORMAT:
            self._upgrade()

    def _upgrade(self) -> None:
        """Even a file that a killed move has frozen, or that move could never be finished."""
        with self.upkeep():
            self._check_not_moved()
            with self._transaction(self._engine.connect, "BEGIN IMMEDIATE") as tx:
                self._migrate(tx)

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
        return format_of(tx, self.file, "Name another workspace with -w.")


def _usual_engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": PATIENCE, "isolation_level": None},
        json_serializer=to_json,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure)
    return engine


def _passive_engine(file: Path) -> Engine:
    """Reads where SQLite cannot make its side files: in a read-only folder, or on a full disk."""

    def connect() -> sqlite3.Connection:
        mode = "mode=ro" if size_of(Path(f"{file}-wal")) else "immutable=1"
        uri = f"{file.absolute().as_uri()}?{mode}"
        return sqlite3.connect(uri, PATIENCE, uri=True, check_same_thread=False)

    # Never pooled, as a connection to an "immutable" file would not see later commits.
    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _configure(connection: sqlite3.Connection, record: object) -> None:
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "cache_size=-64000", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def _explained(file: Path, error: BaseException | None) -> WorkspaceError:
    cures = (cure for sign, cure in _CURES.items() if sign in str(error))
    cure = next(cures, "Check the disk's free space and the folder's permissions.")
    return WorkspaceError(f"Cannot use {file}: {error}. {cure}")
