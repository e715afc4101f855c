"""Taking a workspace from SQLite to PostgreSQL. Each step may be killed and done again.

The pending pointer freezes the SQLite file. So a copy that bears its identity is whole and current.
"""

import hashlib
from contextlib import ExitStack, closing

from sqlalchemy import Table, func, select, text

from deepsift.errors import WorkspaceError
from deepsift.store import pages, topics, writers
from deepsift.store.db import address, counting, opening, schema
from deepsift.store.db.address import PENDING, Pointer
from deepsift.store.db.database import Transaction, chunks, migrate, stream
from deepsift.store.folder import Store

_COPIED = [table for table in schema.metadata.sorted_tables if table is not schema.counts]


def move(store: Store, url: str) -> None:
    folder, source = store.folder, store.database
    with closing(opening.connect(folder, address.chosen(url))) as target, target.upkeep():
        if source.has_moved:  # another process was quicker
            return
        pointer = opening.pending_pointer(folder, url)
        with target.write() as new:
            is_copied = target.holds(new, pointer.identity)
            _freeze(store, pointer)
            with ExitStack() as on_failure, source.read() as old:
                if is_copied:
                    migrate(new)  # an older Deepsift may have made the copy
                else:
                    on_failure.callback((folder / PENDING).unlink)
                    target.create(new, pointer.identity)
                    _copy(old, new)
                _verify(old, new)
                on_failure.pop_all()
        source.empty_log(tries=1)
        opening.settle(folder, url)
        source.close()
        opening.set_file_aside(folder)


def _freeze(store: Store, pointer: Pointer) -> None:
    source, file = store.database, store.folder / PENDING
    if file.exists():
        pointer.write(file)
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
        pointer.write(file)


def _copy(old: Transaction, new: Transaction) -> None:
    new.execute(schema.commits.delete())
    for table in _COPIED:
        for rows in chunks(stream(old, select(table)), 200):
            new.execute(table.insert(), [row._asdict() for row in rows])
        _carry_on_numbering(old, new, table)
        new.execute(text(f"ANALYZE {table.name}"))
    counting.fold(new)


def _verify(old: Transaction, new: Transaction) -> None:
    for table in _COPIED:
        if _digest(old, table) != _digest(new, table):
            raise WorkspaceError(
                f"The copy of the table {table.name} differs from the original, so nothing was "
                "moved. Run `deepsift check`, then try again with an empty database."
            )


def _digest(tx: Transaction, table: Table) -> int:
    """A sum, so that the order of the rows does not matter."""
    hashes = (hashlib.sha256(repr(tuple(row)).encode()) for row in stream(tx, select(table)))
    return sum(int.from_bytes(each.digest()) for each in hashes)


def _carry_on_numbering(old: Transaction, new: Transaction, table: Table) -> None:
    """The ids of deleted rows stay used up."""
    if (column := table.autoincrement_column) is not None:
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
        used = old.scalar(query, {"name": table.name}) or old.scalar(select(func.max(column)))
        used = pages.last_fetch(old) if table is schema.fetches else used
        sequence = func.pg_get_serial_sequence(table.name, column.name)
        new.execute(select(func.setval(sequence, (used or 0) + 1, False)))
