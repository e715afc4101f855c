"""Hosts are leased to one writer at a time, so that all who crawl stay polite together."""

import time
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Protocol

from sqlalchemy import ColumnElement, bindparam, select

from deepsift.store.db.database import Transaction, clock, insert_into, unlocked, upsert
from deepsift.store.db.schema import hosts, urls, writers


class Pace(Protocol):
    def ready_at(self, host: str) -> float: ...
    def interval(self, host: str) -> float: ...


class Clock:
    """Translates between this machine's time and the database's, erring towards longer rests."""

    def __init__(self, tx: Transaction) -> None:
        asked = time.time()
        self.now = clock(tx)
        self._most_ahead, self._least_ahead = self.now - asked, self.now - time.time()

    def shared(self, local: float) -> float:
        return local + self._most_ahead

    def local(self, shared: float) -> float:
        return shared - self._least_ahead


class Leases:
    """One writer's hosts. Its `clock` is set anew in each transaction."""

    def __init__(self, writer: int, topic: int, clock: Clock) -> None:
        self._writer, self._topic, self.clock = writer, topic, clock
        self._used: set[str] = set()  # leased hosts at which it has had its turn
        self.borrowed: Counter[str] = Counter()  # by requests under way that no lead stands for

    def closed(
        self, tx: Transaction, patience: float, among: Collection[str] | None = None
    ) -> set[str]:
        """Hosts at which it is another writer's turn, or that rest longer than `patience`."""
        is_shut = (hosts.c.writer_id != self._writer) | (
            hosts.c.next_at > self.clock.now + patience
        )
        query = select(hosts.c.name, is_shut).where(is_shut | hosts.c.wanted_by.is_not(None))
        query = query if among is None else query.where(hosts.c.name.in_(among))
        return {name for name, shut in tx.execute(query) if shut or name in self._used}

    def ask(self, tx: Transaction) -> None:
        """Get in line for hosts of our best leads that another topic's crawl holds."""
        rivals = list(tx.scalars(select(writers.c.id).where(writers.c.topic_id != self._topic)))
        if rivals:
            ours = select(urls.c.host).where(
                urls.c.topic_id == self._topic, urls.c.state == "queued"
            )
            ours = ours.order_by(urls.c.priority.desc()).limit(100)
            self._get_in_line(tx, hosts.c.writer_id.in_(rivals), hosts.c.name.in_(ours))

    def _get_in_line(self, tx: Transaction, *wanted: ColumnElement[bool]) -> None:
        names = unlocked(hosts.c.name, *wanted, hosts.c.wanted_by.is_(None))
        tx.execute(hosts.update().where(hosts.c.name.in_(names)).values(wanted_by=self._writer))

    def seize(self, tx: Transaction, names: Collection[str], pace: Pace) -> set[str]:
        """Gives those that are now ours. Another writer may have been quicker since `closed`."""
        if not (new := sorted({*names} - self._used)):
            return {*names}
        insert = insert_into(tx.dialect.name, hosts)
        query = insert.on_conflict_do_update(
            index_elements=[hosts.c.name],
            set_={"writer_id": insert.excluded.writer_id, "gap": insert.excluded.gap},
            where=hosts.c.writer_id.is_(None) | (hosts.c.writer_id == self._writer),
        )
        rows = [{"name": a, "writer_id": self._writer, "gap": pace.interval(a)} for a in new]
        return {*tx.scalars(query.returning(hosts.c.name), rows), *self._used.intersection(names)}

    def hold(self, tx: Transaction, names: Collection[str], pace: Pace) -> dict[str, float]:
        """Keep these hosts and free the rest. Returns the rest that earlier holders left them."""
        new = hosts.c.name.in_([name for name in names if name not in self._used])
        query = select(hosts).where((hosts.c.writer_id == self._writer) | new)
        known = {row.name: row for row in tx.execute(query)}
        ours = {name: row.gap for name, row in known.items() if row.writer_id == self._writer}
        gaps = {name: pace.interval(name) for name in names}
        self._take(tx, {name: gap for name, gap in gaps.items() if ours.get(name) != gap})
        idle = [row for name, row in known.items() if not (name in names or self.borrowed[name])]
        # A host that was passed to us is kept through its rest, or we would lose our turn.
        done = [row for row in idle if row.name in self._used or row.next_at <= self.clock.now]
        ready = {a.name: max(a.next_at, self.clock.shared(pace.ready_at(a.name))) for a in done}
        _release(tx, ready, self.clock.now)
        self._used = {*names, *(name for name in self._used if self.borrowed[name])}
        return {name: self.clock.local(known[name].next_at) for name in names if name in known}

    def borrow(self, tx: Transaction, host: str, pace: Pace) -> float | None:
        """Lease one more host and return its rest, or else get in line for it.

        The lease lasts for as long as the host is counted in `borrowed`.
        """
        row = tx.execute(select(hosts).where(hosts.c.name == host)).first()
        if row and row.writer_id not in (None, self._writer):
            self._get_in_line(tx, hosts.c.name == host, hosts.c.writer_id.is_not(None))
            return None
        if (row and row.wanted_by and host in self._used) or not self.seize(tx, [host], pace):
            return None
        self._used.add(host)
        return self.clock.local(tx.scalar(select(hosts.c.next_at).filter_by(name=host)) or 0)

    def _take(self, tx: Transaction, gaps: Mapping[str, float]) -> None:
        rows = [{"name": name, "writer_id": self._writer, "gap": gap} for name, gap in gaps.items()]
        upsert(tx, hosts, rows, "writer_id", "gap")


def end(tx: Transaction, writer: int, delay: float, now: float) -> None:
    """Free all hosts of a writer, which may have been sending until a moment ago."""
    tx.execute(hosts.update().where(hosts.c.wanted_by == writer).values(wanted_by=None))
    held = tx.execute(select(hosts).where(hosts.c.writer_id == writer))
    _release(tx, {row.name: max(row.next_at, now + max(delay, row.gap)) for row in held}, now)


def _release(tx: Transaction, ready: dict[str, float], now: float) -> None:
    """Pass each host to whoever waits for it, and forget those that have had their rest."""
    if ready:
        query = hosts.update().where(hosts.c.name == bindparam("host"))
        query = query.values(writer_id=hosts.c.wanted_by, wanted_by=None)
        tx.execute(query, [{"host": name, "next_at": at} for name, at in ready.items()])
        rested = unlocked(hosts.c.name, hosts.c.writer_id.is_(None), hosts.c.next_at < now)
        tx.execute(hosts.delete().where(hosts.c.name.in_(rested)))
