import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from deepsift.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture(autouse=True)
def isolated(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith(("GOOGLE_ADS_", "BRAVE_", "DEEPSIFT_")):
            monkeypatch.delenv(name)


@pytest.fixture
def run(monkeypatch, capsys):
    """The command line in this process, so that any traceback fails the test."""

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["deepsift", *words])
        with pytest.raises(SystemExit) as exit:
            main()
        return Outcome(exit.value.code or 0, *capsys.readouterr())

    return call


@pytest.fixture
def crawl(run):
    return lambda *words: run("crawl", "t", "--allow-net", "127.0.0.1", "--delay", "0", *words)


@pytest.fixture
def rows(run):
    return lambda *words: run(*words, "--format", "jsonl").rows


@pytest.fixture
def stored():
    """Every byte in the workspace."""
    return lambda: b"".join(a.read_bytes() for a in Path("deepsift-data").rglob("*") if a.is_file())
