"""A page's elements as columns of numbers, so that any subtree is measured at once."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from turbohtml import Element, Node, Text

_NUMBER = re.compile(r"\d+")
_SKIPPED = frozenset("select svg nav button textarea img input br".split())
_FURNITURE_TAGS = frozenset("aside footer header menu".split())
_MENU = re.compile(r"nav|menu|footer|facet|dropdown|modal")
_FURNITURE = re.compile(
    r"sidebar|related|similar|recommend|popular|widget|filter|breadcrumb|slide|carousel"
)
_DEEP = 40  # measuring the text of every level of a deeper nest would be slow
_SHAPE_BITS = 1024
_MENU_ENTRY = 25  # a menu has fewer characters than this for each link or item
_SENTENCE = 120  # a text of this size is prose
_LABEL = 60  # a date or a price is smaller


class _Classes(NamedTuple):
    names: tuple[str, ...]  # without their serial numbers
    is_menu: bool
    is_furniture: bool


@lru_cache(maxsize=4096)
def _read_classes(attribute: str | None) -> _Classes:
    plain = without_numbers((attribute or "")[:200])
    is_menu = _MENU.search(plain.lower()) is not None
    is_furniture = is_menu or _FURNITURE.search(plain.lower()) is not None
    return _Classes(tuple(dict.fromkeys(plain.split()))[:3], is_menu, is_furniture)


def without_numbers(name: str) -> str:
    return _NUMBER.sub("0", name)


def _is_menu(element: Element, page_length: int) -> bool:
    """Whether an element that is named like a menu is one, and not the wrapper of the content."""
    text = element.text
    if len(text) < _SENTENCE:
        return element.tag in ("ul", "li")
    if len(text) > page_length / 2 or element.find("h1"):
        return False
    return len("".join(text.split())) < _MENU_ENTRY * len(element.select("a, li"))


class Outline:
    """The elements that hold text, numbered in document order, without menus and controls.

    Sizes count UTF-8 bytes, which makes a Chinese sentence about as large as its translation.
    """

    def __init__(self, body: Element) -> None:
        self._texts: list[tuple[int, int, str]] = []  # the element, the size and the text
        self._walk(body)
        self._look_down()
        self._count_texts()
        self._sum_up()

    def _walk(self, body: Element) -> None:
        """Most of a page's time goes here, hence one tight loop."""
        found = [(body, "body", _read_classes(None), 0, 0)]
        texts, page_length = self._texts, len(body.text)
        stack: list[Iterator[Node]] = [iter(body)]
        number = total = 0
        while stack:
            for node in stack[-1]:
                if type(node) is Text:
                    if text := node.data.strip():
                        size = len(text) if text.isascii() else len(text.encode(errors="replace"))
                        texts.append((number, size, text))
                        total += size
                elif type(node) is Element and (tag := node.tag) not in _SKIPPED:
                    classes = _read_classes(node.attr("class"))
                    if classes.is_menu and len(stack) < _DEEP and _is_menu(node, page_length):
                        continue
                    found.append((node, tag, classes, number, total))
                    number = len(found) - 1
                    stack.append(iter(node))
                    break
            else:
                stack.pop()
                _, _, _, parent, start = found[number]
                if number and start == total:
                    found.pop()
                number = parent
        self.elements: Sequence[Element]
        self.tag: Sequence[str]
        self._read: Sequence[_Classes]
        self.parent: Sequence[int]
        self.start: Sequence[int]  # the size of the text before the element
        self.elements, self.tag, self._read, self.parent, self.start = zip(*found, strict=True)

    def _look_down(self) -> None:
        """Note what each element is, and what it inherits."""
        tags, read = self.tag, self._read
        self.classes = [classes.names for classes in read]
        self.route = routes = [0] * len(tags)  # equal for equal tags from the body down
        self.furniture = furniture = [0] * len(tags)  # the nearest menu, footer or the like
        self.shape = shapes = [0] * len(tags)  # a bit for each kind of element in the subtree
        self._in_link = in_link = [False] * len(tags)
        known: dict[tuple[int, str], int] = {}
        kinds: dict[tuple[str, str, tuple[str, ...]], int] = {}
        for number in range(1, len(tags)):
            tag, parent, (names, _, hinted) = tags[number], self.parent[number], read[number]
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
