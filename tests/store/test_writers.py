import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from deepsift.crawl.clerk import Clerk
from deepsift.crawl.settings import Settings
from deepsift.errors import WorkspaceError
from deepsift.net.messages import Response
from deepsift.store import frontier, pages, runs, schema, topics
from deepsift.store.folder import Store
from deepsift.store.writers import Writer
from deepsift.topic.leads import Lead

HOST = "shop.test"
URL = f"http://{HOST}/"


@pytest.fixture
def store(tmp_path):
    opened = Store(tmp_path, create=True)
    with opened.database.write() as tx:
        for name in "ab":
            frontier.add(tx, topics.save(tx, name, {"exclude": []}).id, [(Lead(URL, "seed"), None)])
    yield opened
    opened.database.close()


def writer(store, topic):
    with store.database.write() as tx:
        return Writer(tx, store, topic, 0)


def clerk_of(store, writer):
    with store.database.write() as tx:
        run = runs.start(tx, writer.topic, 10, 0)
    return Clerk(store, writer, Settings(keep="all"), run.id)


def test_a_stalled_writer_cannot_commit_once_its_work_is_reassigned(store):
    with closing(writer(store, 1)) as stalled:
        clerk = clerk_of(store, stalled)
        [visit] = clerk.claim(1, Counter()).visits
        with store.database.write() as tx:
            tx.execute(schema.writers.update().values(expires=1))
        writer(store, 2).close()
        with pytest.raises(WorkspaceError, match="stalled"):
            clerk.commit(
                [replace(visit, sent_at=time.time(), response=Response(URL, 200, (), b"<p>Late"))]
            )
    with store.database.read() as tx:
        assert pages.count(tx, 1) == (0, 0)
        assert frontier.count(tx, 1) == {"queued": 1}


@pytest.mark.parametrize("rest", [0, 60])
def test_a_host_that_is_passed_on_stays_for_one_turn(store, rest):
    pace = SimpleNamespace(ready_at=lambda _: time.time() + rest, gap=lambda _: 0)
    with (
        closing(writer(store, 1)) as first,
        closing(writer(store, 2)) as second,
        store.database.write() as tx,
    ):
        first.hosts.hold(tx, [HOST], pace)
        second.hosts.ask(tx)
        assert first.hosts.closed(tx, 99) == second.hosts.closed(tx, 99) == {HOST}
        first.hosts.hold(tx, [], pace)
        first.hosts.ask(tx)
        if rest:
            second.hosts.hold(tx, [], pace)
        assert (first.hosts.closed(tx, 99), second.hosts.closed(tx, 99)) == ({HOST}, set())
        second.hosts.hold(tx, [HOST], pace)
        assert second.hosts.closed(tx, 99) == {HOST}
