"""What both databases promise."""

import math
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import select, text

from deepsift.errors import WorkspaceError
from deepsift.store import counts, frontier, pages, subjects, topics
from deepsift.store.db import schema
from deepsift.store.db.database import FORMAT, clock, stream, upsert
from deepsift.store.db.schema import commits, hosts
from deepsift.store.folder import Store
from deepsift.text.urls import normalize
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.leads import Lead


@pytest.fixture
def opened(tmp_path, database):
    with closing(Store(tmp_path, create=True, database=database).database) as made:
        yield made


def test_the_format_is_the_newest_migration():
    folder = schema.__file__.replace("schema.py", "migrations")
    assert ScriptDirectory(folder).get_heads() == [FORMAT]


def test_a_newer_format_is_refused_and_left_alone(opened, tmp_path):
    with opened.write() as tx:
        tx.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    opened.close()
    before = opened.file.read_bytes()
    with pytest.raises(WorkspaceError, match="Upgrade Deepsift"):
        Store(tmp_path, create=True)
    assert opened.file.read_bytes() == before
    with opened.read() as tx:
        assert tx.scalar(text("SELECT version_num FROM alembic_version")) == "9999"


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "deepsift.db").write_text("not SQLite " * 100)
    with pytest.raises(WorkspaceError, match="damaged"):
        Store(tmp_path, create=False)


def test_writers_take_turns(opened):
    def add_one(_):
        with opened.write() as tx:
            seen = tx.scalar(select(commits.c.sequence))
            time.sleep(0.002)
            tx.execute(commits.update().values(sequence=seen + 1))
            return seen

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(add_one, range(40))) == list(range(40))


def test_a_reader_keeps_its_snapshot_and_a_failed_write_leaves_nothing(opened):
    with opened.read() as old:
        assert old.scalar(select(commits.c.sequence)) == 0
        with opened.write() as tx:
            pages.next_sequence(tx)
        with pytest.raises(KeyError), opened.write() as tx:
            raise KeyError(pages.next_sequence(tx))
        assert old.scalar(select(commits.c.sequence)) == 0
    with opened.read() as tx:
        assert tx.scalar(select(commits.c.sequence)) == 1


def test_processes_that_create_a_workspace_at_once_share_it(tmp_path, database):
    start = threading.Barrier(4)

    def count(_):
        start.wait()
        store = Store(tmp_path, create=True, database=database)
        with closing(store.database), store.database.write() as tx:
            return pages.next_sequence(tx)

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(count, range(4))) == [1, 2, 3, 4]


def test_the_clock_moves_within_a_transaction(opened):
    before = time.time()
    with opened.write() as tx:
        first = clock(tx)
        time.sleep(0.01)
        assert before - 0.001 < first < clock(tx) < time.time() + 0.001


def test_an_upsert_may_name_a_key_twice(opened):
    with opened.write() as tx:
        upsert(tx, hosts, [{"name": "a", "gap": 1}, {"name": "a", "gap": 2}], "gap")
        upsert(tx, hosts, [{"name": name, "gap": gap} for gap, name in enumerate("abb")])
        assert set(tx.execute(select(hosts.c.name, hosts.c.gap))) == {("a", 2), ("b", 1)}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=50)
@given(st.text(st.sampled_from("\0\ufdd00\\%'я表😀") | st.characters(codec="utf-8")))
def test_any_text_comes_back_as_it_was(opened, name):
    with opened.write() as tx:
        saved = topics.save(tx, name, {name: [name, math.inf, 2**70]})
        assert (saved.name, saved.settings) == (name, {name: [name, math.inf, 2**70]})


def test_numbers_keep_all_their_bits(opened):
    row = {"name": "a", "writer_id": 2**63 - 1, "wanted_by": -(2**63), "gap": 0.1 + 0.2}
    with opened.write() as tx:
        tx.execute(hosts.insert(), row)
        assert tx.execute(select(*hosts.c[*row]).limit(2**40)).one()._asdict() == row


def test_a_keyword_too_long_for_an_index_is_left_out(opened):
    endless = "".join(chr(0x4E00 + n * 7919 % 20_000) for n in range(3000))
    with opened.write() as tx:
        topic = topics.save(tx, "t", {}).id
        subjects.save_keywords(tx, topic, [TopicKeyword(endless), TopicKeyword(endless[:200])])
        assert [each.word for each in subjects.keywords(tx, topic)] == [endless[:200]]


def test_every_host_that_a_link_can_name_fits_an_index(opened):
    name = random.Random(0).randbytes(2000).hex()
    links = [normalize(f"http://{name[:length]}.example/") for length in (245, 1000, 4000)]
    assert links[0]
    with opened.write() as tx:
        topic = topics.save(tx, "t", {}).id
        frontier.add(tx, topic, [(Lead(url, "link"), None) for url in links if url])
        assert counts.of(tx, topic) == counts.Totals(queued=1)


def test_a_stream_that_outlives_its_transaction_harms_no_other(opened):
    with opened.write() as tx:
        tx.execute(hosts.insert(), [{"name": str(n)} for n in range(2500)])
    with opened.read() as tx:
        abandoned = stream(tx, select(hosts))
        assert next(abandoned)
    with opened.read() as tx:
        del abandoned
        assert len(list(stream(tx, select(hosts)))) == 2500


def test_a_loose_reference_is_damage(opened):
    assert opened.damage() == []
    lax = "SET LOCAL session_replication_role = replica; " if opened.is_shared else ""
    with opened.write() as tx:
        driver = tx.connection.driver_connection
        if not lax:
            driver.executescript("PRAGMA foreign_keys = OFF")
        driver.execute(f"{lax}INSERT INTO models VALUES (7, 1, '')")
    assert opened.damage() == ["rows of models refer to missing rows of topics"]
