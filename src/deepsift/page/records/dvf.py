"""Data regions by visual features (DVF): the published SDRs and IdenDRs procedures, mended.

As printed, the test of similarity is inverted and a growing region's last node is not advanced.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from turbohtml import Element, Text

from deepsift.page.tree import BLOCKS, Dom

_LEAST_DEPTH = 3
_LEAST_WIDTH = 100  # the paper's WT, in pixels
_MOST_DISTANCE = 0.5  # its ST
_LONGEST_STRING = 256  # tags compared for one node, which keeps the time linear
_ROUNDING = 2  # pixels by which equal columns may differ
_BOX = re.compile(r"([0-9]{1,7}) ([0-9]{1,7})")
_WIDTH = re.compile(r"(?<![\w-])width\s*:\s*([0-9]{1,5})px", re.IGNORECASE)
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_FULL_WIDTH = BLOCKS | {"body", "tbody", "thead", "tfoot"}
# For estimates, in pixels.
_WINDOW, _LETTER, _LINE, _PICTURE = 1280, 8, 18, 60


@dataclass(slots=True)
class _Node:
    element: Element
    start: int  # its subtree is this slice of the nodes in document order
    end: int = 0
    depth: int = 1
    ink: float = 0  # the area that its text and pictures take
    width: float = 0
    area: float = 0
    children: list["_Node"] = field(default_factory=list)


def dvf_records(dom: Dom) -> list[list[Element]]:
    """The nodes of the data region with the largest area, each as one record."""
    if (body := dom.document.find("body")) is None:
        return []
    nodes = _nodes(body)
    _measure(nodes)
    regions = _search(nodes[0], [node.element.tag for node in nodes])
    largest = max(regions, key=lambda region: sum(node.area for node in region), default=[])
    return [[node.element] for node in largest if node.ink]


def _search(root: _Node, tags: list[str]) -> Iterator[list[_Node]]:
    """SDRs: the regions among a node's children, then inside the children that lie in none."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.depth >= _LEAST_DEPTH:
            regions = _identify(node.children, tags)
            yield from regions
            taken = {member.start for region in regions for member in region}
            pending.extend(child for child in node.children if child.start not in taken)


def _identify(siblings: list[_Node], tags: list[str]) -> list[list[_Node]]:
    """IdenDRs: runs of neighbours that are wide, equally wide and built alike."""
    regions: list[list[_Node]] = []
    for one, other in pairwise(siblings):
        if one.width < _LEAST_WIDTH or abs(one.width - other.width) > _ROUNDING:
            continue
        if not _are_alike(_tag_string(one, tags), _tag_string(other, tags)):
            continue
        if regions and regions[-1][-1] is one:
            regions[-1].append(other)
        else:
            regions.append([one, other])
    return regions


def _tag_string(node: _Node, tags: list[str]) -> list[str]:
    return tags[node.start : min(node.end, node.start + _LONGEST_STRING)]


def _are_alike(one: list[str], other: list[str]) -> bool:
    most = _MOST_DISTANCE * (len(one) + len(other)) / 2
    return one == other or (abs(len(one) - len(other)) <= most and _distance(one, other) <= most)


def _distance(one: list[str], other: list[str]) -> int:
    """Edit distance by Myers's bit vectors, which hold a column's steps up and down."""
    places: dict[str, int] = {}
    for place, tag in enumerate(one):
        places[tag] = places.get(tag, 0) | 1 << place
    full = (1 << len(one)) - 1
    up, down = full, 0
    for tag in other:
        match = places.get(tag, 0) | down
        same = (((match & up) + up) ^ up) | match
        rise, fall = (down | ~(same | up)) << 1 | 1, (up & same) << 1
        up, down = (fall | ~(same | rise)) & full, rise & same & full
    return len(other) + up.bit_count() - down.bit_count()


def _nodes(body: Element) -> list[_Node]:
    """The elements that are shown, in document order."""
    nodes: list[_Node] = []
    pending: list[tuple[Element, _Node | None]] = [(body, None)]
    while pending:
        element, parent = pending.pop()
        node = _Node(element, len(nodes), ink=_PICTURE**2 if element.tag == "img" else 0)
        nodes.append(node)
        if parent:
            parent.children.append(node)
        for child in reversed(element.children):
            if isinstance(child, Text):
                node.ink += len(" ".join(child.text.split())) * _LETTER * _LINE
            elif isinstance(child, Element) and _is_shown(child):
                pending.append((child, node))
    return nodes


def _is_shown(element: Element) -> bool:
    if element.tag in ("option", "optgroup", "input", "link", "meta"):
        return False
    return element.attr("hidden") is None and not _HIDDEN.search(element.attr("style") or "")


def _measure(nodes: list[_Node]) -> None:
    for node in reversed(nodes):
        node.end = node.children[-1].end if node.children else node.start + 1
        for child in node.children:
            node.depth, node.ink = max(node.depth, child.depth + 1), node.ink + child.ink
    _size(nodes[0], _WINDOW)
    for node in nodes:
        for child in node.children:
            _size(child, node.width or _WINDOW)


def _size(node: _Node, room: float) -> None:
    """The browser's box if the page was rendered, and otherwise a guess from the markup."""
    element = node.element
    if box := _BOX.fullmatch(element.attr("data-deepsift-box") or ""):
        node.width, node.area = int(box[1]), int(box[1]) * int(box[2])
        return
    node.area = node.ink
    if stated := _WIDTH.search(element.attr("style") or ""):
        node.width = int(stated[1])
    else:
        node.width = room if element.tag in _FULL_WIDTH else min(room, node.ink / _LINE)
