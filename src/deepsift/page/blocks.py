"""A page's lines, each with the block that holds it."""

from collections.abc import Iterator
from dataclasses import dataclass

from deepsift.page.skeleton import BREAK, Skeleton
from deepsift.page.tree import BLOCKS

_OWNERS = BLOCKS | {"td"}
_HOLDERS = _OWNERS | {"a", "noscript"}  # these two count as blocks only around other blocks


@dataclass(frozen=True, slots=True)
class Layout:
    """Blocks are numbered so that each comes after its parent, and the root is 0."""

    skeleton: Skeleton
    blocks: list[int]  # for each block, its element in the skeleton
    parents: list[int]
    lines: list[str]
    owners: list[int]  # for each line, its block
    linked: list[float]  # for each line, the share of it that is inside links

    def totals(self, values: list[float]) -> list[float]:
        """For each block, the sum of the values of all the lines inside it."""
        sums, parents = [0.0] * len(self.blocks), self.parents
        for owner, value in zip(self.owners, values, strict=True):
            sums[owner] += value
        for block in range(len(sums) - 1, 0, -1):
            sums[parents[block]] += sums[block]
        return sums


def layout_of(skeleton: Skeleton) -> Layout:
    tags, parents, footers = skeleton.tags, skeleton.parents, _footers(skeleton)
    layout = Layout(skeleton, [0], [0], [], [], [])
    numbers = {0: 0}
    for text, element, linked in _lines(skeleton):
        if element in footers:
            continue
        while element and tags[element] not in _OWNERS:
            element = parents[element]
        unseen = []
        while element not in numbers:
            if tags[element] in _HOLDERS:
                unseen.append(element)
            element = parents[element]
        number = numbers[element]
        for each in reversed(unseen):
            layout.parents.append(number)
            number = numbers[each] = len(layout.blocks)
            layout.blocks.append(each)
        line = " ".join(text.split())
        layout.lines.append(line)
        layout.owners.append(number)
        layout.linked.append(linked / len(line) if linked < len(line) else 1)
    return layout


def _footers(skeleton: Skeleton) -> set[int]:
    """The elements in footers. One that holds most of a page's text was only left unclosed."""
    tags, parents = skeleton.tags, skeleton.parents
    if "footer" not in tags:
        return set()
    outermost: dict[int, int] = {}
    for number in range(tags.index("footer"), len(tags)):
        if parents[number] in outermost or tags[number] == "footer":
            outermost[number] = outermost.get(parents[number], number)
    half = len(skeleton.elements[0].text) / 2
    minor = {n for n in set(outermost.values()) if len(skeleton.elements[n].text) < half}
    return {number for number, footer in outermost.items() if footer in minor}


def _lines(skeleton: Skeleton) -> Iterator[tuple[str, int, int]]:
    """Each line's text, the element of its last piece, and the length of its link text."""
    line, last, linked, in_link = "", 0, 0, skeleton.in_link
    for number, gap, text in skeleton.texts:
        if gap == BREAK and line:
            yield line, last, linked
            line, linked = text, 0
        else:
            line += gap + text
        last = number
        if in_link[number]:
            linked += len(text.strip())
    if line:
        yield line, last, linked
