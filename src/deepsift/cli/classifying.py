"""Commands that label texts: by a bank that `train` makes, by language, or by their sender."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from deepsift.cli.flags import Format, flag, switch
from deepsift.cli.output import command, say, show, styled, write
from deepsift.cli.texts import NO_TEXT, Input, all_texts, batches, empty_labels, read_texts
from deepsift.errors import InputError
from deepsift.report.rows import counted, harmless

if TYPE_CHECKING:
    from deepsift.compress.bank import Passage
    from deepsift.compress.prediction import Prediction

Method = Literal["auto", "context", "deflate", "huffman"]
_FEW, _CONTEXT = 20, 80


@dataclass(frozen=True, slots=True)
class Classified:
    id: str
    label: str
    probability: float
    bits: float


@dataclass(frozen=True, slots=True)
class Explained(Classified):
    passages: list["Passage"]


@dataclass(frozen=True, slots=True)
class _Verified:
    id: str
    score: float
    result: str
    reason: str


def train(
    source: Input,
    out: Annotated[Path, flag("BANK", "The file to write.")],
    method: Annotated[
        Method | None, typer.Option(help="The coder.  [default: auto, or with --add the bank's]")
    ] = None,
    add: Annotated[bool, switch("--add", "Keep the examples that BANK has.")] = False,
) -> None:
    """Make a bank from labelled texts, and cross-validate it."""
    from deepsift.compress.bank import Bank

    old = Bank.load(out) if add else None
    if old and method not in (None, old.method):
        raise InputError(f"{out} uses the method {old.method}. Leave out --method to add to it.")
    _check_target(out)
    if empty := empty_labels(source):
        raise InputError(f"The class {empty[0]!r} has no text. Add examples, or remove its folder.")
    examples = list(_examples(source))
    _warn_of_twins(label for _, label in examples)
    say(f"Read {counted(len(examples), 'example')}. Training and cross-validating...")
    bank = old.add(examples) if old else Bank.train(examples, method=method or "auto")
    done = "Added to" if old else "Replaced" if out.exists() else "Saved"
    bank.save(out)
    write(_matrix(bank.confusion))
    _summarise(bank.confusion)
    say(f"{done} the bank {out}. To use it: {command('classify', 'INPUT', '--bank', str(out))}")


def _check_target(out: Path) -> None:
    """Before the work, so that neither it nor another file is lost."""
    from deepsift.compress.bankfile import is_bank

    if not out.parent.is_dir():
        raise InputError(f"The folder {out.parent} does not exist. Make it, or change --out.")
    if out.exists() and not is_bank(out):
        raise InputError(f"{out} exists and is not a bank. Remove it, or change --out.")


def _examples(source: Path) -> Iterator[tuple[str, str]]:
    for text in all_texts(source):
        if not text.label:
            raise InputError(
                f"The text {text.id} has no label. Give each row a `label`, or put the files "
                "in one sub-folder for each label."
            )
        yield text.text, text.label


def _warn_of_twins(labels: Iterable[str]) -> None:
    first: dict[str, str] = {}
    for label in dict.fromkeys(labels):
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        if (twin := first.setdefault(key, label)) != label:
            say(f"{twin!r} and {label!r} are two classes. If they are one, spell them alike.")


def _matrix(confusion: dict[str, dict[str, int]]) -> Iterator[str]:
    from rich.cells import cell_len

    rows = [["true \\ found", *map(harmless, confusion)]]
    rows += [[harmless(label), *map(str, row.values())] for label, row in confusion.items()]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(a)) for a, width in zip(row, widths, strict=True)]
        yield "  ".join([row[0] + gaps[0], *map(str.__add__, gaps[1:], row[1:])])


def _summarise(confusion: dict[str, dict[str, int]]) -> None:
    sizes = {label: sum(row.values()) for label, row in confusion.items()}
    if total := sum(sizes.values()):
        right = sum(row[label] for label, row in confusion.items())
        say(f"Cross-validated on {total:,} different examples: {right / total:.1%} right.")
    if few := [label for label, size in sizes.items() if size < _FEW]:
        say(f"Tested on fewer than {_FEW} examples: {', '.join(few)}. Give more with --add.")


def classify(
    source: Input,
    bank: Annotated[Path, flag("BANK", "A file that `train` made.", "--bank")],
    explain: Annotated[bool, switch("--explain", "Show the passages that decided.")] = False,
    style: Format = "table",
) -> None:
    """Give each text the label of the class that codes it best."""
    from deepsift.compress.bank import Bank

    loaded = Bank.load(bank)
    results = _classified(source, loaded.classify)
    empty = "The input has no texts."
    if not explain:
        show((row for _, row in results), Classified, style, (), empty)
        return
    explained = (
        (text, Explained(a.id, a.label, a.probability, a.bits, loaded.explain(text)))
        for text, a in results
    )
    if style == "table":
        write(_paragraphs(explained))
    else:
        show((row for _, row in explained), Explained, style, (), empty)


def _classified(
    source: Path, label: Callable[[list[str]], Sequence["Prediction"]]
) -> Iterator[tuple[str, Classified]]:
    for batch in batches(read_texts(source)):
        for each, found in zip(batch, label([a.text for a in batch]), strict=True):
            numbers = round(found.probability, 4), round(found.bits, 3)
            yield each.text, Classified(each.id, found.label, *numbers)


def _paragraphs(results: Iterable[tuple[str, Explained]]) -> Iterator[str]:
    for text, row in results:
        yield harmless(f"{row.id}  {row.label}  probability {row.probability}  bits {row.bits}")
        yield f"  {_highlighted(harmless(text), row.passages)}\n"


def _highlighted(text: str, passages: Iterable["Passage"]) -> str:
    """Brackets show in a file or a pipe too. Long stretches between them are cut."""
    from rich.text import Text

    line, end = Text(), 0
    for passage in sorted(passages, key=lambda passage: passage.start):
        line.append(_shortened(text[end : passage.start]))
        line.append(f"⟦{text[passage.start : passage.end]}⟧", "bold yellow")
        end = passage.end
    line.append(_shortened(text[end:]))
    return styled(line)


def _shortened(text: str) -> str:
    return text if len(text) <= 2 * _CONTEXT else f"{text[:_CONTEXT]} … {text[-_CONTEXT:]}"


def language(source: Input, style: Format = "table") -> None:
    """Tell the language of each text."""
    from deepsift.compress.language import identify_languages

    rows = (row for _, row in _classified(source, identify_languages))
    show(rows, Classified, style, empty=NO_TEXT)


def verify(
    source: Input,
    known: Annotated[Path, flag("PATH", "Texts that the supposed sender did write.")],
    background: Annotated[
        Path | None, flag("PATH", "Texts by other writers. It halves the errors.")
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
