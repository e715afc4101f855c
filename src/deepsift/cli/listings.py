"""Commands that read a workspace."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

import deepsift
from deepsift.cli.flags import Folder, Format, Topic
from deepsift.cli.output import show, styled, write
from deepsift.cli.terminal import command, harmless, say
from deepsift.results import (
    FormQuery,
    FoundForm,
    HarvestPoint,
    KeptPage,
    KeptRecord,
    Keyword,
    Match,
    Problem,
    Site,
    Status,
)

_STATUS = ("topic", "state", "fetched", "kept", "harvest", "queued", "failed", "skipped")


def status(
    topic: Annotated[
        str | None, typer.Argument(metavar="TOPIC", help="The topic to look into.")
    ] = None,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """List the topics, or why one topic's URLs failed."""
    from deepsift.cli.progress import describe

    with deepsift.Workspace(folder) as workspace:
        if topic is None:
            rows = map(workspace.status, workspace.topics())
            show(rows, Status, style, _STATUS)
            return
        if style == "table":
            write([*map(harmless, describe(workspace.status(topic))), ""])
        problems = workspace.problems(topic)
        show(problems, Problem, style, ("state", "url", "reason"), "No URL failed or was skipped.")


def harvest(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List how the kept pages grew with the fetched ones."""
    with deepsift.Workspace(folder) as workspace:
        show(workspace.harvest(topic), HarvestPoint, style)


def _day(help: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def search(
    query: Annotated[
        str, typer.Argument(metavar="QUERY", help='Words, "phrases", AND, OR, NOT, site:DOMAIN.')
    ],
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="Only this topic.")] = None,
    no_expand: Annotated[
        bool, typer.Option("--no-expand", help="Add no words from the keyword library.")
    ] = False,
    without: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Do not add this word.")
    ] = None,
    site: Annotated[str | None, typer.Option(metavar="DOMAIN", help="Only this site.")] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en or zh.")] = None,
    since: Annotated[datetime | None, _day("Fetched on this day (UTC) or later.")] = None,
    until: Annotated[datetime | None, _day("Fetched on this day or earlier.")] = None,
    verdict: Annotated[
        Literal["relevant", "irrelevant", "none"] | None, typer.Option(help="Only pages with it.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The most results to show.")] = 20,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """Search the kept pages."""
    with deepsift.Workspace(folder) as workspace:
        results = workspace.search(
            query,
            topic=topic,
            expand=not no_expand,
            without=without or (),
            site=site,
            language=language,
            since=since and since.date(),
            until=until and until.date(),
            verdict=verdict,
            limit=limit,
        )
    if results.added:
        say(f"Also searched for: {', '.join(results.added)} (--no-expand turns this off)")
    if style == "table" and results.matches:
        write(_paragraphs(results.matches))
    else:
        show(results.matches, Match, style, (), "No kept page matches.")


def _paragraphs(matches: Iterable[Match]) -> Iterator[str]:
    from rich.text import Text

    for match in matches:
        excerpt = Text(harmless(match.snippet))
        for start, end in match.highlights:
            excerpt.stylize("bold yellow", start, end)
        heading = Text.assemble((harmless(match.title), "bold"), (f"  {match.score:.2f}", "dim"))
        yield styled(heading, Text(match.url, "cyan"), excerpt) + "\n"


def pages(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the pages on topic, the surest first."""
    hint = f"No page is kept. To see why: {command('status', topic, workspace=folder)}"
    with deepsift.Workspace(folder) as workspace:
        show(workspace.pages(topic), KeptPage, style, ("score", "url", "title"), hint)


def records(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the listings and posts on topic, each judged on its own."""
    with deepsift.Workspace(folder) as workspace:
        columns = ("score", "url", "text")
        show(workspace.records(topic), KeptRecord, style, columns, "No record is kept.")


def forms(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the forms found, their queries and their yield."""
    with deepsift.Workspace(folder) as workspace:
        found = workspace.forms(topic)
    columns = ("action", "method", "type", "probability", "sent", "results", "kept", "refusal")
    show(found, FoundForm, style, columns, "No form was found.")
    for form in (each for each in found if each.queries and style == "table"):
        write(["", f"Sent to {form.action}:"])
        show(form.queries, FormQuery, style, ("words", "choice", "page", "results", "kept"))


def sites(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the sites, those with the most kept pages first."""
    with deepsift.Workspace(folder) as workspace:
        columns = ("site", "kept", "fetched", "harvest", "weight", "verdict")
        show(workspace.sites(topic), Site, style, columns, "No page has been fetched.")


def keywords(
    topic: Topic,
    accept: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Let it count as your own keyword.")
    ] = None,
    reject: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Never search for it.")
    ] = None,
    propose: Annotated[
        list[str] | None, typer.Option(metavar="WORD", help="Leave it to the crawl again.")
    ] = None,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """List the keyword library, and accept or reject words."""
    with deepsift.Workspace(folder) as workspace:
        if accept:
            workspace.set_keywords(topic, accept, "accepted")
        if reject:
            workspace.set_keywords(topic, reject, "rejected")
        if propose:
            workspace.set_keywords(topic, propose, "proposed")
        columns = ("word", "state", "source", "parent", "weight", "w_ij")
        show(workspace.keywords(topic), Keyword, style, columns, "This topic has no keywords.")
