"""Sets of look-alike elements, one of which may be the page's records."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from deepsift.page.records.outline import Outline, without_numbers

_SHORTLIST = 9
_REFINED = 4  # the best sets are also tried in part, and with their siblings
_LAYERS = 2
_SMALLEST = 4  # a record is larger than this
_LEAST_SHARE = 0.02  # of the page's text
_WIDEST = 8  # siblings in a record
_FIELD = 100  # one short text in one of these tags is only part of a record
_FIELDS = frozenset("a span b i em strong font small td div h2 h3 h4".split())
_NEVER = frozenset("label code pre th".split())


class RecordGroup(NamedTuple):
    heads: tuple[int, ...]  # each record's first element
    rows: Sequence[Sequence[int]]  # each record's elements, which are siblings
    width: int = 1  # how many elements a record usually has


def groups_in(outline: Outline) -> list[RecordGroup]:
    """The most promising groups, of single elements and of runs of siblings."""
    sets = dict.fromkeys(tuple(found) for found in _look_alikes(outline) if len(found) > 1)
    least = outline.size[0] * _LEAST_SHARE
    large = (members for members in sets if sum([outline.size[n] for n in members]) > least)
    sets = dict.fromkeys(_outermost(members, outline) for members in large)
    best = _shortlist([members for members in sets if len(members) > 1], outline)
    parts = [part for members in best[:_REFINED] for part in _parts(members, outline)]
    singles = dict.fromkeys(best + [part for part in parts if len(part) > 1])
    groups = [RecordGroup(heads, [(head,) for head in heads]) for heads in singles]
    return [*groups, *_runs(best[:_REFINED], outline)]


def _look_alikes(outline: Outline) -> Iterable[list[int]]:
    """Adjacency is not asked for, so separators, adverts and a grid's rows do not matter."""
    sets: defaultdict[Hashable, list[int]] = defaultdict(list)
    tags, classes, routes, pieces = outline.tag, outline.classes, outline.route, outline.pieces
    for number, size in enumerate(outline.size):
        tag = tags[number]
        is_field = pieces[number] == 1 and size < (_FIELD if tag in _FIELDS else 4 * _SMALLEST)
        if is_field or size < _SMALLEST or tag in _NEVER or not number:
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
            if (id := outline.elements[number].attr("id")) and id[-1].isdigit():
                sets["id", route, without_numbers(id)].append(number)
    return sets.values()


def _shortlist(sets: list[tuple[int, ...]], outline: Outline) -> list[tuple[int, ...]]:
    """The best sets, but only a few of the many that are layers of the same records."""
    best: list[tuple[int, ...]] = []
    layers: Counter[tuple[int, int]] = Counter()
    for members in sorted(sets, key=lambda members: -_promise(members, outline)):
        place = len(members), outline.common_ancestor(members[0], members[-1])
        layers[place] += 1
        if layers[place] <= _LAYERS:
            best.append(members)
        if len(best) == _SHORTLIST:
            break
    return best


def _parts(members: tuple[int, ...], outline: Outline) -> Iterator[tuple[int, ...]]:
    """A set without its odd members, and without those that lie apart from the rest."""
    a, b = (outline.shape[members[len(members) // 2 - step]] for step in (0, 1))
    usual = a & b
    yield tuple(
        n for n in members if (outline.shape[n] & usual).bit_count() > 0.6 * usual.bit_count()
    )
    region, branch = outline.common_ancestor(members[0], members[-1]), members[len(members) // 2]
    while outline.parent[branch] != region:
        branch = outline.parent[branch]
    near = tuple(n for n in members if branch <= n < outline.end[branch])
    if 2 * len(near) >= len(members):
        yield near


def _outermost(members: Sequence[int], outline: Outline) -> tuple[int, ...]:
    kept, end = [], 0
    for number in members:
        if number >= end:
            kept.append(number)
            end = outline.end[number]
    return tuple(kept)


def _promise(members: Sequence[int], outline: Outline) -> float:
    """A cheap first measure: much text, spread over many members of several parts."""
    size, linked = outline.size, outline.linked
    sizes = [size[number] - 0.6 * linked[number] for number in members]
    middle = len(members) // 2
    shared = (outline.shape[members[middle]] & outline.shape[members[middle - 1]]).bit_count()
    weight = 0.3 if outline.is_boilerplate(members[middle]) else 1
    return (sum(sizes) - max(sizes)) * weight * (1 + min(shared, 8))


def _runs(sets: list[tuple[int, ...]], outline: Outline) -> Iterator[RecordGroup]:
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
            before = (_previous(head, outline) for head in heads)
            heads = _outermost(sorted(filter(None, before)), outline)


def _run_from(heads: tuple[int, ...], width: int, outline: Outline) -> RecordGroup:
    rows = [_siblings(a, b, outline) for a, b in pairwise((*heads, len(outline.size)))]
    rows[-1] = rows[-1][:width]
    # Beyond the usual width, a sibling belongs only if it is of a usual kind, as no advert is.
    usual = {(outline.tag[n], outline.classes[n]) for row in rows for n in row[1:width]}
    for row in rows:
        row[width:] = [n for n in row[width:] if (outline.tag[n], outline.classes[n]) in usual]
    return RecordGroup(heads, rows, width)


def _siblings(number: int, stop: int, outline: Outline) -> list[int]:
    stop = min(stop, outline.end[outline.parent[number]])
    found: list[int] = []
    while number < stop and outline.end[number] <= stop and len(found) <= _WIDEST:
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
