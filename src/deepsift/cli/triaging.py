"""The command that sorts a list of sites."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import typer

import deepsift
from deepsift.cli.crawling import given_options
from deepsift.cli.flags import Folder, Format, Topic, argument, flag, switch
from deepsift.cli.output import command, say, show
from deepsift.cli.sites import site_table
from deepsift.errors import DeepsiftError
from deepsift.results import Site


def triage(
    topic: Topic,
    files: Annotated[
        list[Path] | None, argument("FILE", "Lists of sites, or - for standard input.")
    ] = None,
    again: Annotated[bool, switch("--again", "Also visit sites that were seen before.")] = False,
    style: Format = "table",
    database: Annotated[
        str | None, flag("URL", "A PostgreSQL database for a new workspace.")
    ] = None,
    folder: Folder = None,
    **flags: Any,
) -> None:
    """Visit a list of sites, and rank them by suspicion.

    Each gets a row, as do the new sites of the topic's sources. It needs no keyword and no budget.
    Ctrl-C stops, and the same command goes on from there.
    """
    from deepsift.cli.progress import counting, stopping_on_signals
    from deepsift.cli.standing import describe_sources

    options = given_options(flags)
    with deepsift.Workspace(folder, database=database) as workspace:
        with stopping_on_signals() as stop, counting() as display:
            rows = workspace.triage(
                topic, files or (), again=again, on_progress=display, stop=stop, **options
            )
        status = workspace.status(topic)
    if style == "table":
        site_table(rows, ("site", "state", "score"), "")
    else:
        show(rows, Site, style)
    states = Counter(row.state for row in rows).most_common()
    say(f"\nSites: {', '.join(f'{count} {state}' for state, count in states) or 'none new'}.")
    for line in describe_sources(status):
        say(line)
    if status.error and not rows:
        raise DeepsiftError("There is no site to visit, because the sources failed (see above).")
    if status.state == "interrupted":
        say(f"Stopped, with nothing lost. To go on, repeat it{' without --again' * again}.")
        raise typer.Exit(130)
    say(f"Next: {command('verdict', topic, 'SITE', 'relevant', '--site', workspace=folder)}")
