"""A crawl as the user watches it: live figures, Ctrl-C, and a closing summary."""

import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from threading import Event
from typing import Any

import typer
from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    SpinnerColumn,
    TextColumn,
    TimeElapsedColumn,
)

from deepsift.cli.output import say
from deepsift.cli.standing import describe, figures
from deepsift.errors import DeepsiftError
from deepsift.results import Status
from deepsift.workspace.workspace import Workspace

_LINE_EVERY = 5  # seconds, when not on a terminal


def run_crawl(workspace: Workspace, topic: str, options: Mapping[str, Any]) -> None:
    with stopping_on_signals() as stop, _watching() as update:
        status = workspace.crawl(topic, on_progress=update, stop=stop, **options)
    say("\n".join(describe(status)))
    if status.state == "interrupted":
        say("Stopped, with nothing lost. Run the same command to go on.")
        raise typer.Exit(130)
    _check_done(workspace, status)


def _check_done(workspace: Workspace, status: Status) -> None:
    """A crawl that could reach nothing has failed, which is not the same as finding nothing."""
    if status.error:
        raise DeepsiftError(f"Nothing was fetched, because {status.ending} (see above).")
    if not status.fetched and (problem := next(workspace.problems(status.topic), None)):
        raise DeepsiftError(f"No page could be fetched. {problem.url}: {problem.reason}")


@contextmanager
def _watching() -> Iterator[Callable[[Status], None]]:
    """Gives a function that shows each new status, and each engine's failure once."""
    told: set[str] = set()
    with _bar() if sys.stderr.isatty() else _lines() as display:

        def update(status: Status) -> None:
            for name in status.engine_failures.keys() - told:
                say(f"Warning: {name}: {status.engine_failures[name]}")
                told.add(name)
            display(status)

        yield update


@contextmanager
def _bar() -> Iterator[Callable[[Status], None]]:
    text = TextColumn("{task.description}", markup=False)
    columns = SpinnerColumn(), BarColumn(20), text, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("starting", total=None)
        yield lambda status: progress.update(
            task, description=figures(status), completed=status.spent, total=status.budget
        )


@contextmanager
def _lines() -> Iterator[Callable[[Status], None]]:
    last = time.monotonic() - _LINE_EVERY + 1

    def display(status: Status) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_EVERY:
            last = time.monotonic()
            say(f"[{status.spent}/{status.budget}] {figures(status)}")

    yield display


@contextmanager
def counting() -> Iterator[Callable[[int, int], None]]:
    """Gives a function that shows how many of a triage's addresses are done."""
    columns = SpinnerColumn(), BarColumn(20), MofNCompleteColumn(), TimeElapsedColumn()
    last = time.monotonic() - _LINE_EVERY + 1

    def print_line(done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last >= _LINE_EVERY:
            last = time.monotonic()
            say(f"[{done}/{total}] addresses done")

    if not sys.stderr.isatty():
        yield print_line
        return
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("", total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


@contextmanager
def stopping_on_signals() -> Iterator[Event]:
    """The first Ctrl-C sets the event. A second ends the process, which loses nothing saved."""
    stop = Event()

    def handle(number: int, frame: object) -> None:
        stop.set()
        signal.signal(number, signal.SIG_DFL)

    before = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
