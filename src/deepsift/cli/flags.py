"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Style = Literal["table", "jsonl", "csv"]

Topic = Annotated[str, typer.Argument(metavar="TOPIC", help="The topic's name.")]
Folder = Annotated[
    Path | None,
    typer.Option(
        "--workspace",
        "-w",
        metavar="DIR",
        help="The workspace.  [default: $DEEPSIFT_WORKSPACE, else ./deepsift-data]",
    ),
]
Format = Annotated[Style, typer.Option("--format", help="How to print the rows.")]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Fetch on a Ray cluster: HOST:PORT or auto.")
]
Workers = Annotated[
    int | None, typer.Option(metavar="N", help="How many fetch on the cluster.  [one a node]")
]
