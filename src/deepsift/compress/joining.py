"""Neighbour joining (Saitou and Nei, 1987): from a matrix of distances to a tree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from deepsift.compress.context import Floats

_Edges = dict[int, dict[int, float]]  # for each node, its neighbours and how far they are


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
