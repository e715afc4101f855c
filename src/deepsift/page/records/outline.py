"""A page's elements as columns of numbers, so that any subtree is measured at once."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from deepsift.page.skeleton import Skeleton, is_named_menu

_NUMBER, _DIGIT = re.compile(r"\d+"), re.compile(r"\d")
_FURNITURE_TAGS = frozenset("aside footer header menu".split())
_FURNITURE = re.compile(
    r"sidebar|related|similar|recommend|popular|widget|filter|breadcrumb|slide|carousel"
)
_SHAPE_BITS = 1024
_SENTENCE = 120  # a text of this size is prose
_LABEL = 60  # a date or a price is smaller


class _Classes(NamedTuple):
    names: tuple[str, ...]  # without their serial numbers
    is_furniture: bool


@lru_cache(maxsize=4096)
def _read_classes(attribute: str | None) -> _Classes:
    if not attribute:
        return _Classes((), False)
    plain = without_numbers(attribute[:200])
    is_furniture = is_named_menu(attribute) or _FURNITURE.search(plain.lower()) is not None
    return _Classes(tuple(dict.fromkeys(plain.split()))[:3], is_furniture)


def without_numbers(name: str) -> str:
    return _NUMBER.sub("0", name)


class Outline:
    """The measures of a skeleton's elements, under the same numbers.

    Sizes count UTF-8 bytes, which makes a Chinese sentence about as large as its translation.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self.elements, self.tag, self.parent = skeleton.elements, skeleton.tags, skeleton.parents
        self._look_down(skeleton)
        self._count_texts(skeleton)
        self._find_passages()
        self._sum_up()

    def _look_down(self, skeleton: Skeleton) -> None:
        """Note what each element is, and what it inherits."""
        tags, read = self.tag, list(map(_read_classes, [None, *skeleton.classes[1:]]))
        self.classes = [classes.names for classes in read]
        self.route = routes = [0] * len(tags)  # equal for equal tags from the body down
        self.furniture = furniture = [0] * len(tags)  # the nearest menu, footer or the like
        self.shape = shapes = [0] * len(tags)  # a bit for each kind of element in the subtree
        self._in_link = in_link = [False] * len(tags)
        known: dict[tuple[int, str], int] = {}
        kinds: dict[tuple[str, str, tuple[str, ...]], int] = {}
        parents = self.parent
        for number in range(1, len(tags)):
            tag, parent, (names, hinted) = tags[number], parents[number], read[number]
            routes[number] = known.setdefault((routes[parent], tag), number)
            furniture[number] = number if hinted or tag in _FURNITURE_TAGS else furniture[parent]
            in_link[number] = tag == "a" or in_link[parent]
            kind = kinds.setdefault((tags[parent], tag, names[:1]), len(kinds))
            shapes[number] = 1 << kind % _SHAPE_BITS

    def _count_texts(self, skeleton: Skeleton) -> None:
        count = len(self.elements)
        self.start = start = [0]  # the size of the text before the element
        self.size = sizes = [0] * count
        self.pieces = pieces = [0] * count  # how many texts
        self.digits = [0] * count  # how many short texts with a number, as dates and prices are
        self.linked = [0] * count  # the size of the text inside links
        self.prose = [0] * count  # the size of the long texts outside links
        self._labels: dict[int, str] = {}
        total, reached, in_link = 0, 0, self._in_link
        for number, _, padded in skeleton.texts:
            text = padded.strip()
            size = len(text) if text.isascii() else len(text.encode(errors="replace"))
            while reached < number:
                start.append(total)
                reached += 1
            total += size
            sizes[number] += size
            pieces[number] += 1
            if in_link[number]:
                self.linked[number] += size
            elif size > _SENTENCE:
                self.prose[number] += size
            if size < _LABEL and not text.isalpha() and _DIGIT.search(text):
                self.digits[number] += 1
                self._labels[number] = text

    def _find_passages(self) -> None:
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
