"""Whether a text reads like messages that are known to be its supposed sender's.

There are three ways to score that. Each puts its threshold at 0.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.context import ContextCoder, Floats
from deepsift.compress.deflate import DeflateCoder
from deepsift.compress.language import identify_languages
from deepsift.compress.ngrams import Ints, Ngrams, code_points, count
from deepsift.compress.prediction import UNKNOWN, Prediction
from deepsift.errors import InputError

Method = Literal["auto", "paper"]
Result = Literal["consistent", "inconsistent", "insufficient evidence"]

# In characters. One of Chinese, Japanese or Korean counts as three.
_SHORTEST_TEXT, _SHORTEST_SET, _SHORTEST_ARCHIVE = 200, 2000, 10_000
_DENSE_LANGUAGES, _DENSITY = ("zh", "ja", "ko"), 3
_FEWEST_MESSAGES = 5  # unless they amount to an archive
_LONGEST_TEXT, _BATCH = 10_000, 200
_SURE = 0.9
_LONGEST_REFERENCE = 50_000
_MOST_OWN, _MOST_OTHERS, _MOST_LEFT_OUT = 4, 30, 40
_FOLDS, _PASSAGE = 5, 500


@dataclass(frozen=True, slots=True)
class Verification:
    score: float  # higher is more alike; the threshold is 0
    result: Result
    reason: str


def verify(
    texts: Sequence[str],
    known: Sequence[str],
    *,
    background: Mapping[str, Sequence[str]] | None = None,
    method: Method = "auto",
) -> list[Verification]:
    """Compare each text with a sender's `known` texts. `background` maps other writers to theirs.

    Topic counts as well as style, so a result is a lead and no proof of who wrote a text.
    """
    return Verifier(known, background=background, method=method).verify(texts)


class Verifier:
    """One sender, learned once for any number of texts."""

    def __init__(
        self,
        known: Sequence[str],
        *,
        background: Mapping[str, Sequence[str]] | None = None,
        method: Method = "auto",
    ) -> None:
        if method not in get_args(Method):
            raise InputError(f"There is no method {method!r}. Choose auto or paper.")
        known = _distinct(known)
        if not known:
            raise InputError("The known messages hold no text. Give some that the sender wrote.")
        self._language = _main_language(known)
        self._density = _DENSITY if self._language in _DENSE_LANGUAGES else 1
        self._lack = self._lack_in_known(known)
        order = 3 if self._language in _DENSE_LANGUAGES else 6
        self._scorer: Paper | AgainstOwn | AgainstBackground
        if method == "paper":
            self._scorer, self._measure = Paper(known), "the sender's mean ratio"
        elif background is None:
            self._scorer, self._measure = AgainstOwn(known, order), "the sender's own texts only"
        else:
            writers = self._comparable(_others(background, set(known)))
            self._scorer, self._measure = AgainstBackground(known, writers, order), "the background"

    def verify(self, texts: Sequence[str]) -> list[Verification]:
        texts = [text[:_LONGEST_TEXT] for text in _tidy(texts)]
        batches = (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
        return [
            self._judge(text, round(float(score), 4), language)
            for batch in batches
            for text, score, language in zip(
                batch, self._scorer.scores(batch), identify_languages(batch), strict=True
            )
        ]

    def _judge(self, text: str, score: float, language: Prediction) -> Verification:
        if lack := self._lack or self._lack_in_text(text, language):
            return Verification(score, "insufficient evidence", lack)
        if score >= 0:
            return Verification(score, "consistent", f"like the sender, judged by {self._measure}")
        return Verification(score, "inconsistent", f"unlike the sender, judged by {self._measure}")

    def _lack_in_text(self, text: str, language: Prediction) -> str:
        if language.label != UNKNOWN and self._is_foreign(language):
            return f"another language: {language.label}, while the sender's is {self._language}"
        if len(text) < (least := _SHORTEST_TEXT // self._density):
            return f"short text: {len(text)} of the {least} characters needed"
        return "no words in the sender's language" if self._is_foreign(language) else ""

    def _lack_in_known(self, known: Sequence[str]) -> str:
        size = sum(map(len, known))
        least, archive = _SHORTEST_SET // self._density, _SHORTEST_ARCHIVE // self._density
        if size >= (least if len(known) >= _FEWEST_MESSAGES else archive):
            return ""
        return (
            f"few known messages: {len(known)} with {size} characters; give {_FEWEST_MESSAGES} "
            f"with {least} in all, or fewer with {archive}"
        )

    def _comparable(self, writers: list[list[str]]) -> list[list[str]]:
        """Beside writers of another language, anyone would read like the sender."""
        languages = iter(identify_languages([text for texts in writers for text in texts]))
        kept = [[a for a in texts if not self._is_foreign(next(languages))] for texts in writers]
        if sum(len(text) for texts in kept for text in texts) >= _SHORTEST_SET // self._density:
            return [texts for texts in kept if texts]
        self._lack = (
            self._lack or f"too little background in the sender's language, {self._language}"
        )
        return writers

    def _is_foreign(self, language: Prediction) -> bool:
        is_sure = language.probability >= _SURE or language.label == UNKNOWN
        return is_sure and language.label != self._language


def _others(background: Mapping[str, Sequence[str]], known: set[str]) -> list[list[str]]:
    writers = [[a for a in _distinct(texts) if a not in known] for texts in background.values()]
    if not any(writers):
        raise InputError(
            "The background holds no text but the known messages. "
            "Give texts by other writers, or leave it out."
        )
    return [texts for texts in writers if texts]


def _main_language(texts: Sequence[str]) -> str:
    sizes: Counter[str] = Counter()
    for text, language in zip(texts, identify_languages(texts), strict=True):
        sizes[language.label] += len(text)
    return sizes.most_common(1)[0][0]


def _distinct(texts: Iterable[str]) -> list[str]:
    """A repeated message would make the sender look easier to predict than they are."""
    return list(dict.fromkeys(filter(None, _tidy(texts))))


def _tidy(texts: Iterable[str]) -> list[str]:
    """Line breaks and composed accents are the mail program's doing, not the writer's."""
    if isinstance(texts, str):
        raise TypeError("Expected a list of texts: write [text].")
    return [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]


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
