"""Commands that tell a text's language, and whether it reads like its supposed sender."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import typer

from deepsift.cli.flags import Format
from deepsift.cli.output import show
from deepsift.cli.terminal import say
from deepsift.cli.texts import NO_TEXT, Input, all_texts, batches, read_texts
from deepsift.errors import InputError


@dataclass(frozen=True, slots=True)
class _Identified:
    id: str
    label: str
    probability: float
    bits: float


@dataclass(frozen=True, slots=True)
class _Verified:
    id: str
    score: float
    result: str
    reason: str


def language(source: Input, style: Format = "table") -> None:
    """Tell the language of each text."""
    from deepsift.compress.language import identify_languages

    rows = (
        _Identified(text.id, found.label, round(found.probability, 4), round(found.bits, 3))
        for batch in batches(read_texts(source))
        for text, found in zip(batch, identify_languages([a.text for a in batch]), strict=True)
    )
    show(rows, _Identified, style, empty=NO_TEXT)


def verify(
    source: Input,
    known: Annotated[
        Path, typer.Option(metavar="PATH", help="Texts that the supposed sender did write.")
    ],
    background: Annotated[
        Path | None,
        typer.Option(metavar="PATH", help="Texts by other writers. It halves the errors."),
    ] = None,
    method: Annotated[
        Literal["auto", "paper"], typer.Option(help="paper is the plain DEFLATE ratio.")
    ] = "auto",
    style: Format = "table",
) -> None:
    """Tell whether each text reads like a sender's. A lead, never proof."""
    from deepsift.compress.verification import Verifier

    if [source, known, background].count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Give the other texts as files.")
    if background and method == "paper":
        say("--method paper does not use the background.")
    verifier = Verifier(
        [each.text for each in all_texts(known)],
        background=_writers(background) if background else None,
        method=method,
    )
    rows = (
        _Verified(text.id, found.score, found.result, found.reason)
        for batch in batches(read_texts(source))
        for text, found in zip(batch, verifier.verify([a.text for a in batch]), strict=True)
    )
    show(rows, _Verified, style, empty=NO_TEXT)


def _writers(path: Path) -> dict[str, list[str]]:
    """A text without a label is a writer of its own."""
    writers = defaultdict(list)
    for number, each in enumerate(all_texts(path)):
        writers[f"label {each.label}" if each.label else f"text {number}"].append(each.text)
    return writers
