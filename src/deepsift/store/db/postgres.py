"""The database on a PostgreSQL server, where it behaves as it does in SQLite."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from sqlalchemy import (
    JSON,
    URL,
    Column,
    Connection,
    LargeBinary,
    MetaData,
    NullPool,
    PrimaryKeyConstraint,
    Table,
    Text,
    create_engine,
    exists,
    func,
    inspect,
    select,
    text,
    types,
)
from sqlalchemy.exc import DBAPIError, OperationalError

from deepsift.errors import WorkspaceError
from deepsift.store.db import address, columns, schema, server
from deepsift.store.db.database import (
    FORMAT,
    PATIENCE,
    Database,
    Disconnected,
    Transaction,
    chunks,
    create,
    format_of,
    still_read,
    stream,
)

STALL = 60  # seconds that a writer may sit idle before the server ends its turn
READERS_PATIENCE = 10  # seconds
_TURN = int.from_bytes(b"deepsift")  # the advisory lock by which writers take turns
_TIMED_OUT = "55P03"
# Text that is never from a page or a person.
_BLAND = ("state", "kind", "via", "ruling", "file", "reason_code")
_NAME_ANOTHER = "Name the right database, or an empty one for a new workspace."
# Our own snapshot counts, as a writer in any of the server's databases holds it back.
_OLD_SNAPSHOTS = text("""
    SELECT count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND usesysid IS NOT NULL
    AND age(backend_xmin) > age(CAST(:mark AS xid))
""")
_MAY_ALTER = text("""
    SELECT pg_has_role(relowner, 'USAGE') AND NOT pg_is_in_recovery()
    AND NOT CAST(current_setting('default_transaction_read_only') AS boolean)
    FROM pg_class WHERE oid = CAST('topics' AS regclass)
""")

_COLUMNS = """
    SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = current_schema() ORDER BY ordinal_position
