import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.request import urlopen

import pytest
from sqlalchemy import select

from deepsift import Workspace, WorkspaceError
from deepsift.store import counts, topics
from deepsift.store.db import schema
from deepsift.store.folder import Store
from deepsift.store.upkeep import moving
from deepsift.web.server import listen, serving

FIXTURE = Path(__file__).parents[1] / "fixtures/workspace-0001.zip"
LISTINGS = "pages records forms sites keywords contacts campaigns changes verdicts status harvest"
ROUTES = [
    *(f"/api/{name}?topic=watches" for name in LISTINGS.split()),
    *(f"/{name}?topic=watches" for name in ("pages", "records", "sites", "campaigns")),
    "/api/search?query=replica",
    "/api/export?topic=watches&format=csv",
]
# A real kill, which runs no handler, as one of the steps starts.
KILLED = """
import os, sys
from deepsift import Workspace
from deepsift.store.db import opening
from deepsift.store.upkeep import moving
setattr(globals()[sys.argv[1]], sys.argv[2], lambda *arguments: os._exit(9))
Workspace(sys.argv[3]).move(sys.argv[4])
"""


@pytest.fixture
def workspace(tmp_path):
    shutil.unpack_archive(FIXTURE, tmp_path / "w")
    with Workspace(tmp_path / "w") as opened:
        yield opened


@pytest.fixture
def url(postgres):
    return postgres.new_database()


def rows(workspace):
    store = Store(workspace.path, create=False)
    with closing(store.database), store.database.read() as tx:
        tables = [each for each in schema.metadata.sorted_tables if each is not schema.counts]
        found = {a.name: tx.execute(select(a).order_by(*a.primary_key)).all() for a in tables}
        return found | {"counts": [counts.of(tx, topic.id) for topic in found["topics"]]}


def test_a_running_workbench_gives_the_same_answers_after_a_move(workspace, url):
    def answers(address):
        for route in ROUTES:
            with urlopen(address + route) as response:
                yield route, response.read()

    def exported():
        return list(workspace.export_lines("watches")), workspace.search("高仿").matches

    with serving(workspace, listen("127.0.0.1", 0, None)) as address:
        workspace._follow_ups.join()  # a server that starts brings what is derived up to date
        before, stored = (dict(answers(address)), exported()), rows(workspace)
        command = [sys.executable, "-m", "deepsift", "move", "--database", url]
        done = subprocess.run([*command, "-w", workspace.path], capture_output=True, text=True)
        assert done.returncode == 0 and "set-aside/deepsift.db is no longer used" in done.stderr
        assert rows(workspace) == stored  # first, as an export adds to the audit log
        assert (dict(answers(address)), exported()) == before
    assert all(before[1]) and workspace.check() == []
    assert not list(workspace.path.glob("deepsift.db*"))


def test_a_crawl_goes_on_after_a_move_and_no_id_returns(workspace, url, serve, caplog):
    newest = max(row.id for row in rows(workspace)["topics"])
    workspace.delete("banked")
    workspace.move(url)
    site = serve({"/": "<p>Replica watch 9 for sale"})
    workspace.crawl("new", seeds=site.url, keep="all", allow_net="127.0.0.1", render="never")
    assert rows(workspace)["topics"][-1].id == newest + 1
    assert len(workspace.search("replica", topic="new").matches) == 1 and workspace.check() == []
    workspace.delete("watches")
    assert "Copies may remain in" in caplog.text


def test_the_old_file_takes_no_more_writes(workspace, url):
    with closing(Store(workspace.path, create=False).database) as old:
        workspace.move(url)
        for transaction in (old.write, old.read):
            with pytest.raises(WorkspaceError, match="has moved"), transaction() as tx:
                topics.save(tx, "lost", {})


def test_nothing_moves_during_a_crawl(workspace, url, serve):
    refusals = []

    def meanwhile(hit):
        with pytest.raises(WorkspaceError) as refusal:
            workspace.move(url)
        refusals.append(str(refusal.value))
        return "<p>A page"

    site = serve({"/": meanwhile})
    workspace.crawl("new", seeds=site.url, keep="all", allow_net="127.0.0.1", render="never")
    assert "A crawl is running" in refusals[0]
    workspace.move(url)
    assert len(list(workspace.pages("new"))) == 1


def test_a_database_in_use_is_never_overwritten(workspace, url, tmp_path):
    backup = shutil.copytree(workspace.path, tmp_path / "backup")
    workspace.move(url)
    with Workspace(backup) as twin:
        with pytest.raises(WorkspaceError, match="another workspace"):
            twin.move(url)
        twin.set_keywords("watches", ["still writable"], "accepted")


def test_a_faulty_copy_is_noticed_and_undone(workspace, url, monkeypatch):
    def careless(old, new, copy=moving._copy):
        copy(old, new)
        new.execute(schema.pages.update().values(score=schema.pages.c.score + 1e-12))

    with monkeypatch.context() as patch, pytest.raises(WorkspaceError, match="pages differs"):
        patch.setattr(moving, "_copy", careless)
        workspace.move(url)
    workspace.set_keywords("watches", ["later"], "accepted")
    workspace.move(url)
    assert "later" in [each.word for each in workspace.keywords("watches")]


@pytest.mark.parametrize("step", ["moving._verify", "opening.settle", "opening.set_file_aside"])
def test_the_same_command_finishes_a_killed_move(workspace, url, step):
    workspace.sites("watches")  # the first use records the list of platforms
    before = rows(workspace)
    killed = subprocess.run([sys.executable, "-c", KILLED, *step.split("."), workspace.path, url])
    assert killed.returncode == 9
    if step != "opening.set_file_aside":
        assert rows(workspace) == before
        with pytest.raises(WorkspaceError, match="deepsift move"):
            workspace.set_keywords("watches", ["lost"], "accepted")
    workspace.move(url)
    assert rows(workspace) == before and workspace.check() == []
    assert [a.parent.name for a in workspace.path.rglob("deepsift.db")] == ["set-aside"]
