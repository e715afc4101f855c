"""A tree as SVG: the root on the left, the names in a column, close relatives in one colour."""

import math
import unicodedata
from html import escape

from deepsift.compress.joining import Branch

_MARGIN, _ROW, _SPAN, _FOOT = 24, 17, 520, 34
_LONGEST_NAME = 60
_FAMILY_STEM = 0.04  # of the tree's depth: a fork after so long a branch stands apart
_LIGHT = ("#1d64c4", "#b8480f", "#15793f", "#8a3fc2", "#c0266d", "#0b7480", "#866400")
_DARK = ("#74b0ff", "#ffa066", "#5fd38d", "#c99bff", "#ff8ab8", "#4fd1de", "#e3c14f")
_STYLE = (
    "path{fill:none;stroke:currentColor;stroke-width:1.6;stroke-linecap:round}"
    ".guide{stroke-width:1;stroke-dasharray:1 4;opacity:.5}"
    "text,circle{fill:currentColor}text{font:13px system-ui,sans-serif}"
)


def draw(root: Branch) -> str:
    leaves, depth = root.leaves(), root.depth() or 1.0
    canvas = _Canvas(_SPAN / depth, len(leaves))
    canvas.branch(root, _MARGIN, "plain")
    width = 2 * _MARGIN + _SPAN + 12 + max(_width(_label(leaf)) for leaf in leaves)
    height = 2 * _MARGIN + _ROW * len(leaves) + _FOOT
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}">',
        f"<title>A tree of {len(leaves)} texts</title>",
        f"<style>{_STYLE}{_theme('#fff', '#4b5563', _LIGHT)}",
        f"@media(prefers-color-scheme:dark){{{_theme('#14181f', '#aab3c0', _DARK)}}}</style>",
        # Its own background, because a page's colours need not follow the reader's setting.
        '<rect width="100%" height="100%" rx="10" fill="#fff"/>',
        *canvas.shapes,
        _scale_bar(depth, height - _MARGIN),
        "</svg>\n",
    ]
    return "\n".join(lines)


class _Canvas:
    def __init__(self, scale: float, leaves: int) -> None:
        self.shapes: list[str] = []
        self._scale, self._largest_family = scale, max(2, leaves // 2)
        self._rows = self._families = 0

    def branch(self, branch: Branch, left: float, colour: str) -> float:
        """Draw all that lies beyond the branch's end, and return the height of that end."""
        x = left + branch.length * self._scale
        if not branch.children:
            return self._leaf(branch, x, colour)
        colours, heights = [], []
        for child in branch.children:
            colours.append(self._colour(child) if colour == "plain" else colour)
            heights.append(self.branch(child, x, colours[-1]))
        y = (heights[0] + heights[-1]) / 2
        for child, shade, end in zip(branch.children, colours, heights, strict=True):
            line = f"M{x:.1f} {y:.1f}V{end:.1f}h{child.length * self._scale:.1f}"
            self.shapes.append(f'<path class="{shade}" d="{line}"/>')
        return y

    def _leaf(self, leaf: Branch, x: float, colour: str) -> float:
        y, column = _MARGIN + _ROW * (self._rows + 0.5), _MARGIN + _SPAN + 12
        self._rows += 1
        self.shapes.append(
            f'<g class="{colour}"><path class="guide" d="M{x:.1f} {y}H{column - 5}"/>'
            f'<circle cx="{x:.1f}" cy="{y}" r="2.6"/>'
            f'<text x="{column}" y="{y + 4.5}">{escape(_label(leaf))}</text></g>'
        )
        return y

    def _colour(self, branch: Branch) -> str:
        apart = branch.length * self._scale >= _FAMILY_STEM * _SPAN
        if not (apart and 2 <= len(branch.leaves()) <= self._largest_family):
            return "plain"
        self._families += 1
        return f"family{(self._families - 1) % len(_LIGHT)}"


def _theme(paper: str, ink: str, colours: tuple[str, ...]) -> str:
    families = "".join(f".family{number}{{color:{each}}}" for number, each in enumerate(colours))
    return f"rect{{fill:{paper}}}.plain{{color:{ink}}}{families}"


def _scale_bar(depth: float, y: int) -> str:
    bits = 10 ** math.floor(math.log10(depth / 2))
    length = bits * _SPAN / depth
    return (
        f'<g class="plain"><path d="M{_MARGIN} {y - 4}v4h{length:.1f}v-4"/>'
        f'<text x="{_MARGIN + length + 8:.1f}" y="{y + 2}">{bits:g} bit a character</text></g>'
    )


def _label(leaf: Branch) -> str:
    """The end of a long name is kept too, since that is where paths and addresses differ."""
    name, half = leaf.name, _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 1]}…{name[-half:]}"


def _width(text: str) -> int:
    return sum(13 if unicodedata.east_asian_width(a) in "WF" or a.isupper() else 9 for a in text)
