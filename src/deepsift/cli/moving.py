"""The command that takes a workspace to PostgreSQL."""

from typing import Annotated

import typer

import deepsift
from deepsift.cli.flags import Folder
from deepsift.cli.terminal import say

Target = Annotated[
    str,
    typer.Option(
        "--database", metavar="URL", help="An empty database: postgresql://user@host/name"
    ),
]


def move(database: Target, folder: Folder = None) -> None:
    """Move the workspace from SQLite to PostgreSQL, whole."""
    with deepsift.Workspace(folder) as workspace:
        workspace.move(database)
    say("The workspace is on PostgreSQL. Keep its folder, which holds the archive and the index.")
    for old in workspace.path.glob("set-aside/*deepsift.db"):
        say(f"{old} is no longer used. Delete it once the new database has a backup.")
