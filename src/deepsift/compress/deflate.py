"""The paper's coder: what DEFLATE (LZ77 and Huffman codes) needs for a text after a reference."""

import zlib
from collections.abc import Sequence

import numpy as np

from deepsift.compress.context import Floats

_SHARD = 32_000  # DEFLATE looks back 32 KiB, less zlib's look-ahead and the text itself
_MOST_SHARDS = 8


class DeflateCoder:
    """Each reference is a list of texts, and is compressed once, in advance."""

    def __init__(self, references: Sequence[Sequence[str | bytes]]) -> None:
        self._primed = [[_Primed(shard) for shard in _shards(texts)] for texts in references]

    def costs(self, texts: Sequence[str | bytes]) -> Floats:
        """Bits for each text under each reference.

        The mean over a long reference's shards also breaks the ties between whole bytes.
        """
        data = [as_bytes(text) for text in texts]
        costs = np.zeros((len(data), len(self._primed)))
        for column, shards in enumerate(self._primed):
            costs[:, column] = np.mean([[a.cost(each) for each in data] for a in shards], axis=0)
        return costs


class _Primed:
    """zlib's state after a shard. The shard's block is closed, so only the text's is coded."""

    def __init__(self, shard: bytes) -> None:
        self._state = zlib.compressobj(9, zlib.DEFLATED, -zlib.MAX_WBITS)
        self._state.compress(shard)
        self._state.flush(zlib.Z_SYNC_FLUSH)

    def cost(self, data: bytes) -> int:
        state = self._state.copy()
        return 8 * (len(state.compress(data)) + len(state.flush())) if data else 0


def as_bytes(text: str | bytes) -> bytes:
    return text.encode("utf-8", "surrogatepass") if isinstance(text, str) else text


def _shards(texts: Sequence[str | bytes]) -> list[bytes]:
    """Full windows, spread evenly over the reference. They overlap rather than fall short."""
    whole = b"\n".join(map(as_bytes, texts))
    number = int(np.clip(-(-len(whole) // _SHARD), 1, _MOST_SHARDS))
    starts = np.linspace(0, max(len(whole) - _SHARD, 0), number, dtype=int)
    return [whole[start : start + _SHARD] for start in starts]
