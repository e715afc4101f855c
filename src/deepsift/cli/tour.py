"""The demo: the real commands, run against the fictional web."""

import io
import os
from contextlib import ExitStack, redirect_stdout
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from deepsift.cli import app
from deepsift.cli.output import command, say, write
from deepsift.cli.serving import serve_on_any_port
from deepsift.demo.web import DemoWeb
from deepsift.errors import InputError
from deepsift.net.proxies import exempt
from deepsift.report.rows import counted
from deepsift.store.folder import Store
from deepsift.workspace.workspace import Workspace

_TOPIC = "demo"


def tour(folder: Path | None, *, linger: bool) -> None:
    # An earlier demo's queue would point at ports that are no longer its own.
    if folder and Store.exists(folder.expanduser()):
        raise InputError(f"{folder} is a workspace already. Give the demo a new folder with -w.")
    for name in [name for name in os.environ if name.startswith("GOOGLE_ADS_")]:
        del os.environ[name]  # or the crawl would ask the real Keyword Planner
    os.environ.pop("DEEPSIFT_NOTIFY", None)  # or a watch would tell real people of fictional pages
    exempt("127.0.0.1")  # no proxy could reach the fictional web
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="deepsift-demo-")))
        web = stack.enter_context(DemoWeb())
        say(f"A fictional web of {len(web.origins)} sites is up on 127.0.0.1. Some sell fakes.")
        _crawl(web, folder)
        score = _score(web, folder)  # before a verdict helps the judge
        _review(web, folder)
        _steps(folder)
        say(f"\n{score}")
        if linger:
            say("\nThe sites stay up, for the workbench and for any command above.")
            serve_on_any_port(folder)


def _crawl(web: DemoWeb, folder: Path) -> None:
    words = [part for word in web.keywords for part in ("-k", word)]
    limits = "--budget 110 --allow-net 127.0.0.1 --delay 0.05".split()
    _step(folder, "crawl", _TOPIC, *words, "--engine", f"searxng={web.engine_url}", *limits)


def _review(web: DemoWeb, folder: Path) -> None:
    _step(folder, "review", _TOPIC, "--limit", "3")
    with Workspace(folder) as workspace:
        queue = workspace.review(_TOPIC, limit=1)
    for page in queue:
        said = "relevant" if page.url in web.on_topic else "irrelevant"
        _step(folder, "verdict", _TOPIC, page.url, said)


def _steps(folder: Path) -> None:
    _step(folder, "sites", _TOPIC)
    _step(folder, "campaigns", _TOPIC)
    _head(9, folder, "pages", _TOPIC)
    if url := _best_hidden(folder):
        _step(folder, "why", _TOPIC, url)
    _head(5, folder, "records", _TOPIC)
    _head(16, folder, "forms", _TOPIC)
    _head(13, folder, "keywords", _TOPIC)
    for query in ("super clone", "復刻"):
        _step(folder, "search", query, "--limit", "2")
    reports = folder / "reported-messages.csv"
    reports.write_bytes(files("deepsift.demo").joinpath("reports.csv").read_bytes())
    _step(None, "language", str(reports))
    _step(None, "cluster", str(reports))


def _best_hidden(folder: Path) -> str | None:
    """A kept page that only a search form led to, or else the one with the longest path."""
    with Workspace(folder) as workspace:
        paths = [workspace.why(_TOPIC, page.url).path for page in list(workspace.pages(_TOPIC))]
    paths.sort(key=lambda path: (path[-1].via != "result", -len(path)))
    return paths[0][-1].url if paths else None


def _step(folder: Path | None, *words: str, pipe: str = "") -> None:
    """What is shown is what is run."""
    say(f"\n$ {command(*words, workspace=folder)}{pipe}")
    if status := app([*words, *(["-w", str(folder)] if folder else [])], standalone_mode=False):
        raise typer.Exit(status)


def _head(count: int, folder: Path, *words: str) -> None:
    with redirect_stdout(io.StringIO()) as output:
        _step(folder, *words, pipe=f" | head -n {count}")
    write(output.getvalue().splitlines()[:count])


def _score(web: DemoWeb, folder: Path) -> str:
    with Workspace(folder) as workspace:
        found = {page.url for page in workspace.pages(_TOPIC)}
    return (
        f"The crawl kept {len(found & web.on_topic)} of this web's {len(web.on_topic)} scam "
        f"pages, and {counted(len(found - web.on_topic), 'other page')}."
    )
