"""Where a template keeps its records: a CSS selector, then "+N" if N more siblings may belong.

A path that starts with "~" is only approximate, and is not followed.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from turbohtml import Element, Node

_NAME = re.compile(r"[A-Za-z][A-Za-z_-]{0,40}")  # with a number, it would differ between pages
_SERIAL = re.compile(r"([A-Za-z][A-Za-z_-]{0,40})\d+")
_PATH = re.compile(r"(?P<selector>[^~].*?)(?: \+(?P<more>\d))?")
_LEVELS = 5
_TRIES = 8


def follow(path: str, root: Node) -> list[list[Element]]:
    match = _PATH.fullmatch(path)
    if match is None:
        return []
    try:
        heads = _select(match["selector"], root)
    except ValueError:
        return []
    stops, more = set(heads), int(match["more"] or 0)
    return [[head, *islice(_followers(head, stops), more)] for head in heads]


def describe(rows: Sequence[Sequence[Element]], root: Node) -> str:
    """The path that finds just these records again."""
    if not rows:
        return ""
    heads = [row[0] for row in rows]
    more = min(max(map(len, rows)) - 1, 9)
    suffix = f" +{more}" if more else ""
    chain = _chain(heads)
    for test in islice(_tests(heads), _TRIES):
        if _select(chain + test, root) == heads:
            return chain + test + suffix
    return f"~{chain}{suffix}"


def _select(selector: str, root: Node) -> list[Element]:
    """The outermost matches that hold text."""
    heads: list[Element] = []
    inner: set[Element] = set()
    for element in root.select(selector):
        if element not in inner:
            inner.update(element.iter_elements(element.tag))
            if _has_text(element):
                heads.append(element)
    return heads


def _has_text(element: Element) -> bool:
    return next(element.stripped_strings, None) is not None


def _followers(head: Element, stops: set[Element]) -> Iterator[Element]:
    for sibling in head.next_siblings:
        if isinstance(sibling, Element):
            if sibling in stops:
                return
            if _has_text(sibling):
                yield sibling


def _chain(level: Sequence[Element]) -> str:
    """What the elements have in common, and their parents, and so on upwards."""
    steps = [_step(level)]
    while len(steps) < _LEVELS and "#" not in steps[-1]:
        parents = dict.fromkeys(element.parent for element in level)
        level = [parent for parent in parents if isinstance(parent, Element)]
        if len({parent.tag for parent in level}) != 1 or level[0].tag == "html":
            break
        steps.append("body" if level[0].tag == "body" else _step(level))
    return ">".join(reversed(steps))


def _step(elements: Sequence[Element]) -> str:
    first = elements[0]
    is_plain = re.fullmatch(r"[a-z][a-z\d-]*", first.tag)
    tag = first.tag if is_plain and all(each.tag == first.tag for each in elements) else "*"
    name = first.attr("id") or ""
    if _NAME.fullmatch(name) and all(each.attr("id") == name for each in elements):
        return f"{tag}#{name}"
    names = filter(_NAME.fullmatch, (first.attr("class") or "").split())
    shared = (name for name in names if all(each.has_class(name) for each in elements))
    return ".".join([tag, *islice(shared, 2)])


def _tests(heads: Sequence[Element]) -> Iterator[str]:
    """Conditions that might tell the records from a heading row or an advert beside them."""
    yield ""
    if serial := _SERIAL.match(heads[0].attr("id") or ""):
        yield f"[id^={serial[1]}]"
    sample = (heads[0], heads[len(heads) // 2], heads[-1])
    first, *others = ([_step([e]) for e in islice(head.iter_elements(), 30)] for head in sample)
    shared = [step for step in dict.fromkeys(first) if all(step in other for other in others)]
    for step in sorted(shared, key=lambda step: (step != "a", "." not in step)):
        yield f":has({step})"
