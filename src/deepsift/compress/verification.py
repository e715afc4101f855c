"""Whether a text reads like messages that are known to be its supposed sender's."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from deepsift.compress.language import identify_languages
from deepsift.compress.likeness import AgainstBackground, AgainstOwn, Paper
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
