"""Taking a workspace from SQLite to PostgreSQL. Each step may be killed and done again.

The pending pointer freezes the SQLite file. So a copy that bears its identity is whole and current.
"""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING, Any

from sqlalchemy import Row, Table, func, select, text

from deepsift.errors import WorkspaceError
from deepsift.store import address, opening, schema, topics, writers
from deepsift.store.address import PENDING, Pointer
from deepsift.store.database import Database, Disconnected, Transaction, chunks, stream
from deepsift.store.folder import Store

if TYPE_CHECKING:
    from deepsift.store.postgres import Postgres


def move(store: Store, url: str) -> None:
    folder, source = store.folder, store.database
    with closing(opening.connect(folder, address.chosen(url))) as target, target.upkeep():
        pointer = opening.pending_pointer(folder, url)
        with target.read() as tx:
            target.holds(tx, pointer.identity)  # it refuses a wrong one before anything changes
        _freeze(store, source, pointer)
        try:
            _fill(source, target, pointer.identity)
        except (Disconnected, KeyboardInterrupt):
            raise  # the commit may have been made
        except Exception:
            (folder / PENDING).unlink()
            raise
        source.empty_log(tries=1)
        opening.settle(folder, url)
        source.close()
        opening.set_file_aside(folder)


def _freeze(store: Store, source: Database, pointer: Pointer) -> None:
    if (store.folder / PENDING).exists():
        pointer.write(store.folder / PENDING)
        return
    if damage := source.damage():
        raise WorkspaceError(f"{source.file} is damaged: {damage[0]}. Restore it from a backup.")
    with source.write() as tx:
        if any(writers.is_crawling(tx, store, topic.id) for topic in topics.every(tx).values()):
            raise WorkspaceError(
                "A crawl is running, so nothing was moved. "
                "Stop it with `deepsift stop`, then try again."
            )
        writers.reap(tx, store)
        pointer.write(store.folder / PENDING)


def _fill(source: Database, target: "Postgres", identity: str) -> None:
    with source.read() as old, target.write() as new:
        if target.holds(new, identity):
            return
        target.create(new, identity)
        new.execute(schema.commits.delete())
        for table in schema.metadata.sorted_tables:
            if _copy(old, new, table) != sum(map(_digest, _rows(new, table))):
                raise WorkspaceError(
                    f"The copy of the table {table.name} differs from the original, so nothing "
                    "was moved. Look for the cause with `deepsift check`."
                )
            _carry_on_numbering(old, new, table)
            new.execute(text(f"ANALYZE {table.name}"))


def _rows(tx: Transaction, table: Table) -> Iterator[Row[*tuple[Any, ...]]]:
    return stream(tx, select(table))


def _copy(old: Transaction, new: Transaction, table: Table) -> int:
    """Returns the sum of the rows' digests, which no order changes."""
    total = 0
    for rows in chunks(_rows(old, table), 200):
        new.execute(table.insert(), [row._asdict() for row in rows])
        total += sum(map(_digest, rows))
    return total


def _digest(row: Row[*tuple[Any, ...]]) -> int:
    return int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest())


def _carry_on_numbering(old: Transaction, new: Transaction, table: Table) -> None:
    """The ids of deleted rows stay used up."""
    if (column := table.autoincrement_column) is not None:
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
        used = old.scalar(query, {"name": table.name}) or old.scalar(select(func.max(column)))
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        new.execute(select(func.setval(sequence, (used or 0) + 1, False)))
