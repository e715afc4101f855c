"""Who is crawling, and clearing up after those that died or stalled."""

import re
import socket
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
from sqlalchemy import Row, func, select

from deepsift.errors import WorkspaceError
from deepsift.store import leases, locks
from deepsift.store.archive import ArchiveWriter, cut_tails
from deepsift.store.db import counting
from deepsift.store.db.database import Transaction, clock
from deepsift.store.db.schema import PLACES, urls, writers
from deepsift.store.folder import Store
from deepsift.store.leases import Clock, Leases

LEASE_SECONDS = 120
COPYING = "copying"  # the pool of writers that only fetch copies of judged pages, beside any crawl
_REAP_EVERY = 1
_FENCED = 0  # the expiry of a writer whose commits are refused
# As `new_name` and the archive make them.
_OWN_FILE = re.compile(r"(\d{8}-\d{6}-[0-9a-f]{8})-\d{5}\.warc\.gz")


class StalledError(WorkspaceError):
    """The writer has lost its lease, so nothing more of its work is accepted."""


class Writer:
    """One process's right to crawl for a topic. Its file lock shows others that it is alive."""

    def __init__(
        self,
        tx: Transaction,
        store: Store,
        topic: int,
        delay: float,
        pool: str = "",
        worker_index: int | None = None,
    ) -> None:
        """If it is refused, all else that `tx` did is undone, such as saving new settings.

        Only writers of one `pool` may crawl a topic together.
        """
        self._store, self.topic, self._name = store, topic, new_name()
        self.archive = ArchiveWriter(store.archive, self._name)
        self.pool, self.worker_index = pool, worker_index
        self.must_stop = False  # another process has asked it to
        self.must_reap = False  # which it can only do in a turn of its own
        self._reaped_at = time.monotonic()
        reap(tx, store)
        if pool != COPYING:
            check_idle(tx, store, topic, pool)
        now = Clock(tx)
        query = writers.insert().values(topic_id=topic, name=self._name, delay=delay, pool=pool)
        query = query.values(
            worker_index=worker_index, machine=_machine(store), expires=now.now + LEASE_SECONDS
        )
        self.id: int = tx.execute(query.returning(writers.c.id)).scalar_one()
        self.hosts = Leases(self.id, topic, now)
        self._lock = _take_lock(store, self._name)

    def renew(self, tx: Transaction, *, beside: bool = False) -> None:
        """Every write starts here, which refuses a writer whose work went to another."""
        self.hosts.clock = Clock(tx)
        query = writers.update().where(writers.c.id == self.id, writers.c.expires != _FENCED)
        query = query.values(expires=self.hosts.clock.now + LEASE_SECONDS)
        if (row := tx.execute(query.returning(writers.c.must_stop)).first()) is None:
            raise StalledError(
                "This crawl stalled for so long that its hosts were given to another. "
                "Run the same command again to go on."
            )
        self.must_stop = row.must_stop
        if self.must_reap or time.monotonic() - self._reaped_at > _REAP_EVERY:
            self._reaped_at = time.monotonic()
            self.must_reap = beside and any(_overdue(tx, self._store, self.id))
            if not beside:
                reap(tx, self._store, sparing=self.id)
            if self.worker_index is None:
                counting.fold(tx)

    def close(self) -> None:
        """What an orderly end leaves is cleared just as a crash's would be."""
        try:
            self.archive.close()
        finally:
            self._lock.release()
        with self._store.database.write() as tx:
            _clear(tx, self._store, self._name)  # if it stalled, it has no row to be found by
            reap(tx, self._store)


def new_name() -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{uuid.uuid4().hex[:8]}"


def author_of(file: Path) -> str | None:
    """The name of the writer that made an archive file; None if it is not one of ours."""
    return match[1] if (match := _OWN_FILE.fullmatch(file.name)) else None


def at_rest(store: Store, files: Sequence[Path]) -> list[Path]:
    """Those among these files of the archive that no living writer may add to."""
    with store.database.read() as tx:
        living = {writer.name for writer in _living(tx, store)}
    names = {file: author_of(file) for file in files}
    return [a for a, b in names.items() if not (b in living or (b and _is_locked(store, b)))]


def extend_leases(tx: Transaction, store: Store) -> None:
    """Clear away dead writers. The living keep their leases while we hold them up."""
    reap(tx, store)
    query = writers.update().where(writers.c.expires != _FENCED)
    tx.execute(query.values(expires=clock(tx) + 86_400))


def is_crawling(tx: Transaction, store: Store, topic: int) -> bool:
    return bool(_pools(tx, store, topic) - {COPYING})


def is_writing(tx: Transaction, store: Store, topic: int) -> bool:
    """Whether it is being crawled, or copies are being fetched for it."""
    return bool(_pools(tx, store, topic))


