"""The demo: the real commands, run against the fictional web."""

import sys
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from deepsift.cli.listings import print_matches
from deepsift.cli.output import show
from deepsift.cli.progress import run_crawl, stopping_on_signals
from deepsift.cli.terminal import command, say
from deepsift.demo.web import DemoWeb
from deepsift.workspace.workspace import Workspace

_TOPIC = "demo"


def tour(folder: Path | None, *, linger: bool) -> None:
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(TemporaryDirectory(prefix="deepsift-demo-")))
        web, workspace = stack.enter_context(DemoWeb()), stack.enter_context(Workspace(folder))
        say(f"A fictional web of {len(web.origins)} sites is up on 127.0.0.1. Some sell fakes.")
        _crawl(web, workspace)
        _look_around(workspace)
        found = {page.url for page in workspace.pages(_TOPIC)}
        say(
            f"The crawl kept {len(found & web.on_topic)} of this web's {len(web.on_topic)} scam "
            f"pages, and {len(found - web.on_topic)} others."
        )
        if linger and sys.stdout.isatty():
            _linger(folder)


def _crawl(web: DemoWeb, workspace: Workspace) -> None:
    engine = f"searxng={web.engine_url}"
    flags = [part for word in web.keywords for part in ("-k", word)]
    _step("crawl", _TOPIC, *flags, "--engine", engine, "--budget", "80")
    options = {"keywords": web.keywords, "engines": [engine], "budget": 80}
    run_crawl(workspace, _TOPIC, options | {"allow_net": ["127.0.0.1"], "delay": 0.05})


def _look_around(workspace: Workspace) -> None:
    _step("sites", _TOPIC)
    show(workspace.sites(_TOPIC), "table", ("site", "kept", "fetched", "harvest"))
    _step("pages", _TOPIC)
    show(islice(workspace.pages(_TOPIC), 8), "table", ("score", "url", "title"))
    _step("keywords", _TOPIC)
    columns = ("word", "state", "source", "parent", "weight", "w_ij")
    show(workspace.keywords(_TOPIC)[:12], "table", columns)
    for query in ("super clone", "復刻"):
        _step("search", query, "--limit", "2")
        print_matches(workspace.search(query, topic=_TOPIC, limit=2))


def _step(*words: str) -> None:
    sys.stdout.flush()
    say(f"\n$ {command(*words)}")


def _linger(folder: Path) -> None:
    say("\nThe sites stay up until Ctrl-C. In another terminal, try:")
    say(f"  {command('search', 'wholesale', workspace=folder)}")
    with stopping_on_signals() as stop:
        while not stop.wait(0.2):
            pass
