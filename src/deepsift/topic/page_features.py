"""A page as the judge sees it: as a whole, and record by record."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from deepsift.page.parse import Page
from deepsift.topic.clues import Clues, clues_of, for_engines
from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.skimming import DULL
from deepsift.topic.text_features import TextFeatures, Vectorizer

Rule = Callable[[Sequence[str]], list[float]]  # fixed scores, in place of the learning judge's
_FEW = 1 / 3  # a list with no greater share of hits is a stranger's list, not the topic's


@dataclass(frozen=True, slots=True)
class Part:
    features: TextFeatures
    ruled: float | None
    clues: Clues | None = None  # they cost more, so only a search for scams has them


@dataclass(frozen=True, slots=True)
class PageFeatures:
    whole: Part
    records: Sequence[Part] = ()

    def score(self, judge: Judge) -> float:
        whole = self.whole
        if whole.ruled is not None:
            return whole.ruled
        if judge.suspicion and whole.clues:
            return judge.suspicion.score(whole.clues)
        return judge.score(whole.features)

    def is_dull(self, judge: Judge) -> bool:
        """It has no trace of a keyword, and its words are not the topic's."""
        return not any(self.whole.features.hits) and judge.score(self.whole.features) < DULL

    def skimmed(self) -> "PageFeatures":
        return replace(self, whole=replace(self.whole, clues=None))

    def record_scores(self, judge: Judge, score: float = 1) -> list[float]:
        """On a page that is no scam by its `score`, a headline about scams is none either."""
        judged = judge.record_scores([part.features for part in self.records])
        for at, part in enumerate(self.records):
            if part.ruled is not None:
                judged[at] = part.ruled
            elif judge.suspicion and part.clues and score < KEEP:
                judged[at] = min(judged[at], judge.suspicion.score(part.clues))
        return judged


class FeatureExtractor:
    """Makes notes under one topic's keywords and rule."""

    def __init__(
        self, vectorizer: Vectorizer, rule: Rule | None, *, unguided: bool = False
    ) -> None:
        self._is_unguided = unguided
        self._vectorizer, self._rule = vectorizer, rule
        self._untaught = Judge()

    def of_page(self, page: Page, *, clued: bool = False) -> PageFeatures:
        features = self._vectorizer.page(page.title, page.text, for_engines(page))
        if self._rule:
            return PageFeatures(Part(features, self._rule([f"{page.title}\n{page.text}"])[0]))
        clues = clues_of(page, features, self._vectorizer) if clued else None
        if clues and self._is_unguided:
            clues = replace(clues, is_unguided=True)
        return PageFeatures(Part(features, None, clues))

    def of_results(self) -> PageFeatures:
        """A search page says nothing as a whole."""
        return PageFeatures(Part(self._vectorizer.snippet(""), 0.0))

    def with_records(self, found: PageFeatures, page: Page, records: Sequence[str]) -> PageFeatures:
        """A few bad listings are no evidence against the list that carries them."""
        ruled = self._rule(records) if self._rule and records else [None] * len(records)
        parts = [Part(self._vectorizer.snippet(a), b) for a, b in zip(records, ruled, strict=True)]
        alone = PageFeatures(found.whole, parts).record_scores(self._untaught)
        hits = [at for at, score in enumerate(alone) if score >= KEEP]
        clued = found.whole.clues is not None
        for at in hits if clued else ():
            clues = clues_of(Page("", "", records[at]), parts[at].features, self._vectorizer)
            parts[at] = replace(parts[at], clues=clues)
        if 0 < len(hits) <= _FEW * len(records) and found.whole.ruled != 0:
            rest = _without(page.text, [records[at] for at in hits])
            found = self.of_page(replace(page, text=rest), clued=clued)
        return PageFeatures(found.whole, parts)


def _without(text: str, passages: Sequence[str]) -> str:
    """The passages come in the order of the text, each on one line."""
    text, rest, done = " ".join(text.split()), [], 0
    for passage in passages:
        if (start := text.find(passage, done)) >= 0:
            rest.append(text[done:start])
            done = start + len(passage)
    return "".join([*rest, text[done:]])
