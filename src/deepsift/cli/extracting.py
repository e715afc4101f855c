"""The command that takes saved pages apart."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from deepsift.cli.flags import Format
from deepsift.cli.output import show
from deepsift.cli.texts import documents
from deepsift.errors import InputError

if TYPE_CHECKING:
    from deepsift.page.extraction import Extraction

_NOTHING = "The input holds no page."
_GLIMPSE = 60


@dataclass(frozen=True, slots=True)
class _Row:
    id: str
    url: str
    title: str
    main_text: str
    records: list[dict[str, object]]
    next_page: str | None


@dataclass(frozen=True, slots=True)
class _Summary:
    id: str
    records: int
    title: str
    main_text: str


def extract(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT...",
            help="HTML, WARC or JSON Lines files, folders, or - for standard input.",
            allow_dash=True,
        ),
    ],
    method: Annotated[
        Literal["auto", "dvf"],
        typer.Option(help="How to find records. dvf goes by the sizes of neighbouring blocks."),
    ] = "auto",
    style: Format = "table",
) -> None:
    """Take the main text and the records out of saved pages."""
    from deepsift.page.extraction import extract_document

    if sources.count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Give the other pages as files.")
    pages = (
        (document.id, extract_document(document, method))
        for source in sources
        for document in documents(source)
    )
    if style == "table":
        columns = ("id", "records", "title", "main_text")
        show((_summary(*page) for page in pages), _Summary, style, columns, _NOTHING)
    else:
        show((_row(*page) for page in pages), _Row, style, (), _NOTHING)


def _row(id: str, page: "Extraction") -> _Row:
    records: list[dict[str, object]] = [
        {"text": each.text, "links": [a.url for a in each.links], "fields": dict(each.fields)}
        for each in page.records
    ]
    return _Row(id, page.url, page.title, page.main_text, records, page.next_page)


def _summary(id: str, page: "Extraction") -> _Summary:
    more = "…" if len(page.main_text) > _GLIMPSE else ""
    return _Summary(id, len(page.records), page.title, page.main_text[:_GLIMPSE] + more)