def _pools(tx: Transaction, store: Store, topic: int) -> set[str]:
    return {writer.pool for writer in _living(tx, store) if writer.topic_id == topic}


def ask_to_stop(tx: Transaction, topic: int) -> None:
    tx.execute(writers.update().where(writers.c.topic_id == topic).values(must_stop=True))


def check_idle(tx: Transaction, store: Store, topic: int, pool: str = "") -> None:
    if _pools(tx, store, topic) - {COPYING, pool or COPYING}:
        raise busy()


def busy() -> WorkspaceError:
    return WorkspaceError(
        "This topic is being crawled already. Wait for that crawl, or stop it first."
    )


def _machine(store: Store) -> str:
    return socket.gethostname() if store.database.is_shared else ""


def _lock_file(store: Store, name: str) -> Path:
    return store.locks / f"{name}.lock"


def _take_lock(store: Store, name: str) -> filelock.BaseFileLock:
    lock = filelock.FileLock(_lock_file(store, name), thread_local=False)
    try:
        lock.acquire()
    except OSError as error:
        raise WorkspaceError(
            f"Cannot make a lock in {store.locks}: {error.strerror}. "
            "Check the free space and the folder's permissions, then run the command again."
        ) from error
    return lock


def _is_locked(store: Store, name: str) -> bool:
    return locks.is_held(_lock_file(store, name))


def _is_alive(store: Store, writer: Row[Any], now: float) -> bool:
    """A shared folder may not show another machine's locks, so there the lease must tell."""
    is_far = writer.machine != _machine(store)
    return (is_far and writer.expires >= now) or _is_locked(store, writer.name)


def _living(tx: Transaction, store: Store) -> list[Row[Any]]:
    rows = tx.execute(select(writers)).all()
    now = clock(tx) if rows else 0
    return [writer for writer in rows if _is_alive(store, writer, now)]


def reap(tx: Transaction, store: Store, sparing: int = 0) -> None:
    """Free the work of writers that died or stalled. Only a dead one's files may be cut."""
    for writer, now, alive in _overdue(tx, store, sparing):
        if not alive or writer.expires < now:
            _dismiss(tx, store, writer, now, alive=alive)
        else:
            _set_expiry(tx, writer, now + LEASE_SECONDS)


def _overdue(tx: Transaction, store: Store, sparing: int) -> Iterator[tuple[Row[Any], float, bool]]:
    """The writers that need seeing to, with the time and whether each is alive."""
    others = tx.execute(select(writers).where(writers.c.id != sparing)).all()
    now = clock(tx) if others else 0
    for writer in others:
        alive = _is_alive(store, writer, now)
        # A lease that was extended for upkeep would not tell if its machine has died since.
        is_stretched = writer.expires > now + LEASE_SECONDS
        is_stretched = is_stretched and not locks.is_held(store.locks / "upkeep")
        if not alive or writer.expires < now or is_stretched:
            yield writer, now, alive


def clear_locks(store: Store) -> None:
    """Those of writers that died before their first commit. Call it during a write."""
    for file in store.locks.glob("*.lock"):
        if not locks.is_held(file):
            file.unlink(missing_ok=True)


def _clear(tx: Transaction, store: Store, name: str) -> None:
    cut_tails(store.archive, name, _file_lengths(tx, name))
    with suppress(OSError):
        _lock_file(store, name).unlink()


def _file_lengths(tx: Transaction, name: str) -> dict[str, int]:
    lengths: dict[str, int] = {}
    for table in PLACES:
        query = select(table.c.file, func.max(table.c.start + table.c.length))
        query = query.where(table.c.file.between(f"{name}-0", f"{name}-a")).group_by(table.c.file)
        for file, length in tx.execute(query):
            lengths[file] = max(length, lengths.get(file, 0))
    return lengths


def _dismiss(tx: Transaction, store: Store, writer: Row[Any], now: float, *, alive: bool) -> None:
    claims = urls.update().where(urls.c.topic_id == writer.topic_id, urls.c.state == "claimed")
    tx.execute(claims.where(urls.c.writer_id == writer.id).values(state="queued"))
    leases.end(tx, writer.id, writer.delay, now)
    if not alive and writer.machine != _machine(store) and writer.expires != _FENCED:
        # It may only have stalled, so its files are cut once this refusal is committed.
        _set_expiry(tx, writer, _FENCED)
        return
    if not alive:
        _clear(tx, store, writer.name)
    tx.execute(writers.delete().where(writers.c.id == writer.id))


def _set_expiry(tx: Transaction, writer: Row[Any], expires: float) -> None:
    tx.execute(writers.update().where(writers.c.id == writer.id).values(expires=expires))