"""
_INDEXES = "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()"
_PLAIN_INDEX = re.compile(r'(CREATE (?:UNIQUE )?INDEX \w+ ON) \S+\.(\w+) USING btree ([(\w", ]+\))')
_TYPES = {
    "bigint": types.Integer,
    "boolean": types.Boolean,
    "bytea": types.LargeBinary,
    "double precision": types.Double,
}


class Postgres(Database):
    is_shared = True

    def __init__(self, file: Path, url: str) -> None:
        super().__init__(file)
        self._url, self.name = url, address.without_password(url)
        self._engine = server.engine(url)
        self._was_reached = False

    def secret_url(self) -> str:
        with self.read() as tx:
            return address.with_password(self._url, server.password(tx))

    def read(self) -> AbstractContextManager[Transaction]:
        return self._transaction("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def write(self) -> AbstractContextManager[Transaction]:
        return self._write("pg_advisory_xact_lock")

    @contextmanager
    def write_beside(self) -> Iterator[Transaction]:
        with self._write("pg_advisory_xact_lock_shared") as tx:
            yield tx.execution_options(beside=True)

    def _write(self, lock: str) -> AbstractContextManager[Transaction]:
        self._check_writable()
        stall = 0 if self._upkeep.is_locked else STALL
        return self._transaction(f"""
            BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL idle_in_transaction_session_timeout = '{stall}s';
            SET LOCAL lock_timeout = '{2 * STALL}s';
            SELECT {lock}({_TURN})
        """)

    def holds(self, tx: Transaction, identity: str) -> bool:
        """Whether it holds this workspace. If not it is blank, as anything else is refused."""
        if (encoding := tx.scalar(text("SHOW server_encoding"))) != "UTF8":
            raise WorkspaceError(
                f"{self.name} has the encoding {encoding}, which cannot hold every script. "
                "Make a database with `createdb --encoding UTF8 --template template0`."
            )
        if format_of(tx, self.name, _NAME_ANOTHER) is None:
            return False
        if tx.scalar(text("SELECT identity FROM workspace")) != identity:
            raise WorkspaceError(
                f"{self.name} belongs to another workspace than the one in {self.file.parent}. "
                "Name that workspace's folder with -w, or another database."
            )
        return True

    def create(self, tx: Transaction, identity: str) -> None:
        create(tx)
        tx.exec_driver_sql("; ".join(_tuning()))
        tx.execute(text("CREATE TABLE workspace (identity TEXT PRIMARY KEY)"))
        tx.execute(text("INSERT INTO workspace VALUES (:identity)"), {"identity": identity})

    def open(self, identity: str) -> None:
        with self.read() as tx:
            # A new database would disown the archive, and the next prune would delete it.
            if not self.holds(tx, identity):
                raise WorkspaceError(
                    f"{self.name} is empty, so it is not the database of {self.file.parent}. "
                    "Name the right one, or restore it from a backup."
                )
            found = format_of(tx, self.name, _NAME_ANOTHER)
            self.is_outdated = found != FORMAT and not (self.is_writable and tx.scalar(_MAY_ALTER))
        if found != FORMAT and not self.is_outdated:
            with self.upkeep(), self.write() as tx:
                self._migrate(tx)

    def damage(self) -> list[str]:
        """The server checks its own pages as they are read."""
        with self.read() as tx:
            if missing := {*schema.metadata.tables} - {*inspect(tx).get_table_names()}:
                return [f"the table {name} is missing" for name in sorted(missing)]
            return sorted({*_loose_references(tx)})

    def vacuum(self) -> None:
        with self._transaction("SELECT 1") as alone:  # VACUUM cannot run in a transaction
            alone.detach()  # its lock and its settings end with it
            try:
                _wait_for_readers(alone)
                _rewrite(alone)
            except DBAPIError as error:
                if server.code(error.orig) != _TIMED_OUT:
                    raise
                raise still_read() from error

    def empty_log(self, tries: int = 20) -> bool:
        return True  # the log is the whole server's

    def size(self) -> int:
        with self.read() as tx:
            sizes = map(func.pg_total_relation_size, schema.metadata.tables)
            return sum(tx.execute(select(*sizes)).one())

    def copy_to(self, file: Path) -> None:
        with self.read() as tx:
            _to_sqlite(tx, file)

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self._begun(begin) as connection:
                yield connection
                connection.commit()
        except DBAPIError as error:
            if error.connection_invalidated:
                raise server.loss(self.name, error.orig) from error.orig
            if explained := server.explained(self.name, error.orig):
                raise explained from error.orig
            raise

    def _begun(self, begin: str) -> Connection:
        """Nothing has been done yet, so it is safe to try again. That saves a ping."""
        deadline, pause = None, 0.0
        while True:
            try:
                return self._begin(begin)
            except Disconnected:
                deadline = deadline or time.monotonic() + PATIENCE
                if not self._was_reached or time.monotonic() > deadline:
                    raise
            except DBAPIError as error:
                if server.code(error.orig) != _TIMED_OUT or not self._waited_for_upkeep():
                    raise
            time.sleep(pause)
            pause = min(2 * pause + 0.05, 1)

    def _begin(self, begin: str) -> Connection:
        with ExitStack() as on_failure:
            connection = on_failure.enter_context(self._connect())
            try:
                connection.exec_driver_sql(begin)
            except DBAPIError as error:
                if error.connection_invalidated:
                    raise server.loss(self.name, error.orig) from error.orig
                raise
            on_failure.pop_all()
        self._was_reached = True
        return connection

    def _connect(self) -> Connection:
        try:
            return self._engine.connect()
        except DBAPIError as error:
            raise server.refusal(self.name, error.orig) from error.orig


def _tuning() -> Iterator[str]:
    # Each claim leaves a dead row at the very head of the frontier.
    yield "ALTER TABLE urls SET (autovacuum_vacuum_scale_factor = 0.02)"
    # The planner's statistics quote rows, and would go on doing so after a delete.
    for table in schema.metadata.sorted_tables:
        for column in table.c:
            if isinstance(column.type, Text | JSON | LargeBinary) and column.name not in _BLAND:
                yield f'ALTER TABLE {table.name} ALTER "{column.name}" SET STATISTICS 0'


def _loose_references(tx: Transaction) -> Iterator[str]:
    """A restore may have left out the constraints that prevent them."""
    for table in schema.metadata.sorted_tables:
        for key in table.foreign_keys:
            loose = key.parent.is_not(None), ~exists().where(key.column == key.parent)
            if tx.scalar(select(func.count()).select_from(table).where(*loose)):
                yield f"rows of {table.name} refer to missing rows of {key.column.table.name}"


def _wait_for_readers(alone: Connection) -> None:
    """VACUUM keeps every row that some snapshot can still see."""
    mark = str(alone.scalar(text("SELECT txid_current()")) % 2**32)
    deadline = time.monotonic() + READERS_PATIENCE
    while alone.scalar(_OLD_SNAPSHOTS, {"mark": mark}):
        if time.monotonic() > deadline:
            raise still_read()
        time.sleep(0.1)


def _rewrite(alone: Connection) -> None:
    """Writers wait for their turn meanwhile, and readers for the table that is being written."""
    alone.exec_driver_sql(f"SELECT pg_advisory_lock({_TURN})")
    alone.exec_driver_sql(f"SET lock_timeout = '{READERS_PATIENCE}s'")
    files = select(*map(func.pg_relation_filenode, schema.metadata.tables))
    old = set(alone.execute(files).one())
    alone.exec_driver_sql(f"VACUUM (FULL, ANALYZE) {', '.join(schema.metadata.tables)}")
    if old.intersection(alone.execute(files).one()):  # it passes over them without an error
        raise WorkspaceError(
            "The data is deleted, but only the tables' owner can wipe it from the server's files. "
            "Run `deepsift prune` as that user to finish."
        )


def _to_sqlite(tx: Transaction, file: Path) -> None:
    """A temporary copy in any format. It lacks most constraints that the original upheld."""
    engine = create_engine(URL.create("sqlite", database=str(file)), poolclass=NullPool)
    try:
        with engine.begin() as copy:
            for table in _tables(tx):
                table.create(copy)
                for rows in chunks(stream(tx, select(table)), 200):
                    copy.execute(table.insert(), [row._asdict() for row in rows])
            for definition in tx.exec_driver_sql(_INDEXES).scalars():
                if index := _PLAIN_INDEX.fullmatch(definition):
                    copy.exec_driver_sql(" ".join(index.groups()))
    except OperationalError as error:
        raise WorkspaceError(
            f"Cannot copy the database to {file}: {error.orig}. Check the disk's free space."
        ) from error


def _tables(tx: Transaction) -> list[Table]:
    """With their primary keys, which bringing derived rows up to date relies on."""
    keys = {
        table: a["constrained_columns"]
        for (_, table), a in inspect(tx).get_multi_pk_constraint().items()
    }
    found = defaultdict(list)
    for table, name, kind in tx.exec_driver_sql(_COLUMNS):
        found[table].append(Column(name, _TYPES.get(kind, columns.Text)))
    return [
        Table(name, MetaData(), *fields, PrimaryKeyConstraint(*keys.get(name, ())))
        for name, fields in found.items()
    ]
