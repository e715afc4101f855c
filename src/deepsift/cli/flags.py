"""How commands declare their arguments, and those that several share."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer


def argument(metavar: str, help: str) -> Any:
    return typer.Argument(metavar=metavar, help=help)


def flag(metavar: str | None, help: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=help)


def switch(name: str, help: str) -> Any:
    return typer.Option(name, help=help)


Style = Literal["table", "jsonl", "csv"]
Texts = list[str] | None
Paths = list[Path] | None

Topic = Annotated[str, argument("TOPIC", "The topic's name.")]
Url = Annotated[str, argument("URL", "A fetched page.")]
Folder = Annotated[
    Path | None,
    flag(
        "DIR",
        "The workspace.  [default: $DEEPSIFT_WORKSPACE, else ./deepsift-data]",
        "--workspace",
        "-w",
    ),
]
Format = Annotated[Style, typer.Option("--format", help="How to print the rows.")]
Ray = Annotated[str | None, flag("ADDRESS", "Fetch on a Ray cluster: HOST:PORT or auto.")]
Workers = Annotated[int | None, flag("N", "How many fetch on the cluster.  [one a node]")]
