"""Entropy and relative entropy from code lengths, in bits a character (a byte, for bytes)."""

from collections.abc import Sequence
from statistics import fmean

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.huffman import HuffmanCoder
from deepsift.compress.models import order_for
from deepsift.compress.ngrams import count
from deepsift.errors import InputError

_PARTS, _LONGEST_EXCERPT = 5, 4000


def entropy(data: str | bytes, *, method: str = "deflate") -> float:
    """The compressed length over the length. `context` codes each fifth given the others."""
    if not data:
        raise InputError("Empty data has no entropy. Pass at least one character.")
    if method != "context":
        return float(_costs([[]], data, method)[0]) / len(data)
    size = -(-len(data) // _PARTS)
    parts = [data[at : at + size] for at in range(0, len(data), size)]
    costs = [_costs([parts[:at] + parts[at + 1 :]], a, method)[0] for at, a in enumerate(parts)]
    return fmean(costs) * len(parts) / len(data)


def relative_entropy(
    reference: str | bytes, other: str | bytes, *, method: str = "deflate"
) -> float:
    """What the end of `other` costs more after `reference` than after the rest of `other`.

    S_AB = (Δ_Ab − Δ_Bb) / |b|. It is an estimate, and can fall below 0 for like texts.
    """
    size = min(len(other) // _PARTS, _LONGEST_EXCERPT)
    if not reference or not size:
        raise InputError(f"Pass a reference, and another text of at least {_PARTS} characters.")
    foreign, own = _costs([[reference], [other[:-size]]], other[-size:], method)
    return float(foreign - own) / size


def _costs(references: Sequence[Sequence[str | bytes]], data: str | bytes, method: str) -> Floats:
    coder: DeflateCoder | HuffmanCoder
    if method == "context":
        texts = [[_text(text) for text in each] for each in references]
        ngrams = count(texts, order_for([*texts[0], _text(data)]))
        return ContextCoder(ngrams).costs([_text(data)]).ravel()
    if method not in ("deflate", "huffman"):
        raise InputError(f"There is no method {method!r}. Choose from deflate, huffman, context.")
    coder = DeflateCoder(references) if method == "deflate" else HuffmanCoder(references)
    return coder.costs([data]).ravel()


def _text(data: str | bytes) -> str:
    if isinstance(data, bytes):
        raise InputError("The method 'context' takes text. For bytes, use deflate or huffman.")
    return data
