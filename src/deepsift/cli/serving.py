"""The workbench's command."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import deepsift
from deepsift.cli.flags import Folder, Texts, flag
from deepsift.cli.output import say
from deepsift.errors import DeepsiftError

if TYPE_CHECKING:
    from socket import socket

_HOST, _PORT = "127.0.0.1", 8420


def serve(
    host: Annotated[
        str, flag("ADDRESS", "Where to listen. Beyond loopback, set DEEPSIFT_PASSWORD.")
    ] = _HOST,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")
    ] = _PORT,
    names: Annotated[
        Texts, flag("NAME", "A name to answer to, as of a proxy.", "--allow-host")
    ] = None,
    folder: Folder = None,
) -> None:
    """Serve the workbench and its JSON API."""
    from deepsift.web.server import listen

    listener = listen(host, port, _password())
    _run(folder, listener, [*(names or ()), *([] if ":" in host else [host])])


def serve_on_any_port(folder: Path) -> None:
    """The usual port, or a free one if that is taken."""
    from deepsift.web.server import listen

    try:
        listener = listen(_HOST, _PORT, _password())
    except DeepsiftError:
        listener = listen(_HOST, 0, _password())
    _run(folder, listener, ())


def _password() -> str | None:
    return os.environ.get("DEEPSIFT_PASSWORD") or None


def _run(folder: Path | None, listener: "socket", hosts: Iterable[str]) -> None:
    from deepsift.cli.progress import stopping_on_signals
    from deepsift.web.server import serving

    with (
        stopping_on_signals() as stop,
        deepsift.Workspace(folder) as workspace,
        serving(workspace, listener, password=_password(), hosts=hosts) as url,
    ):
        print(f"The workbench is at {url}", flush=True)
        say(f"Its workspace is {workspace.path}. Ctrl-C stops it.")
        while not stop.wait(0.2):
            pass
        say("Stopping. A crawl that was running can be resumed, with nothing lost.")
