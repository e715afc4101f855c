"""The records of a list page: a shop's items, a thread's posts, a search's results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from turbohtml import Element

from deepsift.page.dvf import dvf_records
from deepsift.page.fields import align
from deepsift.page.parse import Link, links_in
from deepsift.page.record_groups import groups_in
from deepsift.page.record_signals import signals_of
from deepsift.page.record_tree import Tree
from deepsift.page.tree import Dom, line_of


@dataclass(frozen=True, slots=True)
class Record:
    text: str
    links: tuple[Link, ...]
    fields: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Listing:
    records: tuple[Record, ...]
    path: str


def find_records(
    dom: Dom, *, method: Literal["auto", "dvf"] = "auto", path: str | None = None
) -> Listing:
    rows = dvf_records(dom) if method == "dvf" else _search(dom)
    records = (
        _record(row, fields, dom) for row, fields in zip(rows, align(rows, dom), strict=True)
    )
    return Listing(tuple(records), rows[0][0].tag if rows else "")


def _search(dom: Dom) -> list[list[Element]]:
    body = dom.document.find("body")
    if body is None:
        return []
    tree = Tree(body)
    groups = groups_in(tree)
    scores = [
        s["unlinked share"] * s["alike"] * s["shared parts"] * s["count"] * s["with links"]
        for s in signals_of(groups, tree)
    ]
    if max(scores, default=0) < 0.4:
        return []
    return [[tree.elements[n] for n in row] for row in groups[scores.index(max(scores))].rows]


def _record(row: Sequence[Element], fields: Mapping[str, str], dom: Dom) -> Record:
    links = tuple(link for element in row for link in links_in(element, dom))
    return Record(" ".join(map(line_of, row)), links, fields)
