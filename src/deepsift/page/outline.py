"""A page's lines, each with the element that holds it, found in one pass."""

from dataclasses import dataclass, field

from turbohtml import Element, Node, Text

from deepsift.page.tree import _BREAK


@dataclass(slots=True)
class Line:
    text: str
    box: int  # the element in which it starts
    size: int = 0
    linked: int = 0  # how much of `size` is inside links


@dataclass(slots=True)
class Outline:
    """The elements that hold text are numbered, each after its parent. The root is 0."""

    boxes: list[Element]
    parents: list[int] = field(default_factory=lambda: [0])
    in_link: list[bool] = field(default_factory=lambda: [False])
    lines: list[Line] = field(default_factory=list)

    def totals(self, values: list[float]) -> list[float]:
        """For each element, the sum of a value a line over all the lines inside it."""
        sums = [0.0] * len(self.boxes)
        for line, value in zip(self.lines, values, strict=True):
            sums[line.box] += value
        parents = self.parents
        for box in range(len(sums) - 1, 0, -1):
            sums[parents[box]] += sums[box]
        return sums


def outline_of(root: Element) -> Outline:
    outline = Outline([root])
    numbers: dict[Node | None, int] = {root: 0}
    blocks = root.text.split(_BREAK)
    place, line = 0, None
    for node in root.descendants:
        if type(node) is not Text:
            continue
        data = node.data
        if data == _BREAK:
            place, line = place + 1, None
            continue
        for piece in data.split(_BREAK):
            if piece := piece.strip():
                box = _number(node.parent, numbers, outline)
                if line is None:
                    line = Line(" ".join(blocks[place].split()), box)
                    outline.lines.append(line)
                line.size += len(piece)
                line.linked += len(piece) * outline.in_link[box]
            if _BREAK not in data:
                break
            place, line = place + 1, None
        else:
            place -= 1
    return outline


def _number(element: Node | None, numbers: dict[Node | None, int], outline: Outline) -> int:
    unseen = []
    while (number := numbers.get(element)) is None and isinstance(element, Element):
        unseen.append(element)
        element = element.parent
    number = number or 0
    for each in reversed(unseen):
        outline.parents.append(number)
        outline.in_link.append(outline.in_link[number] or each.tag == "a")
        number = numbers[each] = len(outline.boxes)
        outline.boxes.append(each)
    return number
