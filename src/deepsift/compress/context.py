"""The context model: each character is coded given the few before it.

    p(x|h) = (max(n(hx) - 0.5, 0) + 8.5 D(h) p(x|h')) / (n(h) + 8 D(h))

n counts, D(h) is the number of different characters seen after h, and h' is h without its first
character. In bits, each further character of context adds an escape cost that depends only on h,
and takes off a gain that depends only on hx. So a text's cost is a sum over its n-grams, and a
batch of texts is coded by sparse matrix products.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from deepsift.compress.ngrams import Ints, Level, Ngrams, code_points, find

Floats = NDArray[np.float64]
_Singles = NDArray[np.float32]
_Table = csr_array | _Singles
_DISCOUNT, _CONCENTRATION = 0.5, 8
_DENSE_CELLS = 2_000_000  # a dense table is quicker, where it fits
_GATHERED_CELLS = 4_000_000  # so is copying a sparse table's rows, against multiplying by it


class ContextCoder:
    def __init__(self, ngrams: Ngrams) -> None:
        self._ngrams = ngrams
        first, width = ngrams.levels[0], ngrams.references
        pooled = np.bincount(first.cells // width, first.counts, len(ngrams.alphabet)) + 0.5
        self._pooled = np.append(pooled, 0.5) / (pooled.sum() + 0.5)  # the last is for unknown ones
        self._tables = list(self._build())

    def costs(self, texts: Sequence[str]) -> Floats:
        """Bits for each text under each reference: the mean over the upper half of the orders."""
        by_order = self.costs_by_order(texts)
        return np.asarray(by_order[len(by_order) // 2 :].mean(axis=0))

    def costs_by_order(self, texts: Sequence[str]) -> Floats:
        """Bits, in an array of orders by texts by references."""
        points = code_points(texts)
        at, size = np.flatnonzero(points), len(texts)
        rows = np.cumsum(points == 0)[at] - 1  # the text that each character belongs to
        contexts = np.zeros(len(at), np.int64)
        steps = np.zeros((len(self._tables), size, self._ngrams.references))
        for order, numbers in enumerate(self._ngrams.walk(points)):
            escapes, gains = self._tables[order]
            steps[order] = _add_up(escapes, contexts, rows, size)
            steps[order] -= _add_up(gains, numbers[at], rows, size)
            if not order:
                steps[0] -= np.bincount(rows, np.log2(self._pooled)[numbers[at]], size)[:, None]
            contexts = numbers[at - 1]
        return steps.cumsum(axis=0)

    def _build(self) -> Iterator[tuple[_Table, _Table]]:
        """For each order, the escape costs of its contexts and the gains of its n-grams."""
        width, letters = self._ngrams.references, len(self._ngrams.alphabet)
        below: Level | None = None
        suffixes, chances = np.zeros(letters, np.int64), self._pooled.astype(np.float32)
        for level in self._ngrams.levels:
            prefixes = level.keys // letters
            if below is None:
                lower = chances[level.cells // width]
            else:
                suffixes = find(below.keys, suffixes[prefixes] * letters + level.keys % letters)
                lower = chances[find(below.cells, _moved(level.cells, suffixes, width))]
            contexts, group = _groups(_moved(level.cells, prefixes, width))
            escapes, gains, chances = _smooth(level.counts, group, lower)
            yield (
                _table(contexts, escapes, len(below.keys) if below else 1, width),
                _table(level.cells, gains, len(level.keys), width),
            )
            below = level


def _moved(cells: Ints, numbers: Ints, width: int) -> Ints:
    """The cells of other n-grams, in the same references."""
    return cells + ((numbers - np.arange(len(numbers))) * width)[cells // width]


def _groups(values: Ints) -> tuple[Ints, NDArray[np.int32]]:
    """`np.unique` with its inverse, in less time and memory for values that are nearly sorted."""
    order = values.argsort(kind="stable")
    values = values[order]
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    group = np.empty(len(values), np.int32)
    group[order] = is_first.cumsum(dtype=np.int32) - 1
    return values[is_first], group


def _smooth(counts: Ints, group: NDArray[np.int32], lower: _Singles) -> tuple[_Singles, ...]:
    """Each context's escape cost; each cell's gain and its probability."""
    distinct = np.bincount(group).astype(np.float32)
    totals = np.bincount(group, counts).astype(np.float32) + _CONCENTRATION * distinct
    escape = (_CONCENTRATION + _DISCOUNT) * distinct / totals
    escaped = escape[group] * lower
    chances = (counts.astype(np.float32) - _DISCOUNT) / totals[group] + escaped
    return -np.log2(escape), np.log2(chances / escaped), chances


def _table(cells: Ints, values: _Singles, height: int, width: int) -> _Table:
    rows, columns = np.divmod(cells, width)
    starts = np.append(0, np.bincount(rows, minlength=height).cumsum())
    parts = values, columns.astype(np.int32), starts.astype(np.int32)
    table = csr_array(parts, shape=(height, width))
    return np.asarray(table.toarray(), np.float32) if height * width <= _DENSE_CELLS else table


def _add_up(table: _Table, numbers: Ints, rows: Ints, size: int) -> _Singles:
    seen = numbers >= 0
    starts = np.append(0, np.bincount(rows[seen], minlength=size).cumsum()).astype(np.int32)
    if isinstance(table, csr_array) and len(numbers) * table.shape[1] <= _GATHERED_CELLS:
        picked = table[numbers[seen]]
        merged = picked.data, picked.indices, picked.indptr[starts]
        return np.asarray(csr_array(merged, shape=(size, table.shape[1])).toarray(), np.float32)
    parts = np.ones(starts[-1], np.float32), numbers[seen].astype(np.int32), starts
    sums = csr_array(parts, shape=(size, table.shape[0])) @ table
    return sums if isinstance(sums, np.ndarray) else sums.toarray()
