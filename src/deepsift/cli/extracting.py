"""Commands that take saved pages apart, and teach them to know forms."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from deepsift.cli.flags import Format, flag
from deepsift.cli.output import command, say, show, table
from deepsift.cli.texts import documents
from deepsift.errors import InputError

if TYPE_CHECKING:
    from deepsift.forms.extraction import ExtractedForm, ExtractedRecord, Extraction

_NOTHING = "The input holds no page."
_GLIMPSE = 60


class _Method(StrEnum):
    auto = "auto"
    dvf = "dvf"
    bayes = "bayes"


@dataclass(frozen=True, slots=True)
class _Row:
    id: str
    url: str
    title: str
    main_text: str
    records: "tuple[ExtractedRecord, ...]"
    next_page: str | None
    forms: "tuple[ExtractedForm, ...]"


def extract(
    sources: Annotated[
        list[Path],
        typer.Argument(
            metavar="INPUT",
            help="HTML, WARC or JSON Lines files, folders, or - for standard input.",
            allow_dash=True,
        ),
    ],
    method: Annotated[
        list[_Method] | None,
        typer.Option(
            help="dvf finds records by the sizes of neighbouring blocks; bayes recognises forms "
            "by naive Bayes. Repeatable.  [default: auto]"
        ),
    ] = None,
    form_model: Annotated[Path | None, flag("MODEL", "A file that `train-forms` made.")] = None,
    style: Format = "table",
) -> None:
    """Take the main text, records and forms out of saved pages."""
    from deepsift.forms.extraction import Extractor

    if sources.count(Path("-")) > 1:
        raise InputError("Standard input can be read only once. Give the other pages as files.")
    extractor = Extractor([each.value for each in method or ()], form_model)
    pages = (
        (document.id, extractor.extract(document))
        for source in sources
        for document in documents(source)
    )
    if style == "table":
        columns = ("id", "records", "forms", "title", "main_text")
        table((_summary(*page) for page in pages), columns, _NOTHING)
    else:
        show((_row(*page) for page in pages), _Row, style, (), _NOTHING)


def _row(id: str, page: "Extraction") -> _Row:
    return _Row(id, page.url, page.title, page.main_text, page.records, page.next_page, page.forms)


def _summary(id: str, page: "Extraction") -> tuple[object, ...]:
    more = "…" if len(page.main_text) > _GLIMPSE else ""
    glimpse = page.main_text[:_GLIMPSE] + more
    return id, len(page.records), len(page.forms), page.title, glimpse


def train_forms(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="INPUT",
            help="JSON Lines with `html` and `label`, or - for standard input.",
            allow_dash=True,
        ),
    ],
    out: Annotated[Path, flag("MODEL", "The file to write.")],
) -> None:
    """Correct the built-in form model with your labelled forms."""
    from deepsift.forms.recognition import Recognizer
    from deepsift.forms.training import adapt, read_examples

    examples = list(read_examples(source))
    if not examples:
        raise InputError("The input holds no form. Give a line with `html` and `label` for each.")
    base = Recognizer.shipped()
    model = adapt(base, examples)
    model.save(out)
    before, after = (
        sum(each.recognize(a.form).type == a.type for a in examples) for each in (base, model)
    )
    say(f"Agrees with {after:,} of your {len(examples):,} labels; the built-in model, {before:,}.")
    say(f"Saved {out}. To use it: {command('extract', 'INPUT', '--form-model', str(out))}")
