"""Workspaces that the release with format 0001 saved, beside what that release listed of them."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import first_format
import psycopg
import pytest
from first_format import CODES, FIXTURES, cut_to, listings
from sqlalchemy import select

from deepsift import Workspace
from deepsift.errors import Reason
from deepsift.store import reasons
from deepsift.store.db.address import SETTLED, Pointer, without_password
from deepsift.store.db.schema import fetches, urls
from deepsift.store.folder import Store

pytestmark = pytest.mark.slow

DUMPS = {"workspace": "postgresql-0001.sql.gz", "reasons": "reasons-0001.sql.gz"}
# A real kill, which runs no handler, when the reasons have been split already.
KILLED = """
import os, sys
from alembic import op
from deepsift import Workspace
op.create_index = lambda *arguments, **options: os._exit(9)
Workspace(sys.argv[1]).topics()
"""


@pytest.fixture
def name():
    return "reasons"


@pytest.fixture
def folder(name, database, tmp_path):
    shutil.unpack_archive(FIXTURES / f"{name}-0001.zip", tmp_path)
    (tmp_path / "deepsift.db").rename(tmp_path / "first.db")
    if database:
        with psycopg.connect(database) as connection:
            connection.execute(gzip.decompress((FIXTURES / DUMPS[name]).read_bytes()))
            [(identity,)] = connection.execute("SELECT identity FROM public.workspace")
        Pointer(without_password(database), identity).write(tmp_path / SETTLED)
    else:
        shutil.copy(tmp_path / "first.db", tmp_path / "deepsift.db")
    return tmp_path


def date_as_before(campaigns, before):
    """A campaign is now last seen when it was alive, and not when it last got a page."""
    for now, then in zip(campaigns, before, strict=True):
        assert now["last_seen"] >= then["last_seen"]
        now["last_seen"] = then["last_seen"]


def assert_lists_as_before(workspace, name):
    old = json.loads(gzip.decompress((FIXTURES / f"{name}-0001.json.gz").read_bytes()))
    new = listings(workspace)
    if name == "reasons":  # each keeps the meaning that it had
        old["odd settings"] |= {"budget": 2, "forms": True, "semantic": False}
        old["odd status"] |= {"budget": 2}
    for title, before in old.items():
        if title.endswith("settings"):  # which have no order
            new[title] = {key: new[title][key] for key in before}
        if title.endswith(("campaigns", "campaigns.jsonl", "campaigns.csv")):
            date_as_before(new[title], before)
        if title.endswith("evidence"):
            date_as_before(new[title]["campaigns"], before["campaigns"])
        if "matches" in before:  # equal scores had no order either
            for now, then in zip(new[title]["matches"], before["matches"], strict=True):
                # The index is rebuilt, so replaced pages no longer count in its statistics.
                assert now["score"] == pytest.approx(then["score"], abs=0.01)
                now["score"] = then["score"]
            for match in (*before["matches"], *new[title]["matches"]):
                # A snippet now leaves out what is around the content. It marks the same words.
                marked = {match["snippet"][start:end] for start, end in match["highlights"]}
                match |= {"snippet": sorted(marked), "highlights": None}
            for each in (before, new[title]):
                each["matches"].sort(key=lambda match: (-match["score"], str(match)))
        assert cut_to(before, new[title]) == before, title
    assert workspace.check() == []


@pytest.mark.parametrize("name", DUMPS)
def test_the_listings_are_as_they_were(folder, name):
    with Workspace(folder) as workspace:
        assert_lists_as_before(workspace, name)


@pytest.mark.parametrize("table", [urls, fetches], ids=str)
def test_each_sentence_gets_its_code_and_reads_as_before(folder, table):
    with closing(sqlite3.connect(folder / "first.db")) as first:
        sentences = dict(first.execute(f"SELECT id, reason FROM {table}"))
    assert set(sentences.values()) == {"", *CODES}
    with closing(Store(folder, create=False).database) as database, database.read() as tx:
        rows = {row.id: row for row in tx.execute(select(table))}
    assert rows.keys() == sentences.keys()
    found = {sentence: reasons.read(rows[id]) for id, sentence in sentences.items()}
    assert found.pop("") is None
    assert {sentence: reason.code for sentence, reason in found.items()} == CODES
    for id, sentence in sentences.items():
        row, is_redirect = rows[id], sentence.startswith("redirects to http")
        assert str(reasons.read(row) or "") == sentence
        assert bool(row.at_robots) == sentence.startswith("robots.txt: ")
        assert (row.reason_status is not None) == (row.reason_code == "http_status")
        assert row.redirect_to == (sentence.split()[-1] if is_redirect else None)
    assert found["robots.txt: HTTP 429"] == Reason("http_status", status=429, at_robots=True)


def assert_work_resumes(workspace, serve):
    """The pages that were down are back, but for the one that was replaced."""
    gone = {"http://b.test/0": first_format.LATER["http://b.test/0"]}

    def answer(hit):
        is_in_maze = hit.path.startswith("http://maze.test/x/")  # news to whichever is read first
        return "<p>Fresh green tea has come" if is_in_maze else first_format.answer(hit.path)

    proxy = serve({**gone, "*": answer})
    for topic in ("shops", "maze", "odd"):
        workspace.configure(topic, proxy=proxy.url)

    def asked(host):
        return {a.removeprefix(f"http://{host}") for a in proxy.paths if f"//{host}/" in a}

    assert workspace.crawl("maze", budget=99).ending == "there is nothing left to fetch"
    assert "/copy" not in asked("maze.test")
    assert workspace.status("maze").skipped == 10 - 4  # one page of news frees four held links

    assert workspace.crawl("odd").spent == 2
    marks = {(each.url, each.kind) for each in workspace.watch(["shops"])}
    assert {(f"http://b.test/{n}", "back") for n in (1, 2, 3)} <= marks
    assert [url for url, kind in marks if kind == "down"] == ["http://b.test/0"]
    assert not asked("a.test") & {"/secret", "/a.pdf", "/a/a/a/a/a"} and not asked("banned.test")
    assert {a.id: len(a.sites) for a in workspace.campaigns("shops")} == {1: 2, 2: 3}
    assert workspace.check() == []


@pytest.mark.slow
def test_a_crawl_and_a_watch_resume(folder, serve):
    with Workspace(folder) as workspace:
        assert_work_resumes(workspace, serve)


@pytest.mark.slow
def test_all_that_holds_after_a_killed_upgrade(folder, serve):
    assert subprocess.run([sys.executable, "-c", KILLED, folder]).returncode == 9
    with Workspace(folder) as workspace:
        assert_lists_as_before(workspace, "reasons")
        assert_work_resumes(workspace, serve)


def test_a_workspace_with_a_fractional_budget_can_now_move(tmp_path, postgres):
    shutil.unpack_archive(FIXTURES / "reasons-0001.zip", tmp_path)
    with Workspace(tmp_path) as workspace:
        workspace.move(postgres.new_database())
        assert_lists_as_before(workspace, "reasons")
