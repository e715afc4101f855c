"""The command that verifies and repairs a workspace."""

from typing import Annotated

import typer

import deepsift
from deepsift.cli.flags import Folder, Format
from deepsift.cli.output import show
from deepsift.cli.terminal import command, say
from deepsift.results import Fault

Repair = Annotated[
    bool, typer.Option("--repair", help="Rebuild the index, and mend what else can be mended.")
]


def check(repair: Repair = False, style: Format = "table", folder: Folder = None) -> None:
    """Verify the database, the archive and the index."""
    with deepsift.Workspace(folder) as workspace:
        faults = workspace.check(repair=repair)
    columns = ["part", "where", *(["repaired"] if repair else []), "problem"]
    show(faults, Fault, style, columns, empty="The workspace is sound.")
    if left := sum(not fault.repaired for fault in faults):
        mend = f" To mend what can be mended: {command('check', '--repair', workspace=folder)}"
        say(f"Faults that remain: {left:,}.{'' if repair else mend}")
        raise typer.Exit(1)
    if faults:
        say("All is repaired. The next crawl fetches again any page that has lost its copy.")
