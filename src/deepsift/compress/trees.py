"""A family tree of texts, after Benedetto, Caglioti and Loreto's "Language Trees and Zipping"."""

import re
from collections.abc import Sequence

from deepsift.compress.distances import relative_entropies
from deepsift.compress.drawing import draw
from deepsift.compress.joining import Branch, join_neighbours
from deepsift.errors import InputError
from deepsift.text.fold import fold

MOST_TEXTS = 200
_LONGEST = 20_000  # characters
# Control characters, and others that XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BARE_NAME = re.compile("[A-Za-z0-9.-]+")  # Newick reads an unquoted underscore as a space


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
    distances = relative_entropies([" ".join(fold(text[:_LONGEST]).split()) for text in texts])
    return Tree(join_neighbours(distances, [_UNWRITABLE.sub(" ", name) for name in names]))


def _newick(branch: Branch) -> str:
    if not branch.children:
        name = branch.name
        return name if _BARE_NAME.fullmatch(name) else "'" + name.replace("'", "''") + "'"
    parts = [f"{_newick(child)}:{child.length:.4f}" for child in branch.children]
    return f"({','.join(parts)})"
