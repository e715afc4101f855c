"""A page's lines, each with the block that holds it, found without visiting any text node."""

from dataclasses import dataclass

from turbohtml import Element, Node

from deepsift.page.tree import _BREAK, BLOCKS

_HOLDERS = BLOCKS | {"a", "td", "noscript"}
_FURNITURE = ("nav", "footer")
_NOBODY = -1


@dataclass(frozen=True, slots=True)
class Layout:
    """Blocks are numbered so that each comes after its parent, and the root is 0."""

    blocks: list[Element]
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


def layout_of(root: Element) -> Layout:
    """Only the blocks that hold text are kept, and none that the markup itself calls furniture."""
    text = root.text
    elements, parents, owners, anchors = _walk(root, len(text))
    stretches = text.split(_BREAK)
    if len(stretches) != len(owners):
        stretches = _without_stray_breaks(root, len(owners))
    layout = Layout([root], [0], [], [], [])
    numbers, in_link = {0: 0}, [False]
    for place, owner in enumerate(owners[: len(stretches)]):
        if owner == _NOBODY or not (words := stretches[place].split()):
            continue
        unseen = []
        while owner not in numbers:
            unseen.append(owner)
            owner = parents[owner]
        number = numbers[owner]
        for each in reversed(unseen):
            in_link.append(in_link[number] or elements[each].tag == "a")
            layout.parents.append(number)
            number = numbers[each] = len(layout.blocks)
            layout.blocks.append(elements[each])
        line = " ".join(words)
        layout.lines.append(line)
        layout.owners.append(number)
        layout.linked.append(in_link[number] or min(1, anchors.get(place, 0) / len(line)))
    return layout


def _walk(root: Element, length: int) -> tuple[list[Element], list[int], list[int], dict[int, int]]:
    """The elements and their parents; and each stretch's owner and length of link text.

    A block has a break at each end, so its opening and its closing each start a stretch of text.
    """
    elements, parents, owners = [root], [0], [0]
    endings: list[tuple[int, ...]] = [()]  # the owner of the stretch that each closing starts
    current = 0
    anchors: dict[int, int] = {}
    numbers: dict[Node | None, int] = {root: 0}
    rest = root.iter_elements(_HOLDERS)
    for number, element in enumerate(rest, 1):
        parent = numbers.get(element.parent)
        if parent is None:
            parent = _holder(element.parent, numbers)
        while current != parent:
            owners += endings[current]
            current = parents[current]
        tag = element.tag
        current = numbers[element] = number
        elements.append(element)
        parents.append(parent)
        endings.append((parent,) if tag in BLOCKS else ())
        if endings[number]:
            owners.append(number)
        elif tag == "a":
            place = len(owners) - 1
            anchors[place] = anchors.get(place, 0) + len(element.text.partition(_BREAK)[0].strip())
        elif tag == "td":
            owners[-1] = number
        # Furniture that holds most of a page was only left unclosed.
        if tag in _FURNITURE and 2 * len(element.text) < length:
            for _ in zip(element.iter_elements(_HOLDERS), rest, strict=False):
                pass  # the walk skips what is inside
            owners[-1:] = [_NOBODY] * (1 + 2 * len(list(element.iter_elements(BLOCKS))))
    while current:
        owners += endings[current]
        current = parents[current]
    return elements, parents, owners, anchors


def _holder(inline: Node | None, numbers: dict[Node | None, int]) -> int:
    """The block around an inline element. The way up is remembered, so it is climbed once."""
    passed = []
    while inline is not None and inline not in numbers:
        passed.append(inline)
        inline = inline.parent
    for each in passed:
        numbers[each] = numbers[inline]
    return numbers[inline]


def _without_stray_breaks(root: Element, count: int) -> list[str]:
    """The page's own text holds the break character, which would put the owners out of step."""
    texts = (text if text == _BREAK else text.replace(_BREAK, " ") for text in root.strings)
    stretches = "".join(texts).split(_BREAK)
    return [*stretches[: count - 1], " ".join(stretches[count - 1 :])]
