"""Commands that read a workspace."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Annotated, Any, Literal

import typer

import deepsift
from deepsift import results
from deepsift.cli.flags import Folder, Format, Texts, Topic, argument, flag, switch
from deepsift.cli.output import command, say, show, styled, write
from deepsift.cli.standing import describe
from deepsift.report.rows import harmless

_STATUS = ("topic", "state", "fetched", "kept", "harvest", "queued", "failed", "skipped")


def status(
    topic: Annotated[str | None, argument("TOPIC", "The topic to look into.")] = None,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """List the topics, or why one topic's URLs failed."""
    from deepsift.workspace.overview import Overview

    with Overview(folder) as workspace:
        if topic is None:
            rows = map(workspace.status, workspace.topics())
            show(rows, results.Status, style, _STATUS)
            return
        if style == "table":
            write([*map(harmless, describe(workspace.status(topic))), ""])
        problems, columns = workspace.problems(topic), ("state", "url", "reason")
        show(problems, results.Problem, style, columns, "No URL failed or was skipped.")


def harvest(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List how the kept pages grew with the fetched ones."""
    with deepsift.Workspace(folder) as workspace:
        show(workspace.harvest(topic), results.HarvestPoint, style)


def _day(help: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def search(
    query: Annotated[str, argument("QUERY", 'Words, "phrases", AND, OR, NOT, site:DOMAIN.')],
    topic: Annotated[str | None, flag("NAME", "Only this topic.")] = None,
    no_expand: Annotated[
        bool, switch("--no-expand", "Add no words from the keyword library.")
    ] = False,
    without: Annotated[Texts, flag("WORD", "Do not add this word.")] = None,
    site: Annotated[str | None, flag("DOMAIN", "Only this site.")] = None,
    language: Annotated[str | None, flag("CODE", "Such as en or zh.")] = None,
    since: Annotated[datetime | None, _day("Fetched on this day (UTC) or later.")] = None,
    until: Annotated[datetime | None, _day("Fetched on this day or earlier.")] = None,
    verdict: Annotated[
        Literal["relevant", "irrelevant", "none"] | None, typer.Option(help="Only pages with it.")
    ] = None,
    limit: Annotated[int, flag("N", "The most results to show.")] = 20,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """Search the kept pages."""
    with deepsift.Workspace(folder) as workspace:
        found = workspace.search(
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
    if found.added:
        say(f"Also searched for: {', '.join(found.added)} (--no-expand turns this off)")
    if style == "table" and found.matches:
        write(_paragraphs(found.matches))
    else:
        show(found.matches, results.Match, style, (), "No kept page matches.")


def _paragraphs(matches: Iterable[results.Match]) -> Iterator[str]:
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
        columns = ("score", "url", "title", "injected")
        show(workspace.pages(topic), results.KeptPage, style, columns, hint)


def records(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the listings and posts on topic, each judged on its own."""
    with deepsift.Workspace(folder) as workspace:
        columns = ("score", "url", "text")
        show(workspace.records(topic), results.KeptRecord, style, columns, "No record is kept.")


def forms(topic: Topic, folder: Folder = None, style: Format = "table") -> None:
    """List the forms found, their queries and their yield."""
    with deepsift.Workspace(folder) as workspace:
        found = workspace.forms(topic)
    columns = ("action", "method", "type", "probability", "sent", "results", "kept", "refusal")
    show(found, results.FoundForm, style, columns, "No form was found.")
    for form in (each for each in found if each.queries and style == "table"):
        write(["", f"Sent to {form.action}:"])
        show(form.queries, results.FormQuery, style, ("words", "choice", "page", "results", "kept"))


def keywords(
    topic: Topic,
    accept: Annotated[Texts, flag("WORD", "Let it count as your own keyword.")] = None,
    reject: Annotated[Texts, flag("WORD", "Never search for it.")] = None,
    propose: Annotated[Texts, flag("WORD", "Leave it to the crawl again.")] = None,
    remove: Annotated[Texts, flag("WORD", "Forget it, as after a typing error.")] = None,
    folder: Folder = None,
    style: Format = "table",
) -> None:
    """List the keyword library, and accept, reject or remove words."""
    with deepsift.Workspace(folder) as workspace:
        if remove:
            workspace.remove_keywords(topic, remove)
        if accept:
            workspace.set_keywords(topic, accept, "accepted")
        if reject:
            workspace.set_keywords(topic, reject, "rejected")
        if propose:
            workspace.set_keywords(topic, propose, "proposed")
        found = workspace.keywords(topic)
    columns = ("word", "state", "source", "parent", "weight", "w_ij")
    show(found, results.Keyword, style, columns, "This topic has no keywords.")
