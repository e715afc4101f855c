"""Sets of look-alike elements, one of which may be the page's records."""

import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from deepsift.page.outline import Outline, without_numbers

_SHORTLIST = 16
_SMALLEST = 12  # a record is larger than this
_WIDEST = 8  # siblings in a record
_NEVER = frozenset("option optgroup select label button code pre th svg text".split())


class Group(NamedTuple):
    heads: tuple[int, ...]  # each record's first element
    rows: Sequence[Sequence[int]]  # each record's elements, which are siblings
    width: int = 1  # how many elements a record usually has


def groups_in(outline: Outline) -> list[Group]:
    """The most promising groups, of single elements and of runs of siblings."""
    sets = dict.fromkeys(tuple(found) for found in _look_alikes(outline) if len(found) > 1)
    sets = dict.fromkeys(_outermost(members, outline) for members in sets)
    plural = [members for members in sets if len(members) > 1]
    best = heapq.nlargest(_SHORTLIST, plural, key=lambda members: _promise(members, outline))
    singles = [Group(heads, [(head,) for head in heads]) for heads in best]
    return singles + list(_runs(best, outline))


def _look_alikes(outline: Outline) -> Iterable[list[int]]:
    """Adjacency is not asked for, so separators, adverts and a grid's rows do not matter."""
    sets: defaultdict[Hashable, list[int]] = defaultdict(list)
    tags, classes, routes = outline.tag, outline.classes, outline.route
    for number, size in enumerate(outline.size):
        tag = tags[number]
        if size < _SMALLEST or tag in _NEVER or not number:
            continue
        parent, route, names = outline.parent[number], routes[number], classes[number]
        sets["siblings", parent, tag].append(number)
        for name in names:
            sets["class", route, name].append(number)
            sets["at any depth", tag, name].append(number)
        if not names:
            sets["cousins", route, classes[parent]].append(number)
        if (child := number + 1) < outline.end[number]:
            inner = child + 1 < outline.end[child] and tags[child + 1]
            sets["opening", route, names[:1], tags[child], classes[child], inner].append(number)
        if (name := outline.elements[number].attr("id") or "")[-1:].isdigit():
            sets["id", route, without_numbers(name)].append(number)
    return sets.values()


def _outermost(members: Sequence[int], outline: Outline) -> tuple[int, ...]:
    kept, end = [], 0
    for number in members:
        if number >= end:
            kept.append(number)
            end = outline.end[number]
    return tuple(kept)


def _promise(members: Sequence[int], outline: Outline) -> float:
    """A cheap first measure: much text, spread over many members."""
    sizes = [outline.size[number] - 0.6 * outline.linked[number] for number in members]
    return (sum(sizes) - max(sizes)) * (0.4 if outline.furniture[members[0]] else 1)


def _runs(sets: list[tuple[int, ...]], outline: Outline) -> Iterator[Group]:
    """Records of several siblings. A set gives the rhythm, and any sibling may be the first."""
    seen = set()
    for members in sets:
        gaps = [_siblings(a, b, outline) for a, b in pairwise(members[:8])]
        width = median_low(map(len, gaps))
        if not 1 < width <= _WIDEST or outline.parent[members[0]] != outline.parent[members[1]]:
            continue
        heads = members
        for _ in range(min(width, 4)):
            if len(heads) > 1 and heads not in seen:
                seen.add(heads)
                yield _run_from(heads, width, outline)
            heads = tuple(filter(None, (_previous(head, outline) for head in heads)))


def _run_from(heads: tuple[int, ...], width: int, outline: Outline) -> Group:
    rows = [_siblings(a, b, outline) for a, b in pairwise((*heads, len(outline.size)))]
    rows[-1] = rows[-1][:width]
    return Group(heads, rows, width)


def _siblings(number: int, stop: int, outline: Outline) -> list[int]:
    stop = min(stop, outline.end[outline.parent[number]])
    found: list[int] = []
    while number < stop and len(found) <= _WIDEST:
        found.append(number)
        number = outline.end[number]
    return found


def _previous(number: int, outline: Outline) -> int:
    """The sibling before an element, or 0."""
    parent, before = outline.parent[number], number - 1
    if before == parent:
        return 0
    while outline.parent[before] != parent:
        before = outline.parent[before]
    return before
