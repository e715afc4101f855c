"""A page's text and the elements that hold it, without its menus and controls.

Most of a page's time goes into visiting its nodes, so main text and records share one visit.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element, Node, Text

# A line break in the markup is only a space, so the layout's own breaks need another character.
BREAK = "\u2029"
_CONTROLS = frozenset("select svg textarea".split())
_EMPTY = frozenset({"img", "input"})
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
    # Each text that is not blank: its element, what parts it from the text before
    # (nothing, a space or BREAK), and the text itself.
    texts: Sequence[tuple[int, str, str]]


def skeleton_of(root: Element) -> Skeleton:
    """One tight loop, since it runs for every node."""
    found = [(root, root.tag, root.attr("class"), 0)]
    texts: list[tuple[int, str, str]] = []
    stack: list[Iterator[Node]] = [iter(root)]
    page_length = len(root.text)
    number = filled = 0  # the elements up to `filled` are known to hold text
    gap = BREAK
    while stack:
        for node in stack[-1]:
            if type(node) is Text:
                if (text := node.data) == BREAK:
                    gap = BREAK
                elif text.isspace():
                    gap = gap or " "
                elif text:
                    texts.append((number, gap, text))
                    gap, filled = "", len(found) - 1
            elif type(node) is Element and (tag := node.tag) not in _EMPTY:
                classes = node.attr("class")
                is_suspect = tag in _SUSPECT or (classes and is_named_menu(classes))
                if is_suspect and len(stack) < _DEEP and _is_left_out(node, page_length):
                    gap = BREAK if BREAK in node.text else gap or " "
                    continue
                found.append((node, tag, classes, number))
                number = len(found) - 1
                stack.append(iter(node))
                break
        else:
            stack.pop()
            number = (found.pop() if number > filled else found[number])[3]
    elements, tags, names, parents = zip(*found, strict=True)
    return Skeleton(elements, tags, names, parents, texts)


@lru_cache(maxsize=4096)
def is_named_menu(classes: str) -> bool:
    return _MENU.search(classes[:200].lower()) is not None


def _is_left_out(element: Element, page_length: int) -> bool:
    """What looks like a menu may be the wrapper of the content, or may have been left unclosed."""
    if (tag := element.tag) in _CONTROLS:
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
