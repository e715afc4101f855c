"""What a page is about, without its menus, side bars and footers.

Two small logistic models, fitted by scripts/train_main_text.py, judge each line.
"""

import json
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cache
from operator import mul
from pathlib import Path

from deepsift.page import cues
from deepsift.page.cues import Layout, Markup, layout_of
from deepsift.page.parse import title_of
from deepsift.page.tree import Dom

WEIGHTS = Path(__file__).with_name("main_text.json")
_LEAST_ODDS = -0.3  # a little under even, since a lost line costs more than a stray one


@dataclass(frozen=True, slots=True)
class Weights:
    names: Mapping[str, float]
    surroundings: Sequence[float]


def main_text(dom: Dom) -> str:
    """The lines of `Page.text` that are the page's own content, less the text of controls."""
    return "\n".join(main_lines(layout_of(dom.skeleton), title_of(dom), _shipped()))


def main_lines(layout: Layout, title: str, weights: Weights) -> list[str]:
    if not layout.lines:
        return []
    odds = [
        sum(map(mul, row, weights.surroundings)) for row in evidence(layout, title, weights.names)
    ]
    # Where nothing looks like an article, the likeliest lines are still what the page is about.
    least = min(_LEAST_ODDS, max(odds) - 1.5)
    return [line for line, each in zip(layout.lines, odds, strict=True) if each >= least]


def evidence(layout: Layout, title: str, names: Mapping[str, float]) -> list[tuple[float, ...]]:
    sizes = cues.sizes_of(layout)
    markups = cues.markups_of(layout)
    block_sizes = layout.totals(sizes)
    places = _places(layout, markups, cues.tellingness(block_sizes), names)
    looks = cues.looks_of(layout, sizes)
    known = {look: _weigh(cues.look_names(look), names) for look in set(looks)}
    odds = [known[look] + places[owner] for look, owner in zip(looks, layout.owners, strict=True)]
    return cues.surroundings(layout, title, sizes, block_sizes, markups, odds)


def _places(
    layout: Layout, markups: list[Markup], telling: list[float], names: Mapping[str, float]
) -> list[float]:
    """For each block, what its own markup and that of the blocks above it say."""
    known = {markup: _weigh(cues.markup_names(markup), names) for markup in set(markups)}
    places = [0.0] * len(markups)
    for block, parent in enumerate(layout.parents):
        places[block] = telling[block] * known[markups[block]] + cues.FADING * places[parent]
    return places


def _weigh(found: Set[str], names: Mapping[str, float]) -> float:
    return sum(filter(None, map(names.get, found)))


@cache
def _shipped() -> Weights:
    return Weights(**json.loads(WEIGHTS.read_text(encoding="utf-8")))
