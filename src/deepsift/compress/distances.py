"""How far apart texts are, by how little one helps to compress another."""

import lzma
import zlib
from collections.abc import Sequence

import numpy as np

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.ngrams import count

_WINDOW = 30_000  # DEFLATE cannot refer to anything much further back
_EMPTY_STREAM = 2
_ORDER = 3


def compression_distance(a: bytes, b: bytes) -> float:
    """max(C(a|b), C(b|a)) / max(C(a), C(b)): near 0 for copies, near 1 for unrelated texts."""
    if a == b:
        return 0.0
    if max(len(a), len(b)) > _WINDOW:
        smaller, larger = sorted((_lzma_size(a), _lzma_size(b)))
        return (_lzma_size(a + b) - smaller) / larger
    alone = max(_deflate_size(a), _deflate_size(b), 1)
    return max(_deflate_size(a, after=b), _deflate_size(b, after=a)) / alone


def _deflate_size(data: bytes, after: bytes = b"") -> int:
    # With fixed codes, a message pays for no table of its own, so only shared passages count.
    coder = zlib.compressobj(wbits=-15, memLevel=5, strategy=zlib.Z_FIXED, zdict=after)
    return len(coder.compress(data) + coder.flush()) - _EMPTY_STREAM


def _lzma_size(data: bytes) -> int:
    settings = {"id": lzma.FILTER_LZMA2, "preset": 1, "dict_size": max(len(data), 4096)}
    return len(lzma.compress(data, lzma.FORMAT_RAW, filters=[settings]))


def relative_entropies(texts: Sequence[str]) -> Floats:
    """For each pair, the extra bits a character that one text costs under the other's model.

    The two directions are averaged, so the matrix is symmetric.
    """
    coder = ContextCoder(count([[text] for text in texts], _ORDER))
    costs = np.concatenate([coder.costs([text]) / max(len(text), 1) for text in texts])
    extra = costs - costs.diagonal()[:, None]
    return np.asarray(np.maximum((extra + extra.T) / 2, 0))
