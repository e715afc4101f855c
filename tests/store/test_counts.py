import random
from collections import Counter
from contextlib import closing
from functools import partial
from typing import get_args

import pytest
from sqlalchemy import func, select

from deepsift.store import counts, frontier, topics
from deepsift.store.db import counting, schema
from deepsift.store.db.schema import urls
from deepsift.store.folder import Store
from deepsift.topic.leads import Lead


def counted(tx, topic):
    rows = tx.execute(select(urls.c.state, urls.c.at_robots).filter_by(topic_id=topic))
    names = ("unreachable" if state == "skipped" and robots else state for state, robots in rows)
    return counts.Totals(**Counter(names))


@pytest.mark.parametrize("seed", range(2))
def test_the_counts_follow_every_change_and_no_undone_one(tmp_path, database, seed):
    draw, store = random.Random(seed), Store(tmp_path, create=True, database=database)
    with closing(store.database):
        with store.database.write() as tx:
            ids = [topics.save(tx, name, {}).id for name in "ab"]
        for step in range(40):
            with store.database.write() as tx:
                found = (Lead(f"http://s{n % 3}.test/{step}/{n}", "link") for n in range(4))
                frontier.add(tx, draw.choice(ids), [(lead, None) for lead in found])
                change = {"state": draw.choice(get_args(frontier.State))}
                change["at_robots"] = draw.choice([None, False, True])
                tx.execute(urls.update().where(urls.c.id % 5 == draw.randrange(5)).values(change))
                tx.execute(urls.delete().where(urls.c.id % 23 == draw.randrange(23)))
                draw.choice([tx.rollback, partial(counting.fold, tx), list])()
            with store.database.read() as tx:
                assert [counts.of(tx, id) for id in ids] == [counted(tx, id) for id in ids]
        with store.database.write() as tx:
            counting.fold(tx)
            assert tx.scalar(select(func.count()).select_from(schema.counts)) <= 14
