import numpy as np
import pytest

from deepsift.compress.trees import join_neighbours


def path_lengths(branch, found):
    """Each leaf's distance from the branch's start. Pairs of leaves are put in `found`."""
    if not branch.children:
        return {branch.name: branch.length}
    left, right = (path_lengths(child, found) for child in branch.children)
    found |= {(a, b): left[a] + right[b] for a in left for b in right}
    return {name: depth + branch.length for name, depth in (left | right).items()}


@pytest.mark.parametrize("size", [2, 3, 4, 9, 30])
def test_distances_along_a_tree_are_recovered_exactly(size):
    rng = np.random.default_rng(size)
    distances, parts = np.zeros((size, size)), list(np.eye(size, dtype=bool))
    while len(parts) > 1:
        a, b = (parts.pop(rng.integers(len(parts))) for _ in range(2))
        for part in (a, b):
            distances += rng.uniform(0.1, 2) * (part != part[:, None])
        parts.append(a | b)
    root, found = join_neighbours(distances, [str(leaf) for leaf in range(size)]), {}
    path_lengths(root, found)
    assert len(found) == size * (size - 1) // 2
    assert found == pytest.approx({(a, b): distances[int(a), int(b)] for a, b in found})
    assert [child.depth() for child in root.children] == pytest.approx([distances.max() / 2] * 2)
