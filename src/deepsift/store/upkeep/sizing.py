"""What a workspace would take once scrubbed, measured before a removal is committed."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import func, select

from deepsift.errors import WorkspaceError
from deepsift.store import writers
from deepsift.store.archive import head_length
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import captures
from deepsift.store.folder import Store
from deepsift.store.index import changes
from deepsift.store.index.fulltext import Index

_HEAD_SLACK = 32  # bytes, as a new file's first record may pack less well


def scrubbed_size(tx: Transaction, store: Store) -> int:
    """No estimate is good enough to remove pages by, so the rows and the index are written anew.

    Call it during the database's `upkeep`.
    """
    folder = clear_scratch(store)
    try:
        Index(folder).rebuild(lambda: changes.since(tx, 0))
        index = sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())
        rows = _on_server(tx) if store.database.is_shared else _in_file(tx, folder / "rows.db")
        return index + rows + _archive(tx, store)
    except (OSError, sqlite3.Error) as error:
        raise WorkspaceError(
            f"Cannot work out what {store.folder} would shrink to: {error}. Nothing was removed. "
            "Free some space, or prune with --older-than alone."
        ) from error
    finally:
        clear_scratch(store)


def clear_scratch(store: Store) -> Path:
    """A kill may have left copies of rows there."""
    shutil.rmtree(folder := store.folder / "index" / "scratch", ignore_errors=True)
    return folder


def _in_file(tx: Transaction, file: Path) -> int:
    query = "SELECT type, name, sql FROM sqlite_master WHERE name NOT LIKE 'sqlite%' ORDER BY rowid"
    with closing(sqlite3.connect(file)) as copy:
        copy.executescript("PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF")
        for kind, name, sql in tx.exec_driver_sql(query).all():
            copy.execute(sql)
            if kind == "table":
                rows = tx.exec_driver_sql(f'SELECT * FROM "{name}"')
                places = ", ".join("?" for _ in rows.keys())  # noqa: SIM118 (not a dict)
                copy.executemany(f'INSERT INTO "{name}" VALUES ({places})', map(tuple, rows))
        copy.commit()
        copy.execute("VACUUM")
    return file.stat().st_size


def _on_server(tx: Transaction) -> int:
    return sum(_table_on_server(tx, name) for name in schema.metadata.tables)


def _table_on_server(tx: Transaction, name: str) -> int:
    tx.exec_driver_sql(f"CREATE TEMP TABLE packed (LIKE {name} INCLUDING INDEXES)")
    tx.exec_driver_sql(f"INSERT INTO packed SELECT * FROM {name}")
    tx.exec_driver_sql("REINDEX TABLE packed")
    # A table that was written anew has no map of its free space.
    query = "SELECT pg_total_relation_size('packed') - pg_relation_size('packed', 'fsm')"
    size = int(tx.exec_driver_sql(query).scalar_one())
    tx.exec_driver_sql("DROP TABLE packed")
    return size


def _archive(tx: Transaction, store: Store) -> int:
    query = select(captures.c.file, func.sum(captures.c.length)).group_by(captures.c.file)
    wanted = {file: int(length) for file, length in tx.execute(query)}
    files, total = sorted(store.archive.glob("*")), 0
    scrubbed = {file for file in writers.at_rest(store, files) if writers.author_of(file)}
    for file in files:
        with suppress(FileNotFoundError):
            if file not in scrubbed:
                total += file.stat().st_size
            elif file.name in wanted:
                total += head_length(file) + _HEAD_SLACK + wanted[file.name]
    return total
