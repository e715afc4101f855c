import random
import sqlite3
from contextlib import closing

import pytest

from deepsift.store.db.sqlite import SQLite


def filled(file, seed):
    """Rows of many sizes, in any order and often changed, so that SQLite moves them about."""
    draw = random.Random(seed)
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("PRAGMA secure_delete = ON")
        connection.execute("CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)")
        connection.execute("CREATE INDEX notes_by_text ON notes (text)")
        for _ in range(6000):
            word = draw.choice(["secret", "public", "public"])
            text = f"{draw.random()} {word * int(draw.paretovariate(0.7) % 2000 + 1)}"
            connection.execute("REPLACE INTO notes VALUES (?, ?)", (draw.randrange(4000), text))
        connection.execute("DELETE FROM notes WHERE text LIKE '%secret%'")
        return connection.execute("SELECT * FROM notes").fetchall()


@pytest.mark.parametrize("seed", range(3))
def test_nothing_of_a_deleted_row_is_left_and_all_else_is(tmp_path, seed):
    with closing(SQLite(file := tmp_path / "deepsift.db")) as database:
        rows = filled(file, seed)
        assert database.empty_log() and b"secret" in file.read_bytes()
        assert database.wipe()
        assert not any(b"secret" in each.read_bytes() for each in tmp_path.glob("deepsift.db*"))
        assert database.damage() == []
        with database.read() as tx:
            assert [*map(tuple, tx.exec_driver_sql("SELECT * FROM notes"))] == rows


def test_it_is_not_done_while_a_reader_holds_the_log(tmp_path, monkeypatch):
    with closing(SQLite(file := tmp_path / "deepsift.db")) as database:
        monkeypatch.setattr(database, "empty_log", lambda: True)  # a writer came right after it
        filled(file, 0)
        assert not database.wipe() and database.damage() == []


def test_a_file_that_an_older_release_has_written_to_is_first_written_anew(tmp_path):
    with closing(SQLite(tmp_path / "deepsift.db")) as database:
        with database.write() as tx:
            assert tx.exec_driver_sql("PRAGMA secure_delete").scalar() == 1
            tx.exec_driver_sql("PRAGMA user_version = 0")
        assert not database.wipe()
        database.vacuum()
        assert database.wipe()
