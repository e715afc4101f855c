import sqlite3
from contextlib import closing

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import text

from deepsift.errors import WorkspaceError
from deepsift.store import database
from deepsift.store.database import FORMAT, migrate
from deepsift.store.sqlite import SQLite


def test_the_format_is_the_newest_migration():
    folder = database.__file__.replace("database.py", "migrations")
    assert ScriptDirectory(folder).get_heads() == [FORMAT]


def test_migrations_run_from_the_start(tmp_path):
    with closing(SQLite(tmp_path / "db")) as opened, opened.write() as tx:
        tx.execute(text("DELETE FROM alembic_version"))
        migrate(tx)
        assert tx.scalar(text("SELECT version_num FROM alembic_version")) == FORMAT


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    file = tmp_path / "db"
    SQLite(file).close()
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = file.read_bytes()
    with pytest.raises(WorkspaceError, match="Upgrade Deepsift"):
        SQLite(file)
    assert file.read_bytes() == before


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "db").write_text("not SQLite " * 100)
    with pytest.raises(WorkspaceError, match="damaged"):
        SQLite(tmp_path / "db")
