"""A page's elements as columns of numbers, so that any subtree is measured at once."""

import re
from functools import lru_cache

from turbohtml import Element, Node, Text

_NUMBER = re.compile(r"\d+")
_FURNITURE_TAGS = frozenset("nav aside footer header select menu".split())
_FURNITURE = re.compile(
    r"nav|menu|footer|sidebar|related|similar|recommend|popular|widget|facet|filter|breadcrumb",
    re.IGNORECASE,
)
_SHAPE_BITS = 1024


@lru_cache(maxsize=4096)
def _read_classes(attribute: str) -> tuple[tuple[str, ...], bool]:
    """The class names without their serial numbers, and whether any suggests furniture."""
    names = tuple(dict.fromkeys(without_numbers(attribute).split()))
    return names[:6], _FURNITURE.search(attribute) is not None


def without_numbers(name: str) -> str:
    return _NUMBER.sub("0", name)


class Tree:
    """The elements that hold text, numbered in document order. Sizes count UTF-8 bytes
    without white space, which makes a Chinese sentence about as large as its translation."""

    def __init__(self, body: Element) -> None:
        self.elements = [body]
        self.numbers: dict[Node | None, int] = {body: 0}
        self.parent = [0]
        self.size = [0]
        self.start = [0]  # the size of the text before the element
        self.digits = [0]  # pieces of text that hold a number, as dates and prices do
        self.pieces = [0]
        self._read_text(body)
        self._look_down()
        self._sum_up()

    def _read_text(self, body: Element) -> None:
        numbers, total = self.numbers, 0
        for node in body.descendants:
            if type(node) is not Text or (text := node.data).isspace():
                continue
            parent = node.parent
            number = numbers.get(parent)
            if number is None:
                number = self._add(parent, total)
            size = len(text.strip().encode(errors="replace").translate(None, b" \t\n"))
            total += size
            self.size[number] += size
            self.pieces[number] += 1
            if size < 60 and _NUMBER.search(text):
                self.digits[number] += 1

    def _add(self, node: Node | None, start: int) -> int:
        """Number an element, after those of its ancestors that have no number yet."""
        chain = []
        while node not in self.numbers and isinstance(node, Element):
            chain.append(node)
            node = node.parent
        number = self.numbers[node]
        for element in reversed(chain):
            self.parent.append(number)
            number = self.numbers[element] = len(self.elements)
            self.elements.append(element)
            self.start.append(start)
            self.size.append(0)
            self.digits.append(0)
            self.pieces.append(0)
        return number

    def _look_down(self) -> None:
        """Note what each element is, and what it inherits."""
        self.tag = tags = [element.tag for element in self.elements]
        self.classes: list[tuple[str, ...]] = [()] * len(tags)
        self.route = routes = [0] * len(tags)  # equal for equal tags from the body down
        self.furniture = furniture = [0] * len(tags)  # the nearest menu, footer or the like
        self.shape = [0] * len(tags)  # a bit for each kind of element in the subtree
        known: dict[tuple[int, str], int] = {}
        kinds: dict[tuple[str, str, tuple[str, ...]], int] = {}
        for number in range(1, len(tags)):
            tag, parent = tags[number], self.parent[number]
            attribute = self.elements[number].attr("class")
            names, hinted = _read_classes(attribute[:200]) if attribute else ((), False)
            self.classes[number] = names
            routes[number] = known.setdefault((routes[parent], tag), number)
            furniture[number] = number if hinted or tag in _FURNITURE_TAGS else furniture[parent]
            kind = kinds.setdefault((tags[parent], tag, names[:1]), len(kinds))
            self.shape[number] = 1 << kind % _SHAPE_BITS

    def _sum_up(self) -> None:
        size, digits, pieces, shape = self.size, self.digits, self.pieces, self.shape
        self.linked = linked = [0] * len(size)  # the size of the text inside links
        self.prose = prose = [0] * len(size)  # the size of the text in long, unlinked runs
        self.end = end = list(range(1, len(size) + 1))  # the first number after the subtree
        in_link = [False] * len(size)
        for number, own in enumerate(size):
            if self.tag[number] == "a" or in_link[self.parent[number]]:
                in_link[number], linked[number] = True, own
            elif own > 120:
                prose[number] = own
        for number in range(len(size) - 1, 0, -1):
            parent = self.parent[number]
            size[parent] += size[number]
            linked[parent] += linked[number]
            prose[parent] += prose[number]
            digits[parent] += digits[number]
            pieces[parent] += pieces[number]
            shape[parent] |= shape[number]
            if end[number] > end[parent]:
                end[parent] = end[number]

    def common_ancestor(self, first: int, last: int) -> int:
        while self.end[first] <= last:
            first = self.parent[first]
        return first
