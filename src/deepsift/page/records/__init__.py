"""The records of a list page: a shop's items, a thread's posts, a search's results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from turbohtml import Element, Node, Text

from deepsift.page.parse import Link, links_in
from deepsift.page.records.choice import fitted_chooser, signals_of
from deepsift.page.records.dvf import dvf_records
from deepsift.page.records.fields import align
from deepsift.page.records.groups import groups_in
from deepsift.page.records.outline import Outline
from deepsift.page.records.paths import describe, follow
from deepsift.page.templates import fingerprint, likeness
from deepsift.page.tree import Dom

Paths = tuple[tuple[frozenset[int], str], ...]  # fingerprints, and where their pages have records
_TWIN = 0.9


@dataclass(frozen=True, slots=True)
class Record:
    text: str  # on one line
    links: tuple[Link, ...]
    fields: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Listing:
    records: tuple[Record, ...]
    path: str  # where the records were found, or "" if there are none


def find_records(
    dom: Dom, *, method: Literal["auto", "dvf"] = "auto", path: str | None = None
) -> Listing:
    """A page's records. The `path` of another page of its template spares the search."""
    if path and (rows := follow(path, dom.document)):
        return Listing(_records(rows, dom), path)
    rows = dvf_records(dom) if method == "dvf" else _search(dom)
    return Listing(_records(rows, dom), describe(rows, dom.document))


def records_by_twin(dom: Dom, paths: Paths) -> Listing:
    return find_records(dom, path=path_of_twin(dom, paths))


def path_of_twin(dom: Dom, paths: Paths) -> str | None:
    """No mere likeness will do, as lists and articles share a frame."""
    shapes = dom.read(fingerprint)
    return next((path for known, path in paths if likeness(shapes, known) >= _TWIN), None)


def _search(dom: Dom) -> list[list[Element]]:
    outline = Outline(dom.skeleton)
    groups = groups_in(outline)
    best = fitted_chooser().choose(signals_of(groups, outline))
    rows = [] if best is None else groups[best].rows
    return [[outline.elements[number] for number in row] for row in rows]


def _records(rows: Sequence[Sequence[Element]], dom: Dom) -> tuple[Record, ...]:
    return tuple(
        Record(text_of(row), _links(row, dom), fields)
        for row, fields in zip(rows, align(rows, dom), strict=True)
    )


def text_of(row: Sequence[Element]) -> str:
    return " ".join(" ".join(node.text for node in _with_loose_text(row)).split())


def _with_loose_text(row: Sequence[Element]) -> Iterator[Node]:
    """A record's elements, and the bare text between them."""
    for element in row[:-1]:
        yield element
        for sibling in element.next_siblings:
            if type(sibling) is Text:
                yield sibling
            elif sibling in row:
                break
    yield row[-1]


def _links(row: Sequence[Element], dom: Dom) -> tuple[Link, ...]:
    links: dict[str, Link] = {}
    for element in row:
        for link in links_in(element, dom):
            if link.url not in links or not links[link.url].anchor:
                links[link.url] = link
    return tuple(links.values())
