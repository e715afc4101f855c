"""A page's text and the elements that hold it, without its menus and controls.

Most of a page's time goes into visiting its nodes, so main text and records share one visit.
"""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple, cast

from turbohtml import Element, NodeIterator, Text
from turbohtml.traverse import NodeFilter

# A line break in the markup is only a space, so the layout's own breaks need another character.
BREAK = "\u2029"
_CONTROLS = frozenset("select svg textarea".split())
_SUSPECT = _CONTROLS | {"nav", "button"}
_MENU = re.compile(r"nav|menu|footer|facet|dropdown|modal")
_MENU_ENTRY = 25  # a menu has fewer characters than this for each link or item
_SHORT = 120
_DEEP = 40  # measuring the text of every level of a deeper nest would be slow


class Skeleton(NamedTuple):
    """Elements are numbered in document order, and the root is 0."""

    elements: Sequence[Element]
    tags: Sequence[str]
    classes: Sequence[str | None]
    parents: Sequence[int]
    in_link: Sequence[bool]
    # Each text that is not blank: its element, what parts it from the text before
    # (nothing, a space or BREAK), and the text itself.
    texts: Sequence[tuple[int, str, str]]


def skeleton_of(root: Element) -> Skeleton:
    """One tight loop over the texts. An element is looked at only when a text is found in it."""
    found = _Elements(root)
    texts: list[tuple[int, str, str]] = []
    gap = BREAK
    for node in (nodes := _texts_in(root)):
        if (text := node.data) == BREAK:
            gap = BREAK
        elif text.isspace():
            gap = gap or " "
        elif not text:
            continue
        elif isinstance(place := found.number(node), int):
            texts.append((place, gap, text))
            gap = ""
        else:
            gap = BREAK if BREAK in place.text else gap or " "
            _skip_rest(place, node, nodes)
    elements, tags, classes, parents, in_link = zip(*found.rows, strict=True)
    return Skeleton(elements, tags, classes, parents, in_link, texts)


class _Elements:
    """Those that are known to hold text."""

    def __init__(self, root: Element) -> None:
        self.rows = [(root, root.tag, root.attr("class"), 0, False)]
        self._numbers = {root: 0}
        self._page_length = len(root.text)
        self._navs = set(root.select("[role=navigation]"))

    def number(self, text: Text) -> int | Element:
        """The number of a text's element, or else the menu or control that it is left out with."""
        rows, numbers, unseen = self.rows, self._numbers, []
        element: Any = text.parent
        while (number := numbers.get(element)) is None:
            unseen.append(element)
            element = element.parent
        known = len(rows)
        while unseen:
            element = unseen.pop()
            tag, classes = "nav" if element in self._navs else element.tag, element.attr("class")
            is_suspect = tag in _SUSPECT or (classes and is_named_menu(classes))
            if is_suspect and _is_left_out(element, tag, self._page_length):
                while len(rows) > known:  # those above it hold no text so far
                    del numbers[rows.pop()[0]]
                return cast("Element", element)
            rows.append((element, tag, classes, number, tag == "a" or rows[number][4]))
            number = numbers[element] = len(numbers)
        return number


def _texts_in(element: Element) -> Iterator[Text]:
    return cast("Iterator[Text]", NodeIterator(element, NodeFilter.SHOW_TEXT))


def _skip_rest(element: Element, current: Text, nodes: Iterator[Text]) -> None:
    """Move `nodes` past the element's texts that follow the current one."""
    inner = _texts_in(element)
    if current in inner:
        deque(zip(inner, nodes, strict=False), maxlen=0)


@lru_cache(maxsize=4096)
def is_named_menu(classes: str) -> bool:
    return _MENU.search(classes[:200].lower()) is not None


def _is_left_out(element: Element, tag: str, page_length: int) -> bool:
    """What looks like a menu may be the wrapper of the content, or may have been left unclosed."""
    if next(islice(element.ancestors, _DEEP + 1, None), None):
        return False
    if tag in _CONTROLS:
        return True
    text = element.text
    is_minor = 2 * len(text) < page_length
    if tag == "button":
        return is_minor
    if tag == "nav":
        return is_minor or (not element.find("p") and _is_list_of_links(element, text))
    if len(text) < _SHORT:
        return tag in ("ul", "li")
    return is_minor and _is_list_of_links(element, text)


def _is_list_of_links(element: Element, text: str) -> bool:
    if element.find("h1"):
        return False
    return len("".join(text.split())) < _MENU_ENTRY * len(element.select("a, li"))
