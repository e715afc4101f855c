"""A page as the judge sees it: as a whole, and record by record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.text_features import TextFeatures, Vectorizer

Rule = Callable[[Sequence[str]], list[float]]  # fixed scores, in place of the learning judge's
_FEW = 1 / 3  # a list with no greater share of hits is a stranger's list, not the topic's


@dataclass(frozen=True, slots=True)
class Part:
    features: TextFeatures
    ruled: float | None


@dataclass(frozen=True, slots=True)
class PageFeatures:
    whole: Part
    records: Sequence[Part] = ()

    def score(self, judge: Judge) -> float:
        return judge.score(self.whole.features) if self.whole.ruled is None else self.whole.ruled

    def record_scores(self, judge: Judge) -> list[float]:
        judged = judge.record_scores([part.features for part in self.records])
        return [
            b if a.ruled is None else a.ruled for a, b in zip(self.records, judged, strict=True)
        ]


class FeatureExtractor:
    """Makes notes under one topic's keywords and rule."""

    def __init__(self, vectorizer: Vectorizer, rule: Rule | None) -> None:
        self._vectorizer, self._rule = vectorizer, rule
        self._untaught = Judge()

    def of_page(self, title: str, text: str) -> PageFeatures:
        ruled = self._rule([f"{title}\n{text}"])[0] if self._rule else None
        return PageFeatures(Part(self._vectorizer.page(title, text), ruled))

    def of_results(self) -> PageFeatures:
        """A search page says nothing as a whole."""
        return PageFeatures(Part(self._vectorizer.snippet(""), 0.0))

    def with_records(
        self, page_features: PageFeatures, title: str, text: str, records: Sequence[str]
    ) -> PageFeatures:
        """A few bad listings are no evidence against the list that carries them."""
        ruled = self._rule(records) if self._rule and records else [None] * len(records)
        parts = [Part(self._vectorizer.snippet(a), b) for a, b in zip(records, ruled, strict=True)]
        alone = PageFeatures(page_features.whole, parts).record_scores(self._untaught)
        hits = [record for record, score in zip(records, alone, strict=True) if score >= KEEP]
        if 0 < len(hits) <= _FEW * len(records) and page_features.whole.ruled != 0:
            page_features = self.of_page(title, _without(text, hits))
        return PageFeatures(page_features.whole, parts)


def _without(text: str, passages: Sequence[str]) -> str:
    """The passages come in the order of the text, each on one line."""
    text, rest, done = " ".join(text.split()), [], 0
    for passage in passages:
        if (start := text.find(passage, done)) >= 0:
            rest.append(text[done:start])
            done = start + len(passage)
    return "".join([*rest, text[done:]])
