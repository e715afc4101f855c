"""What tells content from boilerplate: first each line's own looks, then its surroundings."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import accumulate
from operator import mul
from string import digits

from turbohtml import Element

from deepsift.page.skeleton import BREAK, Skeleton
from deepsift.page.tree import BLOCKS

_OWNERS = BLOCKS | {"td"}
_HOLDERS = _OWNERS | {"a", "noscript"}  # these two count as blocks only around other blocks
FADING = 0.9  # a block's names count this much less for each level further down
_STEM = re.compile(r"([A-Za-z][a-z]{2,5})[a-z]*")
# Words of like meaning also share a weight, since most are too rare to earn their own.
_FAMILIES = {
    word[:6]: f"family={family}"
    for family, words in {
        "frame": "<aside> <header> nav navbar navigation menu submenu dropdown footer foot bottom "
        "copyright sidebar side aside breadcrumb crumb crumbs toolbar pager pagination masthead",
        "offer": "related relate recommend similar popular hot rank trending recent latest more "
        "promo ads advert sponsor banner carousel upsell teaser widget next prev",
        "prompt": "<dialog> <option> <select> cookie cookies consent modal popup dialog drawer "
        "overlay login signup register subscribe newsletter share sharing social cart filter "
        "filters facet facets hidden hide tooltip disclaimer legal",
        "about": "<figcaption> author byline bio meta tags caption credit signature sign profile",
        "remarks": "comment review respond disqus",
        "content": "<article> <main> article content entry post story body text detail "
        "description prose markdown rich message",
    }.items()
    for word in words.split()
}
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SENTENCE_ENDS = frozenset('.!?"”»。！？；')
_CUT_SHORT = ("...", "…", "…]", "...]")

Markup = tuple[str, str | None, str, bool]  # the tag, the class, other names, and if it is hidden
Look = tuple[int, int, str, bool]


@dataclass(frozen=True, slots=True)
class Layout:
    """Blocks are numbered so that each comes after its parent, and the root is 0."""

    skeleton: Skeleton
    blocks: list[int]  # for each block, its element in the skeleton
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


def layout_of(skeleton: Skeleton) -> Layout:
    """A page's lines, each with the block that holds it."""
    tags, parents, footers = skeleton.tags, skeleton.parents, _footers(skeleton)
    layout = Layout(skeleton, [0], [0], [], [], [])
    numbers = {0: 0}
    for text, element, linked in _lines(skeleton):
        if element in footers:
            continue
        while element and tags[element] not in _OWNERS:
            element = parents[element]
        unseen = []
        while element not in numbers:
            if tags[element] in _HOLDERS:
                unseen.append(element)
            element = parents[element]
        number = numbers[element]
        for each in reversed(unseen):
            layout.parents.append(number)
            number = numbers[each] = len(layout.blocks)
            layout.blocks.append(each)
        line = " ".join(text.split())
        layout.lines.append(line)
        layout.owners.append(number)
        layout.linked.append(linked / len(line) if linked < len(line) else 1)
    return layout


def _footers(skeleton: Skeleton) -> set[int]:
    """The elements in footers. One that holds most of a page's text was only left unclosed."""
    tags, parents = skeleton.tags, skeleton.parents
    if "footer" not in tags:
        return set()
    outermost: dict[int, int] = {}
    for number in range(tags.index("footer"), len(tags)):
        if parents[number] in outermost or tags[number] == "footer":
            outermost[number] = outermost.get(parents[number], number)
    half = len(skeleton.elements[0].text) / 2
    minor = {n for n in set(outermost.values()) if len(skeleton.elements[n].text) < half}
    return {number for number, footer in outermost.items() if footer in minor}


def _lines(skeleton: Skeleton) -> Iterator[tuple[str, int, int]]:
    """Each line's text, the element of its last piece, and the length of its link text."""
    line, last, linked, in_link = "", 0, 0, skeleton.in_link
    for number, gap, text in skeleton.texts:
        if gap == BREAK and line:
            yield line, last, linked
            line, linked = text, 0
        else:
            line += gap + text
        last = number
        if in_link[number]:
            linked += len(text.strip())
    if line:
        yield line, last, linked


def sizes_of(layout: Layout) -> list[float]:
    """Lengths in letters. A Chinese character, three bytes long, says as much as three."""
    return [
        len(line)
        if line.isascii()
        else max(len(line), 2 * len(line.encode(errors="replace")) - 3 * len(line))
        for line in layout.lines
    ]


