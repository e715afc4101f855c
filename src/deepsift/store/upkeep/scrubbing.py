"""Taking deleted rows out of the files. Each step may be killed and done again."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import bindparam, select

from deepsift.errors import WorkspaceError
from deepsift.store import writers
from deepsift.store.archive import ArchiveWriter, Location, head_length
from deepsift.store.db.database import Transaction, still_read
from deepsift.store.db.schema import captures, commits
from deepsift.store.folder import Store
from deepsift.store.upkeep import sizing


def is_due(store: Store) -> bool:
    with store.database.read() as tx:
        return bool(tx.scalar(select(commits.c.must_scrub)))


def scrub(store: Store) -> None:
    """Call it during the database's `upkeep`."""
    sizing.clear_scratch(store)
    if not is_due(store):
        return
    _scrub_archive(store)
    store.rebuild_index()
    with store.database.write() as tx:
        writers.extend_leases(tx, store)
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
        wanted = known_records(tx, path)
    if wanted:
        if head_length(path) + sum(each.length for each in wanted) >= path.stat().st_size:
            return
        move(store, wanted)
    path.unlink(missing_ok=True)


def known_records(tx: Transaction, path: Path) -> list[Location]:
    query = select(*captures.c["file", "start", "length"]).where(captures.c.file == path.name)
    return [Location(*row) for row in tx.execute(query.order_by(captures.c.start))]


def move(store: Store, wanted: list[Location]) -> None:
    """Copy records to a new file, and point the database there."""
    with closing(ArchiveWriter(store.archive, writers.new_name())) as archive:
        moves = [(old, archive.copy(old)) for old in wanted]
    rows = [
        {"old": old.file, "at": old.offset, "file": new.file, "start": new.offset}
        for old, new in moves
    ]
    same = captures.c.file == bindparam("old"), captures.c.start == bindparam("at")
    with store.database.write() as tx:
        tx.execute(captures.update().where(*same), rows)
