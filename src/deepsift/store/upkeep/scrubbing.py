"""Taking deleted rows out of the files, and measuring what that would leave before it is committed.

Each step may be killed and done again.
"""

import shutil
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import bindparam, func, select, union_all

from deepsift.errors import WorkspaceError
from deepsift.store import writers
from deepsift.store.archive import ArchiveWriter, Location, head_length
from deepsift.store.db import counting, schema
from deepsift.store.db.database import Transaction, still_read
from deepsift.store.db.schema import PLACES, commits
from deepsift.store.folder import Store
from deepsift.store.index import changes
from deepsift.store.index.fulltext import Index

_HEAD_SLACK = 32  # bytes, as a new file's first record may pack less well


def is_due(store: Store) -> bool:
    with store.database.read() as tx:
        return bool(tx.scalar(select(commits.c.must_scrub)))


def scrub(store: Store, documents: Collection[int] | None = None) -> None:
    """Call it during the database's `upkeep`.

    If these `documents` are all that the index must lose, neither it nor the database is written
    anew. Later pages then fill the database's free space.
    """
    clear_scratch(store)
    if not is_due(store):
        return
    _scrub_archive(store)
    if documents is None or not store.index.purge(documents):
        store.rebuild_index()
    with store.database.write() as tx:
        writers.extend_leases(tx, store)
        counting.fold(tx)
    if documents is not None and store.database.wipe():
        return
    store.database.vacuum()
    if not store.database.empty_log():
        raise still_read()
    with store.database.write() as tx:
        tx.execute(commits.update().values(must_scrub=False))


def _scrub_archive(store: Store) -> None:
    """A running crawl's files are its own, and hold nothing of a topic that is at rest."""
    try:
        for path in writers.at_rest(store, sorted(store.archive.glob("*.warc.gz"))):
            if writers.author_of(path):
                _scrub_file(store, path)
    except OSError as error:
        raise WorkspaceError(
            f"Cannot clean the archive in {store.archive}: {error.strerror}. Check the free space "
            "and the permissions, then run `deepsift prune` to finish."
        ) from error


def _scrub_file(store: Store, path: Path) -> None:
    """Whichever of the old and the new file a kill leaves unused is deleted the next time."""
    with store.database.read() as tx:
        sums = (select(func.sum(a.c.length)).filter_by(file=path.name) for a in PLACES)
        size = sum(tx.scalar(query) or 0 for query in sums)
        if size and head_length(path) + size >= path.stat().st_size:
            return
        wanted = known_records(tx, path)
    if wanted:
        move(store, wanted)
    path.unlink(missing_ok=True)


def known_records(tx: Transaction, path: Path) -> list[Location]:
    queries = (select(*a.c["file", "start", "length"]).filter_by(file=path.name) for a in PLACES)
    return [Location(*row) for row in tx.execute(union_all(*queries).order_by("start"))]


def move(store: Store, wanted: list[Location]) -> None:
    """Copy records to a new file, and point the database there."""
    with closing(ArchiveWriter(store.archive, writers.new_name())) as archive:
        moves = [(old, archive.copy(old)) for old in wanted]
    rows = [
        {"old": old.file, "at": old.offset, "file": new.file, "start": new.offset}
        for old, new in moves
    ]
    with store.database.write() as tx:
        for table in PLACES:
            same = table.c.file == bindparam("old"), table.c.start == bindparam("at")
            tx.execute(table.update().where(*same), rows)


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
    places = union_all(*(select(table.c.file, table.c.length) for table in PLACES)).subquery()
    query = select(places.c.file, func.sum(places.c.length)).group_by(places.c.file)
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
