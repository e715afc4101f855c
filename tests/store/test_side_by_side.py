"""Claims and commits on PostgreSQL, which wait for no other crawler."""

import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from deepsift import Workspace
from deepsift.crawl.committer import Committer
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.pipeline import process
from deepsift.crawl.scheduler import Scheduler
from deepsift.net.messages import Response
from deepsift.options import CrawlOptions
from deepsift.store import counts, frontier, runs, topics
from deepsift.store.db import schema
from deepsift.store.db.database import Deadlocked
from deepsift.store.folder import Store
from deepsift.store.writers import Writer
from deepsift.topic.leads import Lead

SITES, BUDGET = 12, 300
PACE = SimpleNamespace(ready_at=lambda _: 0, interval=lambda _: 0)


@pytest.fixture
def crawlers(tmp_path, postgres):
    """Four of one pool, each of which may take any site."""
    store = Store(tmp_path, create=True, database=postgres.new_database())
    options = CrawlOptions(keep="all", delay=0)
    with closing(store.database), ExitStack() as stack:
        with store.database.write() as tx:
            topic = topics.save(tx, "t", options.stored()).id
            seeds = (Lead(f"http://s{n}.test/", "seed") for n in range(SITES))
            frontier.add(tx, topic, [(lead, None) for lead in seeds])
            run = runs.start(tx, topic, BUDGET, 0).id
            writers = [Writer(tx, store, topic, 0, "pool", n) for n in range(4)]
        for writer in writers:
            stack.callback(writer.close)
        yield [Scheduler(CrawlContext(store, writer, options, run)) for writer in writers]


def answer(visit):
    draw = random.Random(visit.lead.url)
    places = (f"http://s{draw.randrange(SITES)}.test/{draw.randrange(60)}" for _ in range(12))
    body = f"<p>{draw.randbytes(20).hex(' ', 2)}" + "".join(f"<a href={a}>More</a>" for a in places)
    response = Response(visit.lead.url, 200, (), body.encode())
    return replace(visit, sent_at=time.time(), response=response)


def fetch_some(scheduler):
    claim = scheduler.claim(4, Counter())
    results = [process(answer(visit), scheduler.context) for visit in claim.visits]
    Committer(scheduler.context).commit(results)
    return claim


def test_one_commits_while_another_is_in_the_middle_of_its_own(crawlers):
    first, second, *_ = crawlers
    with ThreadPoolExecutor() as pool, first.context.transaction(beside=True) as tx:
        held = frontier.claim(tx, frontier.best(tx, 1, 3), first.context.writer.id)
        got = pool.submit(fetch_some, second).result(timeout=20).visits
        assert counts.of(tx, 1).kept == len(got) > 0
    assert not {lead.url for lead in held} & {visit.lead.url for visit in got}


def test_a_host_goes_to_one_of_two_that_reach_for_it_at_once(crawlers):
    def seize(scheduler):
        with scheduler.context.transaction(beside=True) as tx:
            return scheduler.context.writer.hosts.seize(tx, ["a.test", "b.test"], PACE)

    with ThreadPoolExecutor() as pool:
        assert Counter(a for got in pool.map(seize, crawlers) for a in got) == {
            "a.test": 1,
            "b.test": 1,
        }


def test_together_they_spend_just_the_budget_and_fetch_nothing_twice(crawlers):
    def work(scheduler):
        for _ in range(1000):
            if not fetch_some(scheduler).run.left:
                return

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, crawlers))
    with crawlers[0].context.store.database.read() as tx:
        fetched = tx.scalars(select(schema.fetches.c.url_id)).all()
        assert len(fetched) == len(set(fetched)) == runs.latest(tx, 1).spent == BUDGET
        assert (counts.of(tx, 1).kept, counts.of(tx, 1).claimed) == (BUDGET, 0)
        assert None not in tx.scalars(select(schema.pages.c.sequence)).all()


def test_a_deadlock_undoes_one_of_the_two_with_a_plain_error(crawlers):
    database, urls = crawlers[0].context.store.database, schema.urls

    def cross(ids):
        with database.write_beside() as tx:
            for id in ids:
                tx.execute(urls.update().filter_by(id=id).values(hops=1))
                if id == ids[0]:
                    barrier.wait(20)

    barrier = threading.Barrier(2)
    with ThreadPoolExecutor() as pool:
        errors = [a.exception() for a in [pool.submit(cross, ids) for ids in ((1, 2), (2, 1))]]
    assert sorted(isinstance(each, Deadlocked) for each in errors) == [False, True]


def test_a_fit_that_is_applied_in_two_steps_leaves_the_same(tmp_path, postgres, serve, monkeypatch):
    def outcome(name, in_step):
        monkeypatch.setattr("deepsift.crawl.scheduler.IN_STEP", in_step)
        with Workspace(tmp_path / name, database=postgres.new_database()) as workspace:
            usual = {"allow_net": "127.0.0.1", "delay": 0, "strategy": "dfs", "images": False}
            workspace.crawl("t", seeds=f"{site.url}/0", keywords="beans", seek="subject", **usual)
            scores = [workspace.why("t", f"{site.url}/{n}").score for n in range(30)]
            return scores, workspace.keywords("t"), workspace.status("t").kept

    draw, words = (
        random.Random(0),
        ("soil frost mulch hedge beans", "engine tyre brake clutch gear"),
    )
    texts = (" ".join(draw.choices(words[n // 15].split(), k=12)) for n in range(30))
    site = serve(
        {f"/{n}": f"<p>{a} {n}<a href=/{min(n + 1, 29)}>More</a>" for n, a in enumerate(texts)}
    )
    whole = outcome("whole", 500)
    assert outcome("steps", 0) == whole and whole[2] == 15 and len(whole[1]) > 1
