"""A page's elements as columns of numbers, so that any subtree is measured at once."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate, compress, cycle
from operator import mul, sub
from typing import NamedTuple

from deepsift.page.skeleton import Skeleton, is_named_menu

_NUMBER, _DIGIT = re.compile(r"\d+"), re.compile(r"\d")
_BOILERPLATE_TAGS = frozenset("aside footer header menu".split())
_BOILERPLATE = re.compile(
    r"sidebar|related|similar|recommend|popular|widget|filter|breadcrumb|slide|carousel"
)
_SHAPE_BITS = tuple(1 << place for place in range(1024))
_SENTENCE = 120  # a text of this size is prose
_LABEL = 60  # a date or a price is smaller


class _Classes(NamedTuple):
    names: tuple[str, ...]  # without their serial numbers
    first: str
    is_boilerplate: bool


@lru_cache(maxsize=4096)
def _read_classes(attribute: str | None) -> _Classes:
    if not attribute:
        return _Classes((), "", False)
    plain = without_numbers(attribute[:200])
    is_boilerplate = is_named_menu(attribute) or _BOILERPLATE.search(plain.lower()) is not None
    names = tuple(dict.fromkeys(plain.split()))[:3]
    return _Classes(names, "".join(names[:1]), is_boilerplate)


def without_numbers(name: str) -> str:
    return _NUMBER.sub("0", name)


class Outline:
    """The measures of a skeleton's elements, under the same numbers.

    Sizes count UTF-8 bytes, which makes a Chinese sentence about as large as its translation.
    """

    def __init__(self, skeleton: Skeleton) -> None:
        self.elements, self.tag, self.parent = skeleton.elements, skeleton.tags, skeleton.parents
        self._look_down(skeleton)
        self._look_up()
        self._count_texts(skeleton)

    def _look_down(self, skeleton: Skeleton) -> None:
        """Note what each element is, and what it inherits."""
        tags, parents = self.tag, self.parent
        read = map(_read_classes, [None, *skeleton.classes[1:]])
        self.classes, firsts, hinted = zip(*read, strict=True)
        bits = defaultdict[object, int](cycle(_SHAPE_BITS).__next__)
        kinds = zip(map(tags.__getitem__, parents), tags, firsts, strict=True)
        self.shape = list(map(bits.__getitem__, kinds))  # a bit for each kind in the subtree
        self.route = routes = [0] * len(tags)  # equal for equal tags from the body down
        self.boilerplate = boilerplate = [0] * len(tags)  # the nearest menu, footer or the like
        known: dict[tuple[int, str], int] = {}
        for number in range(1, len(tags)):
            tag, parent = tags[number], parents[number]
            routes[number] = known.setdefault((routes[parent], tag), number)
            is_boilerplate = hinted[number] or tag in _BOILERPLATE_TAGS
            boilerplate[number] = number if is_boilerplate else boilerplate[parent]

    def _look_up(self) -> None:
        shape, parents = self.shape, self.parent
        self.end = end = list(range(1, len(shape) + 1))  # the first number after the subtree
        for number in range(len(shape) - 1, 0, -1):
            parent = parents[number]
            shape[parent] |= shape[number]
            if end[number] > end[parent]:
                end[parent] = end[number]

    def _count_texts(self, skeleton: Skeleton) -> None:
        sizes, pieces, digits, prose = ([0] * len(self.tag) for _ in range(4))
        self.start = start = [0]  # the size of the text before the element
        self._labels: dict[int, str] = {}
        total, reached, in_link = 0, 0, skeleton.in_link
        for number, _, padded in skeleton.texts:
            text = padded.strip()
            size = len(text) if text.isascii() else len(text.encode(errors="replace"))
            while reached < number:
                start.append(total)
                reached += 1
            total += size
            sizes[number] += size
            pieces[number] += 1
            if size < _LABEL:
                if not text.isalpha() and _DIGIT.search(text):
                    digits[number] += 1
                    self._labels[number] = text
            elif size > _SENTENCE and not in_link[number]:
                prose[number] += size
        self.size = self._summed(sizes)
        self.pieces = self._summed(pieces)  # how many texts
        self.digits = self._summed(digits)  # how many short texts with a number: dates, prices
        self.linked = self._summed(map(mul, sizes, in_link))  # the size of the text inside links
        self.prose = self._summed(prose)  # the size of the long texts outside links
        self._find_passages(prose)

    def _summed(self, own: Iterable[int]) -> list[int]:
        """Each subtree's sum. A subtree is a range of numbers, so that is one subtraction."""
        before = [0, *accumulate(own)]
        return list(map(sub, map(before.__getitem__, self.end), before))

    def _find_passages(self, prose: list[int]) -> None:
        self.prose_before = [0, *accumulate(prose)]
        # An article is much prose in one block, or in that block's paragraphs.
        self.passages: dict[int, int] = {}
        for number in compress(range(len(prose)), prose):
            block = self.parent[number] if self.tag[number] in ("p", "span") else number
            self.passages[block] = self.passages.get(block, 0) + prose[number]

    def common_ancestor(self, first: int, last: int) -> int:
        while self.end[first] <= last:
            first = self.parent[first]
        return first

    def is_boilerplate(self, number: int) -> bool:
        """A wrapper of the whole page may be named for its sidebar, and does not count."""
        holder = self.boilerplate[number]
        return holder > 0 and self.size[holder] < 0.7 * self.size[0]

    def labels_in(self, first: int, end: int) -> list[str]:
        """The short texts with a number in a range of elements."""
        return [self._labels[number] for number in range(first, end) if number in self._labels]
