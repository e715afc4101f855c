"""A crawl option is declared in options.py and nowhere else."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import deepsift

FIELDS = """
    depth: _Count = _option(3, "--depth N", "Greatest depth", "Links to follow from a seed.")
    mirrors: list[str] = _option([], "--mirror URL", "Mirrors", "Copies.", secret="parameters")
"""
USE = """
import json, runpy, sys
from fastapi.testclient import TestClient
from typer.testing import CliRunner
from deepsift import Workspace, cli
from deepsift.web.app import create_app

def crawl(*words):
    return CliRunner().invoke(cli.app, ["crawl", "t", "-w", "data", "--save-only", *words]).output

workspace, seen = Workspace("data"), {"help": crawl("--help")}
client = TestClient(create_app(workspace), base_url="http://127.0.0.1")
client.params = {"topic": "t"}
seen["depths"] = []
for change in (
    lambda: None,
    lambda: crawl("--depth", "4"),
    lambda: workspace.configure("t", depth=5),
    lambda: client.post("/api/settings", json={"depth": 6}),
    lambda: client.post("/settings", data={"depth": "7"}),
    lambda: client.post("/api/settings", json={"depth": -1}),
    lambda: crawl("--mirror", "http://127.0.0.1:9/?key=s3cret"),
):
    change()
    seen["depths"].append(workspace.settings("t")["depth"])
seen["form"], seen["topic"] = client.get("/settings").text, client.get("/topic").text
seen["table"] = runpy.run_path(sys.argv[1])["table"]()
print(json.dumps(seen))
"""


@pytest.mark.slow
def test_a_new_field_reaches_every_interface_and_an_older_topic(tmp_path):
    with deepsift.Workspace(tmp_path / "data") as workspace:
        workspace.configure("t", keywords="watch", seeds="http://127.0.0.1:9/")
    copy = shutil.copytree(Path(deepsift.__file__).parent, tmp_path / "src/deepsift")
    source = (copy / "options.py").read_text("utf-8")
    source = source.replace("\n    budget:", f"{FIELDS}    budget:")
    (copy / "options.py").write_text(source, "utf-8")
    script = Path(__file__).parents[1] / "scripts/options_table.py"
    done = subprocess.run(
        [sys.executable, "-c", USE, script],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(copy.parent)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = json.loads(done.stdout)
    assert seen["depths"] == [3, 4, 5, 6, 7, 7, 7]
    assert "--depth N" in seen["help"] and "from a seed.  [3]" in seen["help"]
    assert "Greatest depth" in seen["form"] and 'name="depth" value="7"' in seen["form"]
    assert "| `--depth N` | `depth` | 3 | Links to follow from a seed. |" in seen["table"]
    assert "?key=[hidden]</textarea>" in seen["topic"]
    assert not any(b"s3cret" in each.read_bytes() for each in (tmp_path / "data").glob("*.db*"))
