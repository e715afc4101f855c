"""Three ways to score how much a text reads like a sender. Each puts its threshold at 0."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.ngrams import Ints, Ngrams, code_points, count

_LONGEST_REFERENCE = 50_000
_MOST_OWN, _MOST_OTHERS, _MOST_LEFT_OUT = 4, 30, 40
_FOLDS, _PASSAGE = 5, 500


class AgainstBackground:
    """How much better the sender's texts explain a text than other writers' do."""

    _THRESHOLD, _CODE_WEIGHT, _FAINT_COSINE = 0.36, 2, 0.001

    def __init__(self, known: Sequence[str], writers: Sequence[Sequence[str]], order: int) -> None:
        # A longer reference explains any text better, so all are cut to one length.
        sender, wholes = " ".join(known), [" ".join(texts) for texts in writers]
        size = min(len(sender), len(" ".join(wholes)), _LONGEST_REFERENCE)
        quota = size * max(_MOST_OTHERS // len(wholes), 1)
        own = _stretches(sender, size, _MOST_OWN)
        others = _stretches(" ".join(whole[:quota] for whole in wholes), size, _MOST_OTHERS)
        ngrams = count([[each] for each in own + others], order)
        self._own, self._coder, self._cosines = len(own), ContextCoder(ngrams), _Cosines(ngrams)

    def scores(self, texts: Sequence[str]) -> Floats:
        saved = 1 - self._ratios(self._coder.costs(texts) + 1)
        nearer = np.log(self._ratios(self._cosines.of(texts) + self._FAINT_COSINE))
        return np.asarray(nearer + self._CODE_WEIGHT * saved - self._THRESHOLD)

    def _ratios(self, values: Floats) -> Floats:
        own, others = np.split(values, [self._own], axis=1)
        return np.asarray(own.mean(axis=1) / others.mean(axis=1))


class AgainstOwn:
    """What the sender's phrases save in coding a text, as a share of what they usually save."""

    _THRESHOLD, _LEAST_SAVING = 0.8, 0.02

    def __init__(self, known: Sequence[str], order: int) -> None:
        whole = " ".join(known)
        size = min(len(whole), _MOST_OWN * _LONGEST_REFERENCE) // _FOLDS + 1
        parts = _stretches(whole, size, _FOLDS)
        rests = [parts[:n] + parts[n + 1 :] for n in range(len(parts))]
        self._coder = ContextCoder(count([*rests, parts], order))
        usual = [
            self._savings(_stretches(part, _PASSAGE, _MOST_LEFT_OUT))[:, n]
            for n, part in enumerate(parts)
        ]
        self._usual = max(float(np.median(np.concatenate(usual))), self._LEAST_SAVING)

    def scores(self, texts: Sequence[str]) -> Floats:
        return self._savings(texts)[:, -1] / self._usual - self._THRESHOLD

    def _savings(self, texts: Sequence[str]) -> Floats:
        """The longest contexts against short ones, which know only the language."""
        costs = self._coder.costs_by_order(texts) + 1
        return np.asarray(1 - costs[-1] / costs[len(costs) // 4])


class Paper:
    """The mean DEFLATE ratio of the sender's messages, each left out in turn, less the text's."""

    def __init__(self, known: Sequence[str]) -> None:
        self._coder = DeflateCoder([known])
        if len(known) < _FOLDS:  # such as an archive in one file
            whole = " ".join(known)
            known = _stretches(whole, min(len(whole) // _FOLDS + 1, 2 * _PASSAGE), len(whole))
        tried = range(0, len(known), -(-len(known) // _MOST_LEFT_OUT))
        self._usual = np.mean(
            [_ratios(DeflateCoder([[*known[:n], *known[n + 1 :]]]), [known[n]]) for n in tried]
        )

    def scores(self, texts: Sequence[str]) -> Floats:
        return np.asarray(self._usual - _ratios(self._coder, texts))


def _ratios(coder: DeflateCoder, texts: Sequence[str]) -> Floats:
    """Bits a character. An empty text is charged like a byte that did not compress."""
    lengths = np.array([len(text) for text in texts])
    return np.where(lengths > 0, coder.costs(texts)[:, 0] / lengths.clip(min=1), 8.0)


class _Cosines:
    """TF-IDF on the longest n-grams: a phrase that few references have counts for more."""

    def __init__(self, ngrams: Ngrams) -> None:
        level = ngrams.levels[-1]
        numbers, owners = np.divmod(level.cells, ngrams.references)
        self._ngrams = ngrams
        self._rarity = 1 + np.log((1 + ngrams.references) / (1 + np.bincount(numbers)))
        self._references = self._vectors(owners, numbers, level.counts, ngrams.references).T.tocsr()

    def of(self, texts: Sequence[str]) -> Floats:
        points = code_points(texts)
        *_, numbers = self._ngrams.walk(points)
        rows, seen, width = np.cumsum(points == 0) - 1, numbers >= 0, max(len(self._rarity), 1)
        cells, counts = np.unique(rows[seen] * width + numbers[seen], return_counts=True)
        vectors = self._vectors(cells // width, cells % width, counts, len(texts))
        return np.asarray((vectors @ self._references).toarray())

    def _vectors(self, rows: Ints, numbers: Ints, counts: Ints, height: int) -> csr_array:
        weights = (1 + np.log(counts)) * self._rarity[numbers]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        return csr_array((weights, (rows, numbers)), shape=(height, len(self._rarity)))


def _stretches(text: str, size: int, most: int) -> list[str]:
    """Stretches of one size, spread evenly over the text."""
    number = min(max(round(len(text) / size), 1), most)
    starts = np.linspace(0, max(len(text) - size, 0), number, dtype=int)
    return [text[start : start + size] for start in starts]
