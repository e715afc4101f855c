"""Commands that crawl."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

import deepsift
from deepsift.cli.flags import Folder, Format, Ray, Topic, Workers
from deepsift.cli.output import show
from deepsift.cli.terminal import command, say
from deepsift.results import EngineCheck

Texts = list[str] | None
Paths = list[Path] | None


def _option(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def crawl(
    topic: Topic,
    keyword: Annotated[Texts, _option("WORD", "What to look for.", "--keyword", "-k")] = None,
    keywords: Annotated[Paths, _option("FILE", "Keywords, one a line.")] = None,
    seed: Annotated[Texts, _option("URL", "A page to start from.")] = None,
    seeds: Annotated[Paths, _option("FILE", "Seeds, each with an optional site weight.")] = None,
    examples: Annotated[Paths, _option("PATH", "Texts or pages that are on topic.")] = None,
    planner: Annotated[Paths, _option("FILE", "A Google Keyword Planner export.")] = None,
    engine: Annotated[
        Texts, _option("KIND[=URL]", "searxng=URL, brave, opensearch=URL or mediawiki=URL.")
    ] = None,
    source: Annotated[Texts, _option("KIND[=WHERE]", "Another source of sites.")] = None,
    budget: Annotated[int | None, _option("N", "Requests to sites in a run.  [500]")] = None,
    engine_budget: Annotated[int | None, _option("N", "Requests to engines.  [100]")] = None,
    scope: Annotated[
        Literal["any", "seeds"] | None, _option(None, "Which hosts to visit.  [any]")
    ] = None,
    exclude: Annotated[Texts, _option("DOMAIN", "Never visit it or its subdomains.")] = None,
    allow_net: Annotated[Texts, _option("CIDR", "Permit a private address range.")] = None,
    delay: Annotated[
        float | None, _option("S", "Least gap between requests to a host.  [1]")
    ] = None,
    timeout: Annotated[float | None, _option("S", "Limit on one whole request.  [20]")] = None,
    proxy: Annotated[str | None, _option("URL", "An HTTP proxy for all requests.")] = None,
    keep: Annotated[
        Literal["relevant", "all"] | None, _option(None, "Which pages to keep.  [relevant]")
    ] = None,
    strategy: Annotated[
        Literal["best", "bfs", "dfs", "paper"] | None, _option(None, "The order.  [best]")
    ] = None,
    forms: Annotated[
        bool | None, _option(None, "Go through sites' search forms.  [on]", "--forms/--no-forms")
    ] = None,
    semantic: Annotated[
        bool | None, _option(None, "Rank links by meaning too.  [off]", "--semantic/--no-semantic")
    ] = None,
    form_model: Annotated[str | None, _option("MODEL", "One that `train-forms` made.")] = None,
    render: Annotated[
        Literal["never", "auto", "always"] | None,
        _option(None, "Which pages a browser draws; auto: empty script shells.  [auto]"),
    ] = None,
    bank: Annotated[
        str | None, _option("BANK", "Let a trained bank judge the pages.", "--bank")
    ] = None,
    bank_label: Annotated[Texts, _option("LABEL", "The bank's class that is on topic.")] = None,
    save_only: Annotated[
        bool, _option(None, "Save the settings; fetch nothing.", "--save-only")
    ] = False,
    database: Annotated[
        str | None, _option("URL", "A PostgreSQL database for a new workspace.")
    ] = None,
    ray: Ray = None,
    workers: Workers = None,
    folder: Folder = None,
) -> None:
    """Create a topic or go on with it. Its settings are remembered.

    Options that take words, URLs or files may be repeated. Ctrl-C stops, and the same command
    goes on from there.
    """
    from deepsift.cli.progress import run_crawl
    from deepsift.inputs.lists import read_keywords, read_seeds

    weights = {each.url: each.weight for path in seeds or () for each in read_seeds(path)}
    options: dict[str, Any] = {
        "keywords": [
            *(keyword or ()),
            *(word for a in keywords or () for word in read_keywords(a)),
        ],
        "seeds": dict.fromkeys(seed or ()) | weights,
        "examples": examples,
        "planner": planner,
        "engines": engine,
        "sources": source,
        "budget": budget,
        "engine_budget": engine_budget,
        "scope": scope,
        "exclude": exclude,
        "allow_net": allow_net,
        "delay": delay,
        "timeout": timeout,
        "proxy": proxy,
        "keep": keep,
        "strategy": strategy,
        "render": render,
        "forms": forms,
        "semantic": semantic,
        "form_model": form_model,
        "bank": bank,
        "bank_labels": bank_label,
    }
    with deepsift.Workspace(folder, database=database) as workspace:
        given = {name: value for name, value in options.items() if value is not None}
        if save_only:
            workspace.configure(topic, **given)
            say(f"Saved. To start: {command('crawl', topic, workspace=folder)}")
        else:
            run_crawl(workspace, topic, given | {"ray": ray, "workers": workers})
            _say_what_next(workspace, topic, folder)


def stop(topic: Topic, folder: Folder = None) -> None:
    """Ask a running crawl to stop. `crawl` goes on from there."""
    with deepsift.Workspace(folder) as workspace:
        was_running = workspace.status(topic).state == "running"
        workspace.stop(topic)
    say("The crawl will stop in a moment." if was_running else "This topic is not being crawled.")


def engines(
    topic: Topic,
    engine: Annotated[Texts, _option("KIND[=URL]", "Try this one instead.")] = None,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """Try the topic's search engines with its first keyword."""
    options: dict[str, Any] = {"engines": engine} if engine else {}
    with deepsift.Workspace(folder) as workspace:
        checks = workspace.check_engines(topic, **options)
    columns = ("engine", "works", "results", "problem")
    show(checks, EngineCheck, style, columns, "This topic has no engine.")
    if not all(check.works for check in checks):
        raise typer.Exit(1)


def demo(
    no_serve: Annotated[bool, _option(None, "Exit when the tour ends.", "--no-serve")] = False,
    folder: Annotated[
        Path | None, _option("DIR", "Keep the workspace here.", "--workspace", "-w")
    ] = None,
) -> None:
    """Run the whole job on a built-in fictional web."""
    from deepsift.cli.tour import tour

    tour(folder, linger=not no_serve)


def _say_what_next(workspace: "deepsift.Workspace", topic: str, folder: Path | None) -> None:
    word = next((each.word for each in workspace.keywords(topic)), "WORD")
    say("\nNext:")
    say(f"  {command('pages', topic, workspace=folder)}")
    say(f"  {command('search', word, '--topic', topic, workspace=folder)}")
    say(f"  {command('keywords', topic, workspace=folder)}")
    say(f"  {command('status', topic, workspace=folder)}")
