import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from deepsift import Workspace
from deepsift.cli import app


@pytest.mark.parametrize(
    ("words", "cure"),
    [
        ("nonsense", "No such command"),
        ("pages t --format xml", "jsonl"),
        ("pages t", "no workspace"),
        ("search word", "no workspace"),
        ("search word --limit 99999999999999999999", "--limit"),
        ("search \udcff", "UTF-8"),
        ("crawl t -k watch", "--engine searxng=URL"),
        ("crawl t --seed SITE", "-k WORD"),
        ("crawl \udcff -k watch --seed SITE", "printable"),
        ("crawl t -k \udcb8\udcdfwatch --seed SITE", "UTF-8"),
        ("crawl t -k !!! --seed SITE", "a letter or a digit"),
        *(
            (f"crawl t -k watch --seed SITE {flags}", cure)
            for flags, cure in {
                "--bogus": "--bogus",
                "--budget -1": "--budget",
                "--delay nan": "--delay",
                "--timeout 0": "--timeout",
                "--engine altavista": "searxng=URL",
                "--engine brave": "BRAVE_API_KEY",
                "--engine searxng=SITE/\udcff": "searxng",
                "--allow-net \udcff": "--allow-net",
                "--exclude \udcff": "example.com",
                "--proxy SITE/\udcff": "UTF-8",
                "--keywords gone.txt": "gone.txt",
                "--seeds gone.txt": "gone.txt",
                "--examples gone.txt": "gone.txt",
                "--planner gone.txt": "gone.txt",
            }.items()
        ),
    ],
    ids=ascii,
)
def test_bad_input_exits_2_and_makes_nothing(run, serve, words, cure):
    done = run(*words.replace("SITE", serve({}).url).split())
    assert (done.status, done.out) == (2, "")
    assert cure in done.err
    assert not list(Path().iterdir())


def test_an_unusable_workspace_exits_1(crawl, run, serve):
    Path("deepsift.db").write_text("not a database" * 100)
    damaged = run("status", "-w", ".")
    assert damaged.status == 1 and "damaged" in damaged.err
    blocked = crawl("-k", "watch", "--seed", serve({}).url, "-w", "deepsift.db")
    assert blocked.status == 1 and "-w" in blocked.err


@pytest.mark.slow
def test_help_imports_nothing_heavy():
    code = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))\n"
    code += "import deepsift.__main__"
    done = subprocess.run([sys.executable, "-c", code, "--help"], capture_output=True, text=True)
    assert done.returncode == 0 and "crawl" in done.stdout
    heavy = "numpy scipy sqlalchemy aiohttp tantivy turbohtml opencc rich asyncio pydantic".split()
    assert "typer" in done.stderr.split()
    assert not set(heavy) & set(done.stderr.split())


def test_help_puts_the_daily_commands_first_and_the_text_tools_apart(run):
    parts = re.findall(r"^(\w[\w ]+):\n((?:  \w.*\n)+)", run("--help").out, re.MULTILINE)
    under = {heading: re.findall(r"^  (\S+)", rows, re.MULTILINE) for heading, rows in parts}
    first, *_, last = under
    assert {"triage", "inbox", "verdict", "takedown"} <= set(under[first])
    assert last == "Text tools" and {"classify", "cluster", "extract"} <= set(under[last])
    listed = [name for names in under.values() for name in names]
    assert sorted(listed) == sorted(typer.main.get_command(app).commands)


@pytest.mark.parametrize("name", typer.main.get_command(app).commands)
def test_help_is_whole_and_marks_each_argument_once(run, name):
    usage = run(name, "--help").out.splitlines()[0]
    word = r"(\[[A-Z]+\]|{[A-Z]+}|COMMAND)"
    assert re.fullmatch(rf"Usage: deepsift {name}( {word}(\.\.\.)?)+", usage)
    assert all(param.help for param in typer.main.get_command(app).commands[name].params)
    assert not re.search(rf"^  {name} .*\.\.\.$", run("--help").out, re.MULTILINE)


@pytest.mark.slow
def test_the_status_loads_nothing_that_judges_or_parses(tmp_path):
    with Workspace(tmp_path) as workspace:
        workspace.configure("t", keywords="watch", seeds="http://shop.example/")
    words = [sys.executable, "-X", "importtime", "-m", "deepsift", "status", "-w", tmp_path]
    loaded = subprocess.run(words, capture_output=True, text=True, check=True).stderr.split()
    assert "sqlalchemy" in loaded and not {"numpy", "tantivy", "turbohtml", "aiohttp"} & {*loaded}
