"""What commands print: rows on standard output, and words for the person on standard error."""

import os
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from deepsift.cli.flags import Style
from deepsift.errors import DeepsiftError
from deepsift.report.rows import as_json, as_text, csv_lines, harmless, harmless_lines, names_of

if TYPE_CHECKING:
    from rich.text import Text

_WIDEST_CELL = 70
_MEASURED_ROWS = 200


def show(
    rows: Iterable[Any], kind: type, style: Style, columns: Sequence[str] = (), empty: str = ""
) -> None:
    """Print dataclasses of one `kind`. A table has only `columns`, if any are named."""
    if style == "table":
        columns = columns or names_of(kind)
        table(([getattr(row, name) for name in columns] for row in rows), columns, empty)
    elif style == "csv":
        write(csv_lines(_started(rows, empty) or (), names_of(kind)))
    else:
        write(map(as_json, _started(rows, empty) or ()))


def table(rows: Iterable[Sequence[object]], columns: Sequence[str], empty: str = "") -> None:
    if started := _started(rows, empty):
        write(_aligned(started, columns))


def _started(rows: Iterable[Any], empty: str) -> Iterator[Any] | None:
    """The first row is fetched now, so that an unknown topic fails before a header is printed."""
    rest = iter(rows)
    if first := list(islice(rest, 1)):
        return chain(first, rest)
    if empty:
        say(empty)
    return None


def styled(*lines: "Text") -> str:
    """With colours only if standard output can show them."""
    from rich.console import Console

    console = Console(soft_wrap=True)
    with console.capture() as shown:
        console.print(*lines, sep="\n", end="")
    return shown.get()


def write(lines: Iterable[str]) -> None:
    """A reader that has seen enough, such as `head`, is no failure. A full disk is."""
    try:
        for line in lines:
            print(line)
        sys.stdout.flush()
    except OSError as error:
        # Otherwise Python would try the buffer again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise DeepsiftError(
                f"Cannot write the output: {error.strerror}. Send it somewhere else."
            ) from error


def _aligned(rows: Iterable[Sequence[object]], columns: Sequence[str]) -> Iterator[str]:
    """Streamed, with widths from the first rows. URLs and the last column are never cut."""
    from rich.cells import cell_len, set_cell_size

    def cells(row: Sequence[object]) -> list[str]:
        texts = [harmless(as_text(value)) for value in row]
        return [
            text
            if name in ("url", "where", columns[-1]) or cell_len(text) <= _WIDEST_CELL
            else set_cell_size(text, _WIDEST_CELL - 1) + "…"
            for name, text in zip(columns, texts, strict=True)
        ]

    lines = map(cells, rows)
    head = [[name.upper() for name in columns], *islice(lines, _MEASURED_ROWS)]
    widths = [min(max(map(cell_len, column)), _WIDEST_CELL) for column in zip(*head, strict=True)]
    for line in chain(head, lines):
        padded = (a + " " * (width - cell_len(a)) for a, width in zip(line, widths, strict=True))
        yield "  ".join(padded).rstrip()


def say(message: str = "") -> None:
    try:
        print(harmless_lines(message), file=sys.stderr, flush=True)
    except BrokenPipeError:  # as after `2>&1 | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def command(*words: str, workspace: object = None) -> str:
    """A command that can be pasted into a shell."""
    words = ("deepsift", *words, *(("-w", str(workspace)) if workspace else ()))
    return " ".join(word if word.isalnum() else shlex.quote(word) for word in words)
