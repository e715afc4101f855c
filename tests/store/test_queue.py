import time
from contextlib import closing

import pytest
from sqlalchemy import text

from deepsift.store import frontier, queue
from deepsift.store.db import schema
from deepsift.store.folder import Store
from deepsift.store.frontier import UrlUpdate
from deepsift.store.queue import Queue
from deepsift.topic.leads import Lead


@pytest.fixture
def tx(tmp_path, monkeypatch, database):
    monkeypatch.setattr(queue, "_HEAD", 20)
    monkeypatch.setattr(queue, "_HOSTS_AT_ONCE", 3)
    store = Store(tmp_path, create=True, database=database)
    with closing(store.database), store.database.write() as tx:
        tx.execute(schema.topics.insert().values(id=1, name="t", settings={}))
        yield tx


def add(tx, host, *priorities):
    leads = [Lead(f"http://{host}/{each}", "link", priority=each) for each in priorities]
    frontier.add(tx, 1, ((lead, None) for lead in leads))


def choose(tx, chooser, most=10, closed=(), among=None):
    leads = chooser.choose(tx, most, closed=closed, room=lambda host: 2, among=among)
    return [lead.url.removeprefix("http://") for lead in leads]


def test_the_best_come_first_as_far_as_their_hosts_have_room(tx):
    add(tx, "a", 9, 8, 7)
    add(tx, "b", 1, 8.5)
    assert choose(tx, Queue(1)) == ["a/9", "b/8.5", "a/8", "b/1"]
    assert choose(tx, Queue(1), among=2) == ["a/9", "b/8.5", "a/8"]
    assert choose(tx, Queue(1), closed={"a"}) == ["b/8.5", "b/1"]


@pytest.mark.parametrize("closed", [(), ("giant",)])
def test_hosts_behind_a_giant_all_get_their_turn(tx, closed):
    add(tx, "giant", *range(100, 200))
    for host in "abcxyz":
        add(tx, host, 1, 2, 3)
    chooser = Queue(1)
    found = {url for _ in range(3) for url in choose(tx, chooser, closed=closed)}
    expected = {f"{host}/{each}" for host in "abcxyz" for each in (2, 3)}
    assert found == expected | (set() if closed else {"giant/199", "giant/198"})


def meter(tx):
    """Counts from now on: SQLite's steps, or the rows and index entries that PostgreSQL reads."""
    if tx.dialect.name == "sqlite":
        ticks = []
        tx.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        return ticks.__len__
    query = text(
        "SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class WHERE relname ~ '^urls'"
    )
    before = tx.scalar(query)
    return lambda: int(tx.scalar(query) - before)


def test_the_work_does_not_grow_with_the_frontier(tx):
    def steps():
        done = meter(tx)
        assert len(choose(tx, Queue(1), among=50)) == 3
        assert Queue(1).next_due(tx) <= time.time()
        return done()

    add(tx, "small", 0)
    add(tx, "giant", *range(1, 100))
    before = steps()
    add(tx, "giant", *range(100, 3000))
    assert steps() < 1.2 * before


def test_the_next_time_heeds_both_a_host_and_its_urls(tx):
    assert Queue(1).next_due(tx) is None
    later = time.time() + 1000
    for wait, host in enumerate("abcde"):
        add(tx, host, 1)
        tx.execute(schema.hosts.insert().values(name=host, next_at=later - wait))
    assert Queue(1).next_due(tx) == later - 4
    frontier.settle(tx, [UrlUpdate(5, "queued", not_before=later - 3.5)])
    assert Queue(1).next_due(tx) == later - 3.5
