"""MinHash: short signatures that agree as often as two texts' shingles do, and an index of them."""

import hashlib

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint32]
HASHES = 128
_SHINGLE = 5  # bytes of UTF-8: five Latin letters, three Cyrillic or two Chinese ones
_BLOCK = 2048  # shingles hashed at once, so that a long text needs no more memory than a short one
_SLOTS = 4
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
# Not from a random generator, whose stream may change between releases of NumPy.
_FACTORS = np.frombuffer(hashlib.shake_128(b"minhash").digest(4 * HASHES), "<u4") | np.uint32(1)


def signature(data: bytes) -> Hashes:
    """The share of places at which two signatures agree estimates the Jaccard similarity."""
    shingles = _shingles(data)
    blocks = (shingles[start : start + _BLOCK] for start in range(0, len(shingles), _BLOCK))
    least: Hashes = np.min([(block[:, None] * _FACTORS).min(axis=0) for block in blocks], axis=0)
    return least


def _shingles(data: bytes) -> Hashes:
    size = max(1, len(data) - _SHINGLE + 1)
    words = np.ndarray(size, "<u8", data + bytes(8), strides=(1,))  # one starting at each byte
    mixed = ((words & np.uint64(256**_SHINGLE - 1)) + np.uint64(1)) * _SCRAMBLE
    mixed = (mixed ^ (mixed >> np.uint64(29))) * _SCRAMBLE
    return np.asarray(mixed >> np.uint64(32), np.uint32)


class Neighbours:
    """Finds, among the rows added so far, those whose signatures are like a row's.

    Rows meet when a band of two hashes agrees. A bucket keeps only its first few rows, so a phrase
    that every text shares cannot make the search quadratic.
    """

    def __init__(self, signatures: Hashes) -> None:
        self._signatures = signatures
        bands = signatures.view(np.uint64)
        self._buckets = np.empty(bands.shape, np.int32)
        total = 0
        for band, values in enumerate(bands.T):
            distinct, numbers = np.unique(values, return_inverse=True)
            self._buckets[:, band] = total + numbers
            total += len(distinct)
        self._rows = np.full((total, _SLOTS), -1, np.int32)
        self._filled = np.zeros(total, np.uint8)

    def add(self, row: int) -> None:
        buckets = self._buckets[row]
        buckets = buckets[self._filled[buckets] < _SLOTS]
        self._rows[buckets, self._filled[buckets]] = row
        self._filled[buckets] += 1

    def nearest(self, row: int, limit: int, similarity: float) -> list[int]:
        """Up to `limit` rows of at least this estimated similarity, the most alike first."""
        met = self._rows[self._buckets[row]]
        met = np.unique(met[met >= 0])
        alike = (self._signatures[met] == self._signatures[row]).mean(axis=1)
        best = np.argsort(-alike, kind="stable")[:limit]
        return [int(met[each]) for each in best if alike[each] >= similarity]
