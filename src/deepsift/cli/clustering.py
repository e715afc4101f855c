"""The command that groups texts and draws their tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from deepsift.cli.flags import Format, Paths, flag, switch
from deepsift.cli.output import say, show, table
from deepsift.cli.texts import NO_TEXT, Input, Text, all_texts
from deepsift.errors import DeepsiftError, InputError

if TYPE_CHECKING:
    from deepsift.compress.groups import Group
    from deepsift.compress.trees import Tree

_EXCERPT = 70


@dataclass(frozen=True, slots=True)
class Member:
    id: str
    group: int
    size: int
    representative: str


def cluster(
    source: Input,
    distance: Annotated[
        float | None,
        flag(
            "D",
            "How far a text may be from its group's representative, from 0 (the same wording) "
            "to below 1.  [default: 0.6]",
        ),
    ] = None,
    trees: Annotated[
        Paths, flag("FILE", "Write the texts' tree as .svg or .nwk. Repeatable.", "--tree")
    ] = None,
    by_label: Annotated[bool, switch("--by-label", "Join each label's texts into one.")] = False,
    transliterate: Annotated[
        bool, switch("--transliterate", "Compare the texts in Latin letters.")
    ] = False,
    style: Format = "table",
) -> None:
    """Group the texts that come from one template."""
    from anyascii import anyascii

    from deepsift.compress import groups
    from deepsift.compress.trees import build_tree

    distance = groups.DISTANCE if distance is None else distance
    groups.check_distance(distance)
    for path in trees or ():
        _check_ending(path)
    texts = _join_labels(all_texts(source)) if by_label else all_texts(source)
    compared = [anyascii(each.text) if transliterate else each.text for each in texts]
    if trees:
        _save(build_tree(compared, [each.id for each in texts]), trees)
    found = groups.cluster(compared, distance=distance)
    if style == "table":
        table(_summaries(found, texts), ("group", "size", "representative", "excerpt"), NO_TEXT)
    else:
        show(_members(found, texts), Member, style, empty=NO_TEXT)


def _check_ending(path: Path) -> None:
    if path.suffix.lower() not in (".svg", ".nwk"):
        raise InputError(f"Cannot tell the format of {path}. End a tree's name with .svg or .nwk.")


def _join_labels(texts: Iterable[Text]) -> list[Text]:
    parts = defaultdict(list)
    for each in texts:
        if not each.label:
            raise InputError(f"The text {each.id} has no label. Add one, or leave out --by-label.")
        parts[each.label].append(each.text)
    return [Text(label, "\n".join(parts[label]), label) for label in sorted(parts)]


def _save(tree: "Tree", paths: Iterable[Path]) -> None:
    for path in paths:
        try:
            path.write_text(tree.svg() if path.suffix.lower() == ".svg" else tree.newick(), "utf-8")
        except OSError as error:
            raise DeepsiftError(
                f"Cannot write {path}: {error.strerror}. Choose another place for the tree."
            ) from error
        say(f"Wrote {path}")


def _members(groups: Sequence["Group"], texts: Sequence[Text]) -> list[Member]:
    """In the order of the input."""
    rows = {
        place: Member(texts[place].id, number, len(group.members), texts[group.representative].id)
        for number, group in enumerate(groups, 1)
        for place in group.members
    }
    return [rows[place] for place in range(len(texts))]


def _summaries(groups: Sequence["Group"], texts: Sequence[Text]) -> Iterator[tuple[object, ...]]:
    from rich.cells import cell_len, set_cell_size

    for number, group in enumerate(groups, 1):
        typical = texts[group.representative]
        excerpt = " ".join(typical.text.split())[: 4 * _EXCERPT]
        if cell_len(excerpt) > _EXCERPT:
            excerpt = set_cell_size(excerpt, _EXCERPT - 1) + "…"
        yield number, len(group.members), typical.id, excerpt
