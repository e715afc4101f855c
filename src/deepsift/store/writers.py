"""Writers and their leases on hosts, so that crawls side by side stay polite together."""

import re
import time
import uuid
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import filelock
from sqlalchemy import Row, bindparam, func, or_, select

from deepsift.errors import WorkspaceError
from deepsift.store import locks
from deepsift.store.archive import ArchiveWriter, cut_tails
from deepsift.store.database import Transaction, upsert
from deepsift.store.folder import Store
from deepsift.store.schema import captures, hosts, urls, writers

LEASE_SECONDS = 120
# As `new_name` and the archive make them.
_OWN_FILE = re.compile(r"(\d{8}-\d{6}-[0-9a-f]{8})-\d{5}\.warc\.gz")


class Writer:
    """One process's right to crawl for a topic. Its file lock shows others that it is alive."""

    def __init__(self, tx: Transaction, store: Store, topic: int, delay: float) -> None:
        """If it is refused, all else that `tx` did is undone, such as saving new settings."""
        self._store, self.topic, self._name = store, topic, new_name()
        self.archive = ArchiveWriter(store.archive, self._name)
        self.must_stop = False  # another process has asked it to
        self._used: set[str] = set()  # leased hosts at which it has had its turn
        reap(tx, store)
        check_idle(tx, store, topic)
        values = {"topic_id": topic, "name": self._name, "delay": delay, "expires": _expiry()}
        self.id: int = tx.execute(writers.insert().returning(writers.c.id), values).scalar_one()
        self._lock = _take_lock(store, self._name)

    def renew(self, tx: Transaction) -> None:
        """Every write starts here, which refuses a writer whose work went to another."""
        query = writers.update().where(writers.c.id == self.id).values(expires=_expiry())
        if (row := tx.execute(query.returning(writers.c.must_stop)).first()) is None:
            raise WorkspaceError(
                "This crawl stalled for so long that its hosts were given to another. "
                "Run the same command again to go on."
            )
        self.must_stop = row.must_stop

    def closed_hosts(self, tx: Transaction, patience: float) -> set[str]:
        """Hosts at which it is another writer's turn, or that rest longer than `patience`."""
        reap(tx, self._store, sparing=self.id)
        owed = hosts.c.wanted_by.is_not(None) & hosts.c.name.in_(self._used)
        taken = or_(hosts.c.writer_id != self.id, owed)
        query = select(hosts.c.name).where(taken | (hosts.c.next_at > time.time() + patience))
        return set(tx.scalars(query))

    def ask_for_hosts(self, tx: Transaction) -> None:
        """Get in line for hosts of our best leads that another topic's crawl holds."""
        rivals = list(tx.scalars(select(writers.c.id).where(writers.c.topic_id != self.topic)))
        if rivals:
            ours = select(urls.c.host).where(
                urls.c.topic_id == self.topic, urls.c.state == "queued"
            )
            ours = ours.order_by(urls.c.priority.desc()).limit(100)
            query = hosts.update().where(hosts.c.writer_id.in_(rivals), hosts.c.name.in_(ours))
            tx.execute(query.where(hosts.c.wanted_by.is_(None)).values(wanted_by=self.id))

    def hold(
        self, tx: Transaction, names: Collection[str], ready_at: Callable[[str], float]
    ) -> dict[str, float]:
        """Lease these hosts and free the rest. Returns the rest that earlier holders left them."""
        query = select(hosts.c.name, hosts.c.writer_id, hosts.c.next_at)
        rows = tx.execute(query.where((hosts.c.writer_id == self.id) | hosts.c.name.in_(names)))
        known = {row.name: row for row in rows}
        new = [name for name in names if name not in known or known[name].writer_id != self.id]
        upsert(tx, hosts, [{"name": name, "writer_id": self.id} for name in new], "writer_id")
        # A host that was passed to us is kept through its rest, or we would lose our turn.
        idle = [row for name, row in known.items() if name not in names]
        done = [row for row in idle if row.name in self._used or row.next_at <= time.time()]
        _release(tx, {row.name: max(row.next_at, ready_at(row.name)) for row in done})
        self._used = set(names)
        return {name: known[name].next_at for name in names if name in known}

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


def excuse(tx: Transaction, store: Store) -> None:
    """Clear away dead writers. The living keep their leases while we hold them up."""
    reap(tx, store)
    tx.execute(writers.update().values(expires=time.time() + 86_400))


def is_crawling(tx: Transaction, store: Store, topic: int) -> bool:
    names = tx.scalars(select(writers.c.name).where(writers.c.topic_id == topic))
    return any(is_alive(store, name) for name in names.all())


def ask_to_stop(tx: Transaction, topic: int) -> None:
    tx.execute(writers.update().where(writers.c.topic_id == topic).values(must_stop=True))


def check_idle(tx: Transaction, store: Store, topic: int) -> None:
    if is_crawling(tx, store, topic):
        raise busy()


def busy() -> WorkspaceError:
    return WorkspaceError(
        "This topic is being crawled already. Wait for that crawl, or stop it first."
    )


def _expiry() -> float:
    return time.time() + LEASE_SECONDS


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


def is_alive(store: Store, name: str) -> bool:
    return locks.is_held(_lock_file(store, name))


def reap(tx: Transaction, store: Store, sparing: int = 0) -> None:
    """Free the work of writers that died or stalled. Only a dead one's files may be cut."""
    for writer in tx.execute(select(writers).where(writers.c.id != sparing)).all():
        alive = is_alive(store, writer.name)
        if not alive:
            _clear(tx, store, writer.name)
        if not alive or writer.expires < time.time():
            _dismiss(tx, writer)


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
    query = select(captures.c.file, func.max(captures.c.start + captures.c.length))
    query = query.where(captures.c.file.between(f"{name}-0", f"{name}-a")).group_by(captures.c.file)
    return {file: length for file, length in tx.execute(query)}


def _dismiss(tx: Transaction, writer: Row[Any]) -> None:
    claims = urls.update().where(urls.c.topic_id == writer.topic_id, urls.c.state == "claimed")
    tx.execute(claims.where(urls.c.writer_id == writer.id).values(state="queued"))
    tx.execute(hosts.update().where(hosts.c.wanted_by == writer.id).values(wanted_by=None))
    held = tx.execute(select(hosts).where(hosts.c.writer_id == writer.id))
    # It may have been sending until a moment ago.
    _release(tx, {row.name: max(row.next_at, time.time() + writer.delay) for row in held})
    tx.execute(writers.delete().where(writers.c.id == writer.id))


def _release(tx: Transaction, ready: dict[str, float]) -> None:
    """Pass each host to whoever waits for it, and forget those that have had their rest."""
    if ready:
        query = hosts.update().where(hosts.c.name == bindparam("host"))
        query = query.values(writer_id=hosts.c.wanted_by, wanted_by=None)
        tx.execute(query, [{"host": name, "next_at": at} for name, at in ready.items()])
        tx.execute(hosts.delete().where(hosts.c.writer_id.is_(None), hosts.c.next_at < time.time()))
