"""Which queued URLs come next, at a cost that does not grow with their number."""

import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, Subquery, func, select

from deepsift.store import frontier
from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import hosts, urls
from deepsift.text.urls import host_of
from deepsift.topic.leads import Lead

HostCapacity = Callable[[str], int]  # how many more visits a host can take
_HEAD = 6000  # the best leads, among which the choice is exact
_HOSTS_AT_ONCE = 200
_PASSED_OVER = 30  # hosts; a longer list would cost more than the rows that it saves


class Queue:
    def __init__(self, topic: int, queued: ColumnElement[bool] | None = None) -> None:
        """`queued` picks its URLs, if they are not all that the topic has queued."""
        self._queued = frontier.queued(topic) if queued is None else queued
        self._last_host = ""  # where the round of the hosts has got to

    def choose(
        self,
        tx: Transaction,
        most: int,
        *,
        closed: Collection[str],
        room: HostCapacity,
        among: int | None,
    ) -> list[Lead]:
        """The best leads that are due, on hosts that are not `closed`, with up to `room` a host.

        Only the first `among` count: waiting for a good host beats spending on a poor one.
        """
        if not most:
            return []
        head = self._head()
        open_room = cache(lambda host: 0 if host in closed else room(host))
        conditions = [head.c.not_before <= time.time()]
        floor = None
        if among is not None:
            floor = _priority_at(tx, head, among, [*conditions, head.c.host.not_in(closed)])
        conditions += [] if floor is None else [head.c.priority >= floor]
        chosen = _from_head(tx, head, most, open_room, conditions)
        if len(chosen) < most and floor is None and self._is_long(tx):
            chosen += self._from_hosts(tx, most - len(chosen), chosen, open_room)
        return chosen

    def count_above(self, tx: Transaction, priority: float, most: int) -> int:
        found = select(urls.c.id).where(self._queued, urls.c.priority > priority).limit(most)
        found = found.order_by(urls.c.priority.desc())  # or PostgreSQL may read the whole table
        return tx.execute(select(func.count()).select_from(found.subquery())).scalar_one()

    def next_due(self, tx: Transaction) -> float | None:
        """When some queued URL may be fetched; None if there is none."""
        now, times = time.time(), []
        for host in self._every_host(tx):
            ready = max(now, tx.scalar(select(hosts.c.next_at).where(hosts.c.name == host)) or 0)
            waits = self._on_host(host, urls.c.not_before)
            if tx.execute(waits.where(urls.c.not_before <= ready).limit(1)).first() is None:
                ready = min(tx.scalars(waits))
            if ready == now:
                return now
            times.append(ready)
        return min(times, default=None)

    def _head(self) -> Subquery:
        query = select(urls.c.id, urls.c.host, urls.c.priority, urls.c.not_before)
        return query.where(self._queued).order_by(urls.c.priority.desc()).limit(_HEAD).subquery()

    def _is_long(self, tx: Transaction) -> bool:
        return tx.scalar(select(urls.c.id).where(self._queued).offset(_HEAD).limit(1)) is not None

    def _from_hosts(
        self, tx: Transaction, most: int, chosen: list[Lead], room: HostCapacity
    ) -> list[Lead]:
        """A few busy hosts may fill the head with a million URLs, so others are found by name."""
        tops = self._hosts_after(tx, self._last_host)
        self._last_host = list(tops)[-1] if len(tops) == _HOSTS_AT_ONCE else ""
        taken = Counter(host_of(lead.url) for lead in chosen)
        free = urls.c.not_before <= time.time(), urls.c.id.not_in([lead.id for lead in chosen])
        found: list[Lead] = []
        for host in sorted(tops, key=tops.__getitem__, reverse=True):
            if (left := min(room(host) - taken[host], most - len(found))) > 0:
                query = self._on_host(host, *frontier.COLUMNS).where(*free).limit(left)
                found += map(frontier.lead_of, tx.execute(query))
        return found

    def _on_host(self, host: object, *columns: ColumnElement[Any]) -> Select[*tuple[Any, ...]]:
        """The best first. Given `==` and stale statistics, PostgreSQL may read every host's."""
        query = select(*columns).where(self._queued, urls.c.host.between(host, host))
        return query.order_by(urls.c.host.desc(), urls.c.priority.desc())

    def _every_host(self, tx: Transaction) -> Iterator[str]:
        last = ""
        while names := self._hosts_after(tx, last):
            yield from names
            *_, last = names

    def _hosts_after(self, tx: Transaction, name: str) -> dict[str, float]:
        """The next hosts by name, with their best priorities. Each is one step in an index."""
        following = select(urls.c.host).where(self._queued).order_by(urls.c.host).limit(1)
        first = following.where(urls.c.host > name).scalar_subquery()
        walk = select(first.label("host")).cte(recursive=True)
        step = following.where(urls.c.host > walk.c.host).scalar_subquery()
        walk = walk.union_all(select(step).where(walk.c.host.is_not(None)))
        top = self._on_host(walk.c.host, urls.c.priority).limit(1)
        query = select(walk.c.host, top.scalar_subquery()).where(walk.c.host.is_not(None))
        return {host: priority for host, priority in tx.execute(query.limit(_HOSTS_AT_ONCE))}


def _priority_at(
    tx: Transaction, head: Subquery, place: int, conditions: list[ColumnElement[bool]]
) -> float | None:
    query = select(head.c.priority).where(*conditions).order_by(head.c.priority.desc())
    priority: float | None = tx.scalar(query.offset(place).limit(1))
    return priority


def _from_head(
    tx: Transaction,
    head: Subquery,
    most: int,
    room: HostCapacity,
    conditions: list[ColumnElement[bool]],
) -> list[Lead]:
    """Each look goes further, and passes over the full hosts that took up most of the last."""
    query = select(head.c.id, head.c.host).where(*conditions).order_by(head.c.priority.desc())
    chosen: dict[int, None] = {}  # in order
    taken: Counter[str] = Counter()
    passed: set[str] = set()
    reach = 4 * most
    while True:
        rows = tx.execute(query.where(head.c.host.not_in(passed)).limit(reach)).all()
        refused: Counter[str] = Counter()
        for id, host in rows:
            if taken[host] >= room(host):
                refused[host] += 1
            elif id not in chosen and len(chosen) < most:
                chosen[id] = None
                taken[host] += 1
        if len(chosen) == most or len(rows) < reach:
            return frontier.by_id(tx, list(chosen))
        passed.update(host for host, _ in refused.most_common(_PASSED_OVER))
        reach *= 4
