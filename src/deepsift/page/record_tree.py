"""A page's elements as columns of numbers, so that any subtree is measured at once."""

import re
from functools import lru_cache
from itertools import accumulate

from turbohtml import Element, Node, Text

_NUMBER = re.compile(r"\d+")
_SKIPPED = frozenset("select svg nav button textarea img input br".split())
_FURNITURE_TAGS = frozenset("aside footer header menu".split())
_FURNITURE = re.compile(
    "nav|menu|footer|sidebar|related|similar|recommend|popular|widget|facet|filter|breadcrumb"
    "|slide|carousel|modal|dropdown"
)
_SHAPE_BITS = 1024
_SENTENCE = 120  # a text of this size is prose
_LABEL = 60  # a date or a price is smaller


@lru_cache(maxsize=4096)
def _read_classes(attribute: str) -> tuple[tuple[str, ...], bool]:
    """The class names without their serial numbers, and whether any suggests furniture."""
    names = tuple(dict.fromkeys(without_numbers(attribute).split()))
    return names[:4], _FURNITURE.search(attribute.lower()) is not None


def without_numbers(name: str) -> str:
    return _NUMBER.sub("0", name)


class Tree:
    """The elements that hold text, numbered in document order, without menus and controls.

    Sizes count UTF-8 bytes, which makes a Chinese sentence about as large as its translation.
    """

    def __init__(self, body: Element) -> None:
        self.elements = [body]
        self.parent = [0]
        self.start = [0]  # the size of the text before the element
        self._texts: list[tuple[int, int, str]] = []  # the element, the size and the text
        self._walk(body)
        self._look_down()
        self._count_texts()
        self._sum_up()

    def _walk(self, body: Element) -> None:
        elements, parents, starts, texts = self.elements, self.parent, self.start, self._texts
        stack, number, total = [iter(body)], 0, 0
        node: Node
        while stack:
            for node in stack[-1]:
                if type(node) is Text:
                    if text := node.data.strip():
                        size = len(text) if text.isascii() else len(text.encode(errors="replace"))
                        texts.append((number, size, text))
                        total += size
                elif type(node) is Element and node.tag not in _SKIPPED:
                    parents.append(number)
                    number = len(elements)
                    elements.append(node)
                    starts.append(total)
                    stack.append(iter(node))
                    break
            else:
                stack.pop()
                is_empty, number = starts[number] == total and number, parents[number]
                if is_empty:
                    del elements[-1], parents[-1], starts[-1]

    def _look_down(self) -> None:
        """Note what each element is, and what it inherits."""
        self.tag = tags = [element.tag for element in self.elements]
        read = [
            _read_classes(names[:200]) if (names := element.attr("class")) else ((), False)
            for element in self.elements
        ]
        self.classes = [names for names, _ in read]
        self.route = routes = [0] * len(tags)  # equal for equal tags from the body down
        self.furniture = furniture = [0] * len(tags)  # the nearest menu, footer or the like
        self.shape = shapes = [0] * len(tags)  # a bit for each kind of element in the subtree
        self._in_link = in_link = [False] * len(tags)
        known: dict[tuple[int, str], int] = {}
        kinds: dict[tuple[str, str, tuple[str, ...]], int] = {}
        for number in range(1, len(tags)):
            tag, parent, (names, hinted) = tags[number], self.parent[number], read[number]
            routes[number] = known.setdefault((routes[parent], tag), number)
            furniture[number] = number if hinted or tag in _FURNITURE_TAGS else furniture[parent]
            in_link[number] = tag == "a" or in_link[parent]
            kind = kinds.setdefault((tags[parent], tag, names[:1]), len(kinds))
            shapes[number] = 1 << kind % _SHAPE_BITS

    def _count_texts(self) -> None:
        count = len(self.elements)
        self.size = [0] * count
        self.pieces = [0] * count  # how many texts
        self.digits = [0] * count  # how many short texts with a number, as dates and prices are
        self.linked = [0] * count  # the size of the text inside links
        self.prose = [0] * count  # the size of the long texts outside links
        self._labels: dict[int, str] = {}
        for number, size, text in self._texts:
            self.size[number] += size
            self.pieces[number] += 1
            if self._in_link[number]:
                self.linked[number] += size
            elif size > _SENTENCE:
                self.prose[number] += size
            if size < _LABEL and _NUMBER.search(text):
                self.digits[number] += 1
                self._labels[number] = text
        self.prose_before = [0, *accumulate(self.prose)]
        # An article is much prose in one block, or in that block's paragraphs.
        self.passages: dict[int, int] = {}
        for number, size in enumerate(self.prose):
            if size:
                block = self.parent[number] if self.tag[number] in ("p", "span") else number
                self.passages[block] = self.passages.get(block, 0) + size

    def _sum_up(self) -> None:
        size, digits, pieces, shape = self.size, self.digits, self.pieces, self.shape
        linked, prose, parents = self.linked, self.prose, self.parent
        self.end = end = list(range(1, len(size) + 1))  # the first number after the subtree
        for number in range(len(size) - 1, 0, -1):
            parent = parents[number]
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

    def is_furniture(self, number: int) -> bool:
        """A wrapper of the whole page may be named for its sidebar, and does not count."""
        holder = self.furniture[number]
        return holder > 0 and self.size[holder] < 0.7 * self.size[0]

    def labels_in(self, first: int, end: int) -> list[str]:
        """The short texts with a number in a range of elements."""
        return [self._labels[number] for number in range(first, end) if number in self._labels]
