import asyncio
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from deepsift.crawl.committer import Committer
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.pipeline import process
from deepsift.crawl.scheduler import Scheduler
from deepsift.errors import WorkspaceError
from deepsift.net.messages import Response
from deepsift.options import CrawlOptions
from deepsift.store import counts, frontier, leases, runs, topics, writers
from deepsift.store.archive import ArchivedResponse
from deepsift.store.db import schema
from deepsift.store.folder import Store
from deepsift.store.writers import Writer
from deepsift.topic.leads import Lead

HOST = "shop.test"
URL = f"http://{HOST}/"


@pytest.fixture
def store(tmp_path, database):
    opened = Store(tmp_path, create=True, database=database)
    with opened.database.write() as tx:
        for name in "ab":
            frontier.add(tx, topics.save(tx, name, {"exclude": []}).id, [(Lead(URL, "seed"), None)])
    yield opened
    opened.database.close()


def writer(store, topic, *pool):
    with store.database.write() as tx:
        return Writer(tx, store, topic, 0, *pool)


def pace(rest=0, gap=0):
    return SimpleNamespace(ready_at=lambda _: time.time() + rest, interval=lambda _: gap)


def change(store, **values):
    with store.database.write() as tx:
        tx.execute(schema.writers.update().values(values))


def reap(store):
    with store.database.write() as tx:
        writers.reap(tx, store)


def far_writer(store):
    """One on another machine, whose lock does not show here, with an uncommitted record."""
    far = writer(store, 1)
    far.archive.write(ArchivedResponse(URL, datetime.now(UTC), 200, (), b"Late", ""))
    far.archive.close()
    far._lock.release()
    change(store, machine="elsewhere")
    return far


def scheduler_of(store, writer):
    with store.database.write() as tx:
        run = runs.start(tx, writer.topic, 10, 0)
    return Scheduler(CrawlContext(store, writer, CrawlOptions(keep="all"), run.id))


def test_a_stalled_writer_cannot_commit_once_its_work_is_reassigned(store):
    with closing(writer(store, 1)) as stalled:
        scheduler = scheduler_of(store, stalled)
        [visit] = scheduler.claim(1, Counter()).visits
        change(store, expires=1)
        writer(store, 2).close()
        with pytest.raises(WorkspaceError, match="stalled"):
            late = replace(visit, sent_at=time.time(), response=Response(URL, 200, (), b"<p>Late"))
            Committer(scheduler.context).commit([process(late, scheduler.context)])
    with store.database.read() as tx:
        assert counts.of(tx, 1) == counts.Totals(queued=1)


@pytest.mark.parametrize("rest", [0, 60])
def test_a_host_that_is_passed_on_stays_for_one_turn(store, rest):
    with (
        closing(writer(store, 1)) as first,
        closing(writer(store, 2)) as second,
        store.database.write() as tx,
    ):
        first.hosts.hold(tx, [HOST], pace(rest))
        second.hosts.ask(tx)
        assert first.hosts.closed(tx, 99) == second.hosts.closed(tx, 99) == {HOST}
        first.hosts.hold(tx, [], pace(rest))
        first.hosts.ask(tx)
        if rest:
            second.hosts.hold(tx, [], pace(rest))
        assert (first.hosts.closed(tx, 99), second.hosts.closed(tx, 99)) == ({HOST}, set())
        second.hosts.hold(tx, [HOST], pace(rest))
        assert second.hosts.closed(tx, 99) == {HOST}


def test_only_one_crew_crawls_a_topic(store):
    with closing(writer(store, 1, "ours")), closing(writer(store, 1, "ours", 0)):
        for others in (["theirs"], []):
            with pytest.raises(WorkspaceError, match="being crawled already"):
                writer(store, 1, *others)


def test_a_writer_on_another_machine_lives_as_long_as_its_lease(store):
    far = far_writer(store)
    files = list(store.archive.iterdir())
    reap(store)
    with store.database.read() as tx:
        assert writers.is_crawling(tx, store, 1)
    assert writers.at_rest(store, files) == []

    change(store, expires=1)
    reap(store)
    assert files[0].exists()  # had that reaping been undone, the writer might still commit
    with pytest.raises(WorkspaceError, match="stalled"), store.database.write() as tx:
        far.renew(tx)
    reap(store)
    assert not files[0].exists()


def test_a_lease_is_stretched_only_while_upkeep_lasts(store):
    def seconds_left():
        reap(store)
        with store.database.read() as tx:
            return tx.scalar(select(schema.writers.c.expires)) - time.time()

    far_writer(store)
    with store.database.upkeep():
        with store.database.write() as tx:
            writers.extend_leases(tx, store)
        assert seconds_left() > 3600
    assert 0 < seconds_left() <= writers.LEASE_SECONDS


def test_a_dead_writers_host_rests_for_its_own_gap(store):
    with closing(writer(store, 1)) as first, store.database.write() as tx:
        first.hosts.hold(tx, [HOST], pace())
        first.hosts.hold(tx, [HOST], pace(gap=30))  # as robots.txt has asked since
    with closing(writer(store, 2)) as second, store.database.write() as tx:
        assert second.hosts.hold(tx, [HOST], pace())[HOST] > time.time() + 25


@pytest.mark.parametrize("ahead", [-500, 500])
def test_a_rest_holds_between_machines_whose_clocks_differ(store, monkeypatch, ahead):
    with closing(writer(store, 1)) as first, closing(writer(store, 2)) as second:
        with store.database.write() as tx, monkeypatch.context() as patch:
            patch.setattr(leases, "time", SimpleNamespace(time=lambda: time.time() + ahead))
            first.renew(tx)
            first.hosts.hold(tx, [HOST], pace())
            first.hosts.hold(tx, [], pace(rest=ahead + 30))
        with store.database.write() as tx:
            second.renew(tx)
            assert 25 < second.hosts.hold(tx, [HOST], pace())[HOST] - time.time() < 35


def test_a_borrowed_host_is_one_writers_at_a_time(store):
    with (
        closing(writer(store, 1)) as first,
        closing(writer(store, 2)) as second,
        store.database.write() as tx,
    ):
        first.hosts.borrowed[HOST] = 1
        assert first.hosts.borrow(tx, HOST, pace()) < time.time()
        first.hosts.hold(tx, [], pace())
        assert second.hosts.borrow(tx, HOST, pace()) is None
        assert first.hosts.borrow(tx, HOST, pace()) is None  # no more, now that another waits
        first.hosts.borrowed.clear()
        first.hosts.hold(tx, [], pace(rest=30))
        assert second.hosts.borrow(tx, HOST, pace()) > time.time() + 25


def test_after_a_stall_nothing_is_sent_until_the_lease_is_renewed(store):
    async def gets_a_turn():
        with suppress(TimeoutError):
            async with asyncio.timeout(0.3), scheduler.context.pacer.turn(HOST):
                return True
        return False

    with closing(writer(store, 1)) as stalled:
        scheduler = scheduler_of(store, stalled)
        scheduler.context.renewed_at -= writers.LEASE_SECONDS
        assert not asyncio.run(gets_a_turn())
        scheduler.claim(0, Counter())
        assert asyncio.run(gets_a_turn())
