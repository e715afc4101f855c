"""A family tree of texts, after Benedetto, Caglioti and Loreto's "Language Trees and Zipping".

Neighbour joining (Saitou and Nei, 1987) makes it from a matrix of distances.
"""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

import numpy as np

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.ngrams import count
from deepsift.errors import InputError
from deepsift.text.fold import fold

MOST_TEXTS = 200
_LONGEST = 20_000  # characters
# Control characters, and others that XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BARE_NAME = re.compile("[A-Za-z0-9.-]+")  # Newick reads an unquoted underscore as a space
_Edges = dict[int, dict[int, float]]  # for each node, its neighbours and how far they are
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
_ORDER = 3


@dataclass(frozen=True, slots=True)
class Branch:
    """A leaf with a name, or a fork with children."""

    length: float
    name: str = ""
    children: tuple["Branch", ...] = ()

    def leaves(self) -> list["Branch"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]

    def depth(self) -> float:
        return self.length + max((child.depth() for child in self.children), default=0)


class Tree:
    """Made by `build_tree`. The lengths of branches are in bits a character."""

    def __init__(self, root: Branch) -> None:
        self._root = root

    def newick(self) -> str:
        return f"{_newick(self._root)};\n"

    def svg(self) -> str:
        return draw(self._root)


def build_tree(texts: Sequence[str], names: Sequence[str]) -> Tree:
    """The neighbour-joining tree of 2 to 200 texts, by their relative entropies."""
    if isinstance(texts, str) or len(texts) < 2:
        raise InputError("A tree needs at least 2 texts. Give more of them.")
    if len(texts) > MOST_TEXTS:
        raise InputError(
            f"A tree holds at most {MOST_TEXTS} texts, and there are {len(texts):,}. "
            "Give fewer, or join the texts of each label into one."
        )
    if len(names) != len(texts):
        raise InputError(f"There are {len(texts)} texts and {len(names)} names. Name each text.")
    distances = _relative_entropies([" ".join(fold(text[:_LONGEST]).split()) for text in texts])
    return Tree(join_neighbours(distances, [_UNWRITABLE.sub(" ", name) for name in names]))


def _newick(branch: Branch) -> str:
    if not branch.children:
        name = branch.name
        return name if _BARE_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"
    parts = [f"{_newick(child)}:{child.length:.4f}" for child in branch.children]
    return f"({','.join(parts)})"


def join_neighbours(distances: Floats, names: Sequence[str]) -> Branch:
    """The root is halfway between the two leaves that are furthest apart."""
    edges = _edges(distances)

    def grow(node: int, parent: int, length: float) -> Branch:
        if node < len(names):
            return Branch(length, names[node])
        onward = [grow(each, node, gap) for each, gap in edges[node].items() if each != parent]
        return _fork(length, onward)

    a, b, rest = _midpoint(edges)
    return _fork(0, [grow(a, b, rest), grow(b, a, edges[a][b] - rest)])


def _fork(length: float, children: Sequence[Branch]) -> Branch:
    return Branch(length, children=tuple(sorted(children, key=lambda each: -len(each.leaves()))))


def _edges(distances: Floats) -> _Edges:
    edges: _Edges = defaultdict(dict)
    gaps, nodes = distances.copy(), list(range(len(distances)))

    def link(a: int, b: int, length: float) -> None:
        edges[a][b] = edges[b][a] = max(0.0, float(length))

    for fork in range(len(nodes), 2 * len(nodes) - 2):
        remoteness = gaps.sum(axis=1) / (len(nodes) - 2)
        scores = gaps - remoteness - remoteness[:, None]
        np.fill_diagonal(scores, np.inf)
        i, j = divmod(int(scores.argmin()), len(nodes))
        link(fork, nodes[i], (gaps[i, j] + remoteness[i] - remoteness[j]) / 2)
        link(fork, nodes[j], (gaps[i, j] + remoteness[j] - remoteness[i]) / 2)
        gaps[i] = gaps[:, i] = (gaps[i] + gaps[j] - gaps[i, j]) / 2
        gaps = np.delete(np.delete(gaps, j, axis=0), j, axis=1)
        nodes[i] = fork
        del nodes[j]
    link(nodes[0], nodes[1], gaps[0, 1])
    return edges


def _midpoint(edges: _Edges) -> tuple[int, int, float]:
    """The ends of the edge that holds the midpoint, and how far that is from the first."""
    _, path = _longest_path(edges, 0)
    length, path = _longest_path(edges, path[-1])
    rest = length / 2
    while len(path) > 2 and rest > edges[path[0]][path[1]]:
        rest -= edges[path[0]][path[1]]
        del path[0]
    return path[0], path[1], min(rest, edges[path[0]][path[1]])


def _longest_path(edges: _Edges, start: int, parent: int = -1) -> tuple[float, list[int]]:
    onward = [
        (gap + length, path)
        for node, gap in edges[start].items()
        if node != parent
        for length, path in [_longest_path(edges, node, start)]
    ]
    length, path = max(onward, default=(0.0, []))
    return length, [start, *path]


def draw(root: Branch) -> str:
    """A tree as SVG: the root on the left, the names in a column, close relatives in one colour."""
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


def _relative_entropies(texts: Sequence[str]) -> Floats:
    """For each pair, the extra bits a character that one text costs under the other's model.

    The two directions are averaged, so the matrix is symmetric.
    """
    coder = ContextCoder(count([[text] for text in texts], _ORDER))
    costs = np.concatenate([coder.costs([text]) / max(len(text), 1) for text in texts])
    extra = costs - costs.diagonal()[:, None]
    return np.asarray(np.maximum((extra + extra.T) / 2, 0))