def markups_of(layout: Layout) -> list[Markup]:
    elements, tags, classes, *_ = layout.skeleton
    # Few blocks have more than a class, and one search finds them faster than asking each.
    named = {elements[0], *elements[0].select("[id], [role], [itemprop], [style]")}
    return [
        (tags[n], classes[n], *_rarer(elements[n]))
        if elements[n] in named
        else (tags[n], classes[n], "", False)
        for n in layout.blocks
    ]


def _rarer(block: Element) -> tuple[str, bool]:
    name, style = (block.attr("id") or "").rstrip(digits), block.attr("style")
    role = block.attr("role") or block.attr("itemprop") or ""
    return f"{name} {role}", bool(style and _HIDDEN.search(style))


@lru_cache(maxsize=4096)
def markup_names(markup: Markup) -> frozenset[str]:
    """The tag, and the stems of the words that the page's author named the block with."""
    tag, classes, others, is_hidden = markup
    names = {f"<{tag}>", *map(str.lower, _STEM.findall(f"{classes or ''} {others}"))}
    if is_hidden:
        names.add("style=hidden")
    return frozenset(names.union([_FAMILIES[name] for name in names if name in _FAMILIES]))


def tellingness(block_sizes: list[float]) -> list[float]:
    """The name of a block that holds the whole page cannot tell one line from another."""
    return [1 - (size / block_sizes[0]) ** 3 for size in block_sizes]


def looks_of(layout: Layout, sizes: list[float]) -> list[Look]:
    copies = Counter(layout.lines)
    return [
        (
            int(size).bit_length() if size < 1024 else 10,
            int(linked * 2.4 + 0.5),
            "cut"
            if line.endswith(_CUT_SHORT)
            else "stop"
            if line[-1] in _SENTENCE_ENDS
            else "open",
            copies[line] > 1,
        )
        for line, size, linked in zip(layout.lines, sizes, layout.linked, strict=True)
    ]


@cache
def look_names(look: Look) -> Set[str]:
    size, linked, ending, repeated = look
    return {
        f"shape={size // 2},{linked}",
        f"size={size}",
        f"linked={linked}",
        f"end={ending}",
        f"repeated={repeated}",
    }


def surroundings(
    layout: Layout,
    title: str,
    sizes: list[float],
    block_sizes: list[float],
    markups: list[Markup],
    odds: list[float],
) -> list[tuple[float, ...]]:
    """For each line, how much its neighbours look like content, given each line's own log odds."""
    chances = [0.5 + 0.5 * math.tanh(each / 2) for each in odds]
    content = list(map(mul, sizes, chances))
    total = sum(content) + 1
    page = total / sum(sizes)
    block_content = layout.totals(content)
    wide = _core(layout, block_sizes, block_content, 0.5 * page)
    narrow = _core(layout, block_sizes, block_content, 0.3 + 0.4 * page)
    kinds = _kinds(layout, markups)
    alike = [0.0] * len(markups)
    for kind, amount in zip(kinds, content, strict=True):
        alike[kind] += amount / total
    headline = _headline(layout, title, markups)
    padded = [0.0, *chances, 0.0]
    return [
        (
            1.0,
            chance,
            page,
            wide[owner],
            narrow[owner],
            padded[at] + padded[at + 2],
            alike[kind] ** 0.5,  # how much of the content is in blocks of this kind
            at < headline,
            (passed / total) ** 2,  # comments and teasers come last
        )
        for at, (chance, owner, kind, passed) in enumerate(
            zip(chances, layout.owners, kinds, accumulate(content), strict=True)
        )
    ]


def _kinds(layout: Layout, markups: list[Markup]) -> list[int]:
    """For each line, the first block with the same tag and class as its own, in a like parent."""
    firsts: dict[object, int] = {}
    named = [firsts.setdefault(markup[:2], block) for block, markup in enumerate(markups)]
    return [firsts.setdefault((named[a], named[layout.parents[a]]), a) for a in layout.owners]


def _headline(layout: Layout, title: str, markups: list[Markup]) -> int:
    """The line that repeats most of the title, a heading before any other; else the first."""
    best, place = 0, 0
    least = len(title) / 3
    for at, (line, owner) in enumerate(zip(layout.lines, layout.owners, strict=True)):
        score = len(line) if len(line) > least and line in title else 0
        if markups[owner][0] == "h1":
            score = 2 * score + 1
        if score > best:
            best, place = score, at
    return place


def _core(layout: Layout, sizes: list[float], content: list[float], cost: float) -> list[bool]:
    """Which blocks lie in the one with the most content, if each letter has a `cost`."""
    gains = [amount - cost * size for amount, size in zip(content, sizes, strict=True)]
    best = gains.index(max(gains))
    inside = [False] * len(gains)
    inside[best] = True
    for block in range(best + 1, len(gains)):
        if not inside[layout.parents[block]]:
            break
        inside[block] = True
    return inside
