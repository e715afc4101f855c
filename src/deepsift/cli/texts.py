"""INPUT as plain texts, streamed under a progress bar."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from deepsift.inputs.documents import Document

Input = Annotated[
    Path,
    typer.Argument(
        metavar="INPUT", help="A file, a folder, or - for standard input.", allow_dash=True
    ),
]
NO_TEXT = "The input holds no text."
_BATCH_TEXTS, _BATCH_CHARACTERS = 1000, 500_000


@dataclass(frozen=True, slots=True)
class Text:
    id: str
    text: str
    label: str | None


def read_texts(path: Path) -> Iterator[Text]:
    from deepsift.page.plain import plain_text

    return (Text(each.id, plain_text(each), each.label) for each in documents(path))


def all_texts(path: Path) -> list[Text]:
    """For a command that cannot stream them, and so has a limit."""
    from deepsift.inputs.documents import held
    from deepsift.page.plain import plain_text

    return [Text(each.id, plain_text(each), each.label) for each in held(documents(path), path)]


def documents(path: Path) -> Iterator["Document"]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    from deepsift.inputs.documents import read_documents, size_of

    if not sys.stderr.isatty():
        yield from read_documents(path)
        return
    columns = "Reading", BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    console = Console(stderr=True, soft_wrap=True)
    # Rows go above the bar only if they are bound for the terminal anyway.
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bar:
        task = bar.add_task("", total=size_of(path))
        yield from read_documents(path, lambda size: bar.advance(task, size))


def batches(texts: Iterable[Text]) -> Iterator[list[Text]]:
    batch: list[Text] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text.text)
        if len(batch) == _BATCH_TEXTS or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def empty_labels(path: Path) -> list[str]:
    """The sub-folders of a training folder that hold no text."""
    from deepsift.inputs.documents import read_documents

    folders = sorted(each for each in path.glob("[!.]*") if each.is_dir()) if path.is_dir() else []
    return [
        folder.name
        for folder in folders
        if not any(each.html or each.text.strip() for each in read_documents(folder))
    ]
