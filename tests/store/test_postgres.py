"""Reaching a server, losing it, and keeping a folder with its own database."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing

import pytest
from sqlalchemy import select, text

from deepsift import DeepsiftError, InputError, Workspace, WorkspaceError
from deepsift.store import pages
from deepsift.store.db import address
from deepsift.store.db import postgres as backend
from deepsift.store.db.database import Disconnected
from deepsift.store.db.schema import commits, hosts
from deepsift.store.folder import Store

SECRET = "hunter2"


@pytest.fixture(autouse=True)
def no_ambient_passwords(monkeypatch, tmp_path):
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))
    for name in ("PGPASSWORD", "DEEPSIFT_DATABASE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def opened(tmp_path, postgres):
    with closing(Store(tmp_path, create=True, database=postgres.new_database()).database) as made:
        yield made


@pytest.fixture
def guarded(postgres):
    """The URL of a database whose owner has a password and no special rights."""
    user = f"user_{time.time_ns()}"
    postgres.execute(f"CREATE USER {user} PASSWORD '{SECRET}'")
    return postgres.new_database(f"OWNER {user}").replace("deepsift@", f"{user}:{SECRET}@")


def configure(folder, url=None, topic="t"):
    with Workspace(folder, database=url) as workspace:
        workspace.configure(topic, keywords="watch", seeds="http://shop.example/")
        return workspace.topics()


def refusal(folder, url=None):
    with pytest.raises(DeepsiftError) as caught:
        configure(folder, url)
    assert SECRET not in str(caught.value)
    return str(caught.value)


def count(database):
    with database.write() as tx:
        return pages.next_sequence(tx)


@pytest.mark.parametrize(
    ("url", "public"),
    [
        ("postgres://me:pw@db.example:5433/cases", "postgresql://me@db.example:5433/cases"),
        ("postgresql://me:p:?#@[::1],b/c", "postgresql://me@[::1],b/c"),
        ("postgresql:///c?password=pw&host=/run", "postgresql:///c?host=/run"),
        ("postgresql://h/c?sslpassword=a&p%61ssword=b", "postgresql://h/c"),
    ],
)
def test_the_password_is_taken_out_of_a_url(url, public):
    assert address.without_password(url) == public
    assert address.has_password(url) and not address.has_password(public)


@pytest.mark.parametrize(
    "url",
    [
        "",
        f"mysql://me:{SECRET}@127.0.0.1/c",
        f"host=127.0.0.1 password={SECRET}",
        f"postgresql://me:a@{SECRET}@127.0.0.1/c",
        f"postgresql://me:a/{SECRET}@127.0.0.1/c",
        f"postgresql://me:{SECRET}%zz@127.0.0.1/c",
        f"postgresql://me:{SECRET}@127.0.0.1/c?colour=red",
        f"postgresql://me:{SECRET}@127.0.0.1/\udcff",
        f"postgresql://me:{SECRET}@127.0.0.1/c?connect_timeout=soon",
        f"postgresql://me:{SECRET}@127..1/c",
    ],
)
def test_a_malformed_url_is_not_quoted(tmp_path, url):
    assert "must be a URL like" in refusal(tmp_path, url)


def test_each_failure_to_connect_names_its_cure(tmp_path, postgres, guarded):
    assert "PGPASSWORD" in refusal(tmp_path, guarded.replace(SECRET, f"{SECRET}x"))
    assert "PGPASSWORD" in refusal(tmp_path, address.without_password(guarded))
    assert "createdb" in refusal(tmp_path, f"{guarded}x")
    assert "owner" in refusal(tmp_path, f"{guarded.rpartition('/')[0]}/postgres")
    latin = postgres.new_database("ENCODING LATIN1 TEMPLATE template0")
    assert "--encoding UTF8" in refusal(tmp_path, latin)
    postgres.execute("CREATE TABLE topics (id int)", guarded)
    assert "not a Deepsift database" in refusal(tmp_path, guarded)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = guarded.replace(f":{postgres.port}", f":{deaf.getsockname()[1]}")
        assert "that the server runs" in refusal(tmp_path, nowhere)
    assert not any(tmp_path.iterdir())


@pytest.mark.slow
def test_only_postgresql_needs_the_extra(tmp_path):
    script = """if True:
        import sys
        sys.modules["psycopg"] = None
        from deepsift import Workspace
        for name, url in [("a", None), ("b", "postgresql://127.0.0.1:1/c")]:
            with Workspace(name, database=url) as workspace:
                print(workspace.configure("t", keywords="a", seeds="http://a.example/").state)
    """
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.stdout == b"new\n" and b"pip install '.[distributed]'" in done.stderr


def test_the_folder_remembers_all_but_the_password(tmp_path, guarded, monkeypatch, caplog):
    configure(folder := tmp_path / "w", guarded)
    configure(folder, guarded)
    assert caplog.text.count("not the password") == 1 and SECRET not in caplog.text
    assert not any(SECRET.encode() in a.read_bytes() for a in folder.rglob("*") if a.is_file())
    assert "PGPASSWORD" in refusal(folder)
    (passwords := tmp_path / "kept").write_text(f"*:*:*:*:{SECRET}")
    passwords.chmod(0o600)
    sources = {"PGPASSWORD": SECRET, "DEEPSIFT_DATABASE": guarded, "PGPASSFILE": str(passwords)}
    for name, value in sources.items():
        with monkeypatch.context() as patch:
            patch.setenv(name, value)
            assert configure(folder) == configure(folder, address.without_password(guarded))


def test_the_environment_turns_no_workspace_into_another_kind(tmp_path, postgres, monkeypatch):
    monkeypatch.setenv("DEEPSIFT_DATABASE", url := postgres.new_database())
    configure(tmp_path)
    assert (tmp_path / "deepsift.db").exists()
    with pytest.raises(InputError, match="deepsift move"):
        configure(tmp_path, url)


def test_a_folder_takes_only_its_own_database(tmp_path, postgres):
    ours, theirs = postgres.new_database(), postgres.new_database()
    configure(tmp_path / "a", ours, "ours")
    configure(tmp_path / "b", theirs, "theirs")
    assert "another workspace" in refusal(tmp_path / "a", theirs)
    assert "another workspace" in refusal(tmp_path / "new", theirs)
    assert "is empty" in refusal(tmp_path / "a", postgres.new_database())
    name = ours.rpartition("/")[2]
    restored = postgres.new_database(f"TEMPLATE {name}")
    postgres.execute(f"DROP DATABASE {name}")
    assert configure(tmp_path / "a", restored, "ours") == ["ours"]
    assert configure(tmp_path / "a") == ["ours", "t"]


@pytest.mark.parametrize(("change", "words"), [({"format": 2}, "Upgrade"), ({"url": 1}, "damaged")])
def test_a_pointer_that_cannot_be_read_is_named(opened, tmp_path, change, words):
    opened.file.write_text(json.dumps(json.loads(opened.file.read_text()) | change))
    assert words in refusal(tmp_path)


def test_a_slip_in_a_pointer_written_by_hand_is_located(opened, tmp_path):
    opened.file.write_text('{"format": 1,\n"url": postgresql://db/cases}')
    assert "at line 2" in refusal(tmp_path)


def test_a_creation_that_was_cut_short_is_finished(opened, tmp_path):
    opened.file.rename(tmp_path / address.PENDING)
    assert configure(tmp_path) == ["t"] and not (tmp_path / "deepsift.db").exists()


def test_text_sorts_by_bytes_whatever_the_servers_language(tmp_path, postgres):
    url = postgres.new_database("LOCALE_PROVIDER icu ICU_LOCALE 'en' TEMPLATE template0")
    names = ["a-b", "ab", "B", "a.c", "é", "表", "я"]
    store = Store(tmp_path, create=True, database=url)
    with closing(store.database), store.database.write() as tx:
        tx.execute(hosts.insert(), [{"name": name} for name in names])
        assert tx.scalars(select(hosts.c.name).order_by(hosts.c.name)).all() == sorted(names)


def test_a_restart_ends_one_transaction_and_only_delays_the_next(opened, postgres):
    assert count(opened) == 1
    with pytest.raises(Disconnected, match="Lost the connection"), opened.write() as tx:
        pages.next_sequence(tx)
        postgres.restart()
    assert count(opened) == 2
    postgres.stop("immediate")
    (later := threading.Timer(0.3, postgres.start)).start()
    try:
        assert count(opened) == 3
    finally:
        later.join()


def test_a_server_that_stays_away_is_given_up(opened, postgres, monkeypatch):
    monkeypatch.setattr(backend, "PATIENCE", 0.2)
    postgres.stop()
    try:
        with pytest.raises(Disconnected, match="Cannot connect"):
            count(opened)
    finally:
        postgres.start()


def test_a_stalled_writer_loses_its_turn_and_its_commit(opened, monkeypatch):
    monkeypatch.setattr(backend, "STALL", 0.3)
    with pytest.raises(Disconnected), opened.write() as stalled:
        stalled.execute(commits.update().values(sequence=100))
        assert count(opened) == 1
    assert count(opened) == 2


def test_writers_wait_for_upkeep_however_long_it_takes(opened, monkeypatch):
    monkeypatch.setattr(backend, "STALL", 0.1)
    counted = []
    waiting = threading.Thread(target=lambda: counted.append(count(opened)))
    with opened.upkeep(), opened.write() as tx:
        waiting.start()
        time.sleep(0.6)
        counted.append(pages.next_sequence(tx))
    waiting.join()
    assert counted == [1, 2]


def test_a_vacuum_does_not_pass_over_what_a_reader_still_sees(opened, monkeypatch):
    monkeypatch.setattr(backend, "READERS_PATIENCE", 0.2)
    with opened.read() as reader:
        reader.execute(text("SELECT 1"))  # a snapshot, and no lock on any table
        count(opened)
        with pytest.raises(WorkspaceError, match="deepsift prune"):
            opened.vacuum()
    opened.vacuum()
    assert count(opened) == 2


def test_a_vacuum_that_the_server_skips_is_not_called_done(opened, tmp_path, postgres, guarded):
    user = guarded.split("/")[2].partition(":")[0]
    postgres.execute(f"GRANT ALL ON ALL TABLES IN SCHEMA public TO {user}", opened.secret_url())
    url = opened.secret_url().replace("deepsift@", f"{user}:{SECRET}@")
    with closing(Store(tmp_path, create=False, database=url).database) as guest:
        assert count(guest) == 1
        with pytest.raises(WorkspaceError, match="tables' owner"):
            guest.vacuum()
