"""What tells content from boilerplate: first each line's own looks, then its surroundings."""

import math
import re
from collections import Counter, defaultdict
from itertools import accumulate

from turbohtml import Element

from deepsift.page.blocks import Layout

FADING = 0.9  # a block's names count this much less for each level further down
_WORD = re.compile(r"[A-Z]?[a-z]{2,}")
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_SENTENCE_ENDS = frozenset('.!?"”»。！？；')
_CUT_SHORT = ("...", "…", "…]", "...]")
_NEAR, _FAR = 150, 1500  # how much other text makes a line's two neighbourhoods

Markup = tuple[str, str | None, str | None, str | None, bool]
Look = tuple[int, int, str, bool]


def sizes_of(layout: Layout) -> list[float]:
    """Lengths in letters. A Chinese character, three bytes long, says as much as three."""
    return [
        max(len(line), 2 * len(line.encode(errors="replace")) - 3 * len(line))
        for line in layout.lines
    ]


def markup_of(block: Element) -> Markup:
    attr = block.attr
    style = attr("style")
    hidden = bool(style and _HIDDEN.search(style)) or attr("hidden") is not None
    return block.tag, attr("class"), attr("id"), attr("role") or attr("itemprop"), hidden


def markup_names(markup: Markup) -> set[str]:
    """The tag, and the stems of the words that the page's author named the block with."""
    tag, classes, id, role, hidden = markup
    if tag == "body":  # its classes describe the whole page
        return set()
    words = _WORD.findall(f"{classes or ''} {id or ''} {role or ''}")
    names = {word[:6].lower() for word in words}
    names.add(f"<{tag}>")
    return names | {"<hidden>"} if hidden else names


def looks_of(layout: Layout, sizes: list[float]) -> list[Look]:
    copies = Counter(layout.lines)
    return [
        (
            min(int(size).bit_length(), 10),
            round(linked * 2.4),
            "cut" if line.endswith(_CUT_SHORT) else "stop" if line[-1] in _SENTENCE_ENDS else "open",
            copies[line] > 1,
        )
        for line, size, linked in zip(layout.lines, sizes, layout.linked, strict=True)
    ]


def look_names(look: Look) -> set[str]:
    size, linked, ending, repeated = look
    return {f"size={size}", f"linked={linked}", f"end={ending}", f"repeated={repeated}"}


def surroundings(
    layout: Layout, sizes: list[float], markups: list[Markup], odds: list[float]
) -> list[tuple[float, ...]]:
    """For each line, how much its neighbours look like content, given each line's own log odds."""
    chances = [0.5 + 0.5 * math.tanh(each / 2) for each in odds]
    content = [size * chance for size, chance in zip(sizes, chances, strict=True)]
    all_content = sum(content) + 1
    page = all_content / sum(sizes)
    block_sizes, block_content = layout.totals(sizes), layout.totals(content)
    wide = _core(layout, block_sizes, block_content, 0.5 * page)
    narrow = _core(layout, block_sizes, block_content, 0.3 + 0.4 * page)
    near = _neighbourhoods(layout, block_sizes, block_content, _NEAR)
    far = _neighbourhoods(layout, block_sizes, block_content, _FAR)
    kinds = [(markups[a][:2], markups[layout.parents[a]][:2]) for a in layout.owners]
    alike: defaultdict[object, float] = defaultdict(float)
    for kind, amount in zip(kinds, content, strict=True):
        alike[kind] += amount / all_content
    headline = next((at for at, kind in enumerate(kinds) if kind[0][0] == "h1"), 0)
    padded = [0.0, *chances, 0.0]
    return [
        (
            1.0,
            chance,
            page,
            wide[owner],
            narrow[owner],
            near[owner],
            far[owner],
            padded[at] + padded[at + 2],
            alike[kind] ** 0.5,
            at < headline,
            done / all_content,
            (done / all_content) ** 2,
            size > 80,
        )
        for at, (chance, owner, kind, size, done) in enumerate(
            zip(chances, layout.owners, kinds, sizes, accumulate(content), strict=True)
        )
    ]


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


def _neighbourhoods(
    layout: Layout, sizes: list[float], content: list[float], least: int
) -> list[float]:
    """For each block, the share of content in the nearest block above it that is large enough."""
    shares = [content[0] / sizes[0]]
    for parent in layout.parents[1:]:
        shares.append(content[parent] / sizes[parent] if sizes[parent] > least else shares[parent])
    return shares
