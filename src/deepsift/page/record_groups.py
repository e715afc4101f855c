"""Sets of look-alike elements, one of which may be the page's records."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from deepsift.page.record_tree import Tree, without_numbers

_SHORTLIST = 16
_SMALLEST = 12  # a record is larger than this
_WIDEST = 8  # siblings in a record
_NEVER = frozenset("option optgroup select label button code pre th svg text".split())


class Group(NamedTuple):
    heads: tuple[int, ...]  # each record's first element
    rows: Sequence[Sequence[int]]  # each record's elements, which are siblings
    width: int = 1  # how many elements a record usually has


def groups_in(tree: Tree) -> list[Group]:
    """The most promising groups, of single elements and of runs of siblings."""
    sets = dict.fromkeys(tuple(found) for found in _look_alikes(tree) if len(found) > 1)
    sets = dict.fromkeys(_outermost(members, tree) for members in sets)
    plural = [members for members in sets if len(members) > 1]
    best = heapq.nlargest(_SHORTLIST, plural, key=lambda members: _promise(members, tree))
    singles = [Group(heads, [(head,) for head in heads]) for heads in best]
    return singles + list(_runs(best, tree))


def _look_alikes(tree: Tree) -> Iterable[list[int]]:
    """Adjacency is not asked for, so separators, adverts and a grid's rows do not matter."""
    sets: defaultdict[Hashable, list[int]] = defaultdict(list)
    tags, classes, routes = tree.tag, tree.classes, tree.route
    for number, size in enumerate(tree.size):
        tag = tags[number]
        if size < _SMALLEST or tag in _NEVER or not number:
            continue
        parent, route, names = tree.parent[number], routes[number], classes[number]
        sets["siblings", parent, tag].append(number)
        for name in names:
            sets["class", route, name].append(number)
            sets["at any depth", tag, name].append(number)
        if not names:
            sets["cousins", route, classes[parent]].append(number)
        if (child := number + 1) < tree.end[number]:
            inner = child + 1 < tree.end[child] and tags[child + 1]
            sets["opening", route, names[:1], tags[child], classes[child], inner].append(number)
        if (name := tree.elements[number].attr("id") or "")[-1:].isdigit():
            sets["id", route, without_numbers(name)].append(number)
    return sets.values()


def _outermost(members: Sequence[int], tree: Tree) -> tuple[int, ...]:
    kept, end = [], 0
    for number in members:
        if number >= end:
            kept.append(number)
            end = tree.end[number]
    return tuple(kept)


def _promise(members: Sequence[int], tree: Tree) -> float:
    """A cheap first measure: much text, spread over many members."""
    sizes = [tree.size[number] - 0.6 * tree.linked[number] for number in members]
    return (sum(sizes) - max(sizes)) * (0.4 if tree.furniture[members[0]] else 1)


def _runs(sets: list[tuple[int, ...]], tree: Tree) -> Iterator[Group]:
    """Records of several siblings. A set gives the rhythm, and any sibling may be the first."""
    seen = set()
    for members in sets:
        gaps = [_siblings(a, b, tree) for a, b in pairwise(members[:8])]
        width = median_low(map(len, gaps))
        if not 1 < width <= _WIDEST or tree.parent[members[0]] != tree.parent[members[1]]:
            continue
        heads = members
        for _ in range(min(width, 4)):
            if len(heads) > 1 and heads not in seen:
                seen.add(heads)
                yield _run_from(heads, width, tree)
            before = (_previous(head, tree) for head in heads)
            heads = _outermost(sorted(filter(None, before)), tree)


def _run_from(heads: tuple[int, ...], width: int, tree: Tree) -> Group:
    rows = [_siblings(a, b, tree) for a, b in pairwise((*heads, len(tree.size)))]
    rows[-1] = rows[-1][:width]
    return Group(heads, rows, width)


def _siblings(number: int, stop: int, tree: Tree) -> list[int]:
    stop = min(stop, tree.end[tree.parent[number]])
    found: list[int] = []
    while number < stop and tree.end[number] <= stop and len(found) <= _WIDEST:
        found.append(number)
        number = tree.end[number]
    return found


def _previous(number: int, tree: Tree) -> int:
    """The sibling before an element, or 0."""
    parent, before = tree.parent[number], number - 1
    if before == parent:
        return 0
    while tree.parent[before] != parent:
        before = tree.parent[before]
    return before
