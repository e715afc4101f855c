import os
import re
from pathlib import Path

import pytest

from deepsift import InputError, Workspace


def test_the_manuals_example_runs(serve, tmp_path, monkeypatch, capsys):
    site = serve({"/": "<title>Replica watch shop</title>Buy a replica watch at wholesale price"})
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})  # no credentials
    exec(code.replace("http://127.0.0.1:8000", site.url), {})
    out = capsys.readouterr().out
    assert "kept 1 of 1" in out and "Replica watch shop" in out and "wholesale price" in out


def test_bad_options_make_nothing(serve, tmp_path):
    workspace, url = Workspace(tmp_path / "new"), serve({}).url
    with pytest.raises(TypeError, match="budgett"):
        workspace.crawl("t", keywords="watch", seeds=url, budgett=1)
    with pytest.raises(InputError, match="weight"):
        workspace.crawl("t", keywords="watch", seeds={url: 0})
    assert not workspace.path.exists()
