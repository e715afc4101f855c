"""What a crawl knows of its topic, and how it learns from the pages that it has fetched."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from deepsift.crawl.learning import scams
from deepsift.crawl.learning.features import FeatureCache
from deepsift.options import CrawlOptions
from deepsift.page.parse import Page
from deepsift.page.records import Record
from deepsift.store import frontier, pages, subjects, topics, verdicts
from deepsift.store.db.database import Transaction
from deepsift.store.pages import PageState
from deepsift.store.records import ScoredRecord
from deepsift.text.urls import host_of
from deepsift.topic import judge, model
from deepsift.topic.cooccurrence import Cooccurrence, is_telling
from deepsift.topic.feedback import Judgement, corrected
from deepsift.topic.judge import KEEP, Label
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.leads import Lead
from deepsift.topic.overrides import Overrides, VerdictValue
from deepsift.topic.page_features import PageFeatures
from deepsift.topic.ranking import Ranker
from deepsift.topic.skimming import DULL, SiteYield
from deepsift.topic.suspicion import seeks_scams
from deepsift.topic.text_features import TextFeatures, Vectorizer
from deepsift.topic.vectors import Floats
from deepsift.topic.word_odds import WordOdds

_FIRST, _LAST = 500, 1000  # the pages that it learns from
_TELLING = 4
_RECENT = 20
_MAX_LIBRARY = 300  # beyond it, no more words are proposed from pages


@dataclass(frozen=True)
class FitResult:
    ranker: Ranker
    pages: Sequence[PageState]
    scores: Sequence[float]
    records: Sequence[Sequence[float]]  # the scores of each page's records
    keywords: Sequence[TopicKeyword]
    lean: VerdictValue | None  # what the verdicts say that it is the first to follow
    model: bytes

    def among(self, chosen: Sequence[bool]) -> "FitResult":
        pages, scores = list(compress(self.pages, chosen)), list(compress(self.scores, chosen))
        return replace(self, pages=pages, scores=scores, records=[*compress(self.records, chosen)])


class Learner:
    def __init__(
        self, tx: Transaction, topic: int, options: CrawlOptions, cache: FeatureCache | None = None
    ) -> None:
        self._topic = topic
        self._by_count, self._keeps_all = options.strategy == "paper", options.keep == "all"
        seek = "scams" if options.brand and options.seek == "auto" else options.seek
        self._seek = "subject" if self._by_count or options.bank_labels else seek
        self.feature_cache = cache or FeatureCache(tx, topic, options)
        self.ranker, self.version = Ranker(), 0
        self.overrides, self.revision = Overrides(), -1
        self.skimmed = 0  # pages since the last fit
        self.sync(tx)
        self.reload_verdicts(tx)

    @property
    def has_subject(self) -> bool:
        return self.feature_cache.has_subject

    @property
    def seeks_scams(self) -> bool:
        return self.ranker.judge.suspicion is not None

    @property
    def has_confirmed_site(self) -> bool:
        return "relevant" in self.overrides.sites.values()

    @property
    def hunts_sites(self) -> bool:
        """Whether another site is worth more than another page."""
        return self.seeks_scams or self.has_confirmed_site

    @property
    def vectorizer(self) -> Vectorizer:
        return self.feature_cache.vectorizer

    def keeps(self, score: float) -> bool:
        return self._keeps_all or score >= KEEP

    def keeps_page(self, lead: Lead, score: float) -> bool:
        return self.overrides.keeps(lead, self.keeps(score))

    def skim(self, lead: Lead, page: Page) -> float | None:
        """The score of a page that a glance shows to be dull. None for any other."""
        score = None
        if self._is_skimmable(lead):
            score = self.feature_cache.skim(lead, page, self.ranker.judge)
        self.skimmed += score is not None
        return score

    def _is_skimmable(self, lead: Lead) -> bool:
        is_chosen = (
            lead.is_urgent or lead.trial is not None or self.overrides.of(lead) == "relevant"
        )
        return self.feature_cache.may_skim and not is_chosen

    def full_score(
        self, id: int, page: Page, found: Sequence[Record]
    ) -> tuple[float, list[ScoredRecord]]:
        texts = [record.text for record in found]
        score, parts = self.feature_cache.full_score(id, page, texts, self.ranker.judge)
        return score, [ScoredRecord(a, b, self.keeps(b)) for a, b in zip(found, parts, strict=True)]

    def reload_verdicts(self, tx: Transaction) -> bool:
        """Take up new verdicts and exclusions, and say whether there were any."""
        before, self.revision = self.revision, topics.revision(tx, self._topic)
        if before != self.revision:
            self.overrides = verdicts.overrides(tx, self._topic)
        return before != self.revision

    def sync(self, tx: Transaction) -> None:
        """Take up a model that another process has saved."""
        if newer := topics.newer_model(tx, self._topic, self.version):
            self.version, self.ranker = newer[0], model.load(newer[1])

    def snippet_score(self, text: str) -> float:
        return self.ranker.judge.record_scores([self.vectorizer.snippet(text)])[0]

    def telling_words(self, text: str) -> list[str]:
        """The few words of a text that most speak for the topic."""
        vectorizer, weights = self.vectorizer, self.ranker.judge.weights
        slots, vocabulary = vectorizer.snippet(text).vector.slots, vectorizer.vocabulary
        best = slots[np.argsort(-weights[slots])[: 2 * _TELLING]].tolist()
        words = [vocabulary.names[slot] for slot in best if slot and weights[slot] > 0]
        known = vectorizer.snippet(" ".join(self.feature_cache.decided)).vector.slots
        return [a for a in words if is_telling(a) and vocabulary[a] not in known][:_TELLING]

    def fit(self, tx: Transaction) -> FitResult | None:
        """Fit everything anew. This only reads; `apply_fit` makes it count."""
        library = self.feature_cache.read_library(tx)
        sample = self._suspects(pages.sample(tx, self._topic, _FIRST, _LAST, ()))
        size = len(sample)
        sample += self._judged_beyond(tx, sample)
        leads = [page.lead for page in sample]
        is_scams = self._seeks_scams(tx, sample[:size])
        dull = self._load(tx, sample, clued=is_scams)
        features = self.feature_cache.features_of(tx, sample)
        features = [
            b.skimmed() if a.id in dull else b for a, b in zip(leads, features, strict=True)
        ]
        examples, brand = self.feature_cache.examples, self.feature_cache.brand
        brand.keep_only(leads)
        texts = [a.whole.features for a in features] + [a.features for a, _ in examples]
        if not texts:
            return None
        fit_judge = self._fit_scams if is_scams else self._fit_subject
        fitted, scores = fit_judge(sample, features, size)
        scores = np.array([brand.score(a.id, b) for a, b in zip(leads, scores, strict=True)])
        scores = np.append(self._overruled(scores, leads, features), [a for _, a in examples])
        kept = [text for text, score in zip(texts, scores, strict=True) if score >= KEEP]
        by_id = dict(zip((lead.id for lead in leads), scores.tolist(), strict=False))
        ranker = self._ranker(tx, fitted, by_id, leads, _word_odds(leads, texts, scores))
        counts = Cooccurrence(kept, self.vectorizer)
        words = self._keywords(library, counts, fitted, len(texts) - len(kept))
        parts = [
            brand.record_scores(lead.id, each.record_scores(fitted, score))
            for lead, each, score in zip(leads, features, scores, strict=False)
        ]
        lean = self.overrides.lean_since(self.ranker.last_verdict)
        ranker = replace(ranker, last_verdict=max(self.overrides.log, default=0))
        judged = sample, scores[: len(sample)].tolist(), parts
        return FitResult(ranker, *judged, words, lean, model.dump(ranker))

    def touches_fates(self, fit: FitResult) -> list[bool]:
        """For each of its pages, whether more than the score may change."""
        return [
            bool(parts) or page.kept != keep or (keep and not page.archived)
            for page, score, parts in zip(fit.pages, fit.scores, fit.records, strict=True)
            for keep in [self.keeps_page(page.lead, score)]
        ]

    def apply_fit(self, tx: Transaction, fit: FitResult) -> None:
        self.save_model(tx, fit)
        self.save_words(tx, fit)

    def save_model(self, tx: Transaction, fit: FitResult) -> None:
        self.version = topics.save_model(tx, self._topic, fit.model)
        self.ranker = fit.ranker
        self.feature_cache.brand.save(tx)

    def save_words(self, tx: Transaction, fit: FitResult) -> None:
        # A word that a person gave, and has removed during the fit, must not come back.
        known = {each.key for each in subjects.keywords(tx, self._topic)}
        words = [each for each in fit.keywords if each.key in known or each.state == "proposed"]
        subjects.save_keywords(tx, self._topic, words, "weight", "w_ij")

    def _load(self, tx: Transaction, sample: Sequence[PageState], *, clued: bool) -> set[int]:
        """Gives the pages that need no clues. That is told anew from what is stored, so that every
        process learns the same, and a skimmed page is read in full once it has come to matter.
        """
        cache, judge = self.feature_cache, self.ranker.judge
        spared = [a for a in _skimmable(sample) if self._is_skimmable(a.lead)] if clued else []
        cache.load(tx, spared)
        found = zip(spared, cache.loaded(spared), strict=True)
        dull = {page.lead.id for page, features in found if features.is_dull(judge)}
        cache.load(tx, [page for page in sample if page.lead.id not in dull], clued=clued)
        return dull

    def _judged_beyond(self, tx: Transaction, sample: Sequence[PageState]) -> list[PageState]:
        """They teach by their verdicts alone. In the fit, they could move any score either way."""
        late = self.feature_cache.brand.catch_up(tx)  # these only need new scores
        ids = {*[*self.overrides.pages][-_FIRST:], *late} - {page.lead.id for page in sample}
        return self._suspects(pages.sample(tx, self._topic, 0, 0, ids))

    def _suspects(self, sample: Sequence[PageState]) -> list[PageState]:
        """The brand's own pages teach nothing: called honest, they would clear their copies."""
        return [page for page in sample if not self.overrides.role(host_of(page.lead.url))]

    def _seeks_scams(self, tx: Transaction, sample: Sequence[PageState]) -> bool:
        """Verdicts have no say in it, as the other judge could move any score either way."""
        cache = self.feature_cache
        if cache.is_unguided or self._seek != "auto":
            return cache.is_unguided or self._seek == "scams"
        self._load(tx, sample, clued=self.ranker.judge.suspicion is not None)
        shown = cache.clues_of(tx, scams.witnesses(sample, cache.loaded(sample)))
        shown += [part.clues for part, relevant in cache.examples if relevant and part.clues]
        return seeks_scams(
            self.vectorizer.snippet(" ".join(self.vectorizer.keywords)).vector, shown
        )

    def _fit_scams(
        self, sample: Sequence[PageState], features: Sequence[PageFeatures], size: int
    ) -> tuple[judge.Judge, Floats]:
        """The suspicion scores the pages. From it the judge learns which links to trust."""
        rows = [at for at, each in enumerate(features) if each.whole.clues]
        leads = [sample[at].lead for at in rows]
        # A skimmed page keeps its low score.
        before, after = np.array([[page.score for page in sample]] * 2, float).clip(max=DULL / 2)
        suspicion, before[rows], after[rows] = scams.fit(
            [each.whole.clues for each in features if each.whole.clues],
            [self.overrides.label(lead) for lead in leads],
            [
                (part.clues, relevant)
                for part, relevant in self.feature_cache.examples
                if part.clues
            ],
            sum(at < size for at in rows),
        )
        known = map(self.feature_cache.brand.score, (a.lead.id for a in sample), before.tolist())
        fitted, _ = self._fit_subject(sample, features, size, list(known))
        return replace(fitted, suspicion=suspicion), after

    def _fit_subject(
        self,
        sample: Sequence[PageState],
        features: Sequence[PageFeatures],
        size: int,
        known: Sequence[float | None] = (),
    ) -> tuple[judge.Judge, Floats]:
        """What the first `size` pages, the keywords and the examples teach, then the verdicts."""
        examples, wholes = self.feature_cache.examples, [each.whole for each in features[:size]]
        texts = [a.features for a in wholes] + [a.features for a, _ in examples]
        ruled = known[:size] or [a.ruled for a in wholes]
        labels = [Label(None if score is None else score >= KEEP) for score in ruled]
        labels += [Label(relevant, by_person=True) for _, relevant in examples]
        links = self.feature_cache.link_matrix([page.lead for page in sample[:size]])
        templates = [
            (b.ruled is None and a.template) or -a.lead.id
            for a, b in zip(sample, wholes, strict=False)
        ]
        templates += range(len(examples))  # each is unlike any other
        fitted, scores = judge.fit(texts, labels, links, templates)
        return self._corrected(fitted, scores[:size], [page.lead for page in sample], features)

    def _corrected(
        self,
        fitted: judge.Judge,
        scores: Floats,
        leads: Sequence[Lead],
        features: Sequence[PageFeatures],
    ) -> tuple[judge.Judge, Floats]:
        """Add what the verdicts teach. The pages that were fitted, and have scores, come first."""
        texts, size = [each.whole.features for each in features], len(scores)
        guesses = [*scores.tolist(), *(each.score(fitted) for each in features[size:])]
        judgements = [
            Judgement(text, guess, relevant, lead.id in self.overrides.pages)
            for lead, text, guess in zip(leads, texts, guesses, strict=True)
            if (relevant := self.overrides.label(lead)) is not None
        ]
        fitted, scores = corrected(fitted, texts[:size], scores, judgements)
        return fitted, np.append(scores, guesses[size:])

    def _overruled(
        self, scores: Floats, leads: Sequence[Lead], features: Sequence[PageFeatures]
    ) -> Floats:
        labels = map(self.overrides.label, leads)
        fixed = [b.whole.ruled if a is None else a for a, b in zip(labels, features, strict=True)]
        return np.array([b if a is None else a for a, b in zip(fixed, scores, strict=True)], float)

    def _ranker(
        self,
        tx: Transaction,
        fitted: judge.Judge,
        scores: Mapping[int, float],
        leads: list[Lead],
        words: WordOdds,
    ) -> Ranker:
        """A lead that is not on topic itself still pays if it leads to pages that are."""
        recent = [lead.priority for lead in leads[-_RECENT:] if 0 < lead.priority < 1]
        margin = self.ranker.margin
        if len(recent) > _RECENT / 2:
            margin = min(1.2 * float(np.median(recent)), 0.35)
        meaning = self._meaning(scores, leads)
        ranker = Ranker(fitted, scores, meaning=meaning, margin=margin, words=words)
        found: defaultdict[int | None, float] = defaultdict(float)
        kept = [(lead.parent, scores[lead.id]) for lead in leads if scores[lead.id] >= KEEP]
        for parent, chance in kept + frontier.top_priorities(tx, self._topic, margin):
            found[parent] += chance
        leads = leads + frontier.without_page(tx, self._topic, _LAST // 4)
        gains = [_gain(lead, scores.get(lead.id, 0), found[lead.id]) for lead in leads]
        return ranker.fitted(leads, np.array(gains), self.vectorizer) if leads else ranker

    def _meaning(self, scores: Mapping[int, float], leads: Sequence[Lead]) -> Floats:
        labelled = [lead for lead in leads if lead.link_text and not lead.is_hub]
        if self.vectorizer.meanings is None or not labelled:
            return np.zeros(0)
        known = np.array([scores[lead.id] for lead in labelled])
        texts = [lead.link_text for lead in labelled]
        return self.vectorizer.meanings.direction(texts, known, self.vectorizer.keywords)

    def _keywords(
        self,
        library: Sequence[TopicKeyword],
        counts: Cooccurrence,
        fitted: judge.Judge,
        others: int,
    ) -> list[TopicKeyword]:
        # Until there are other pages to compare with, a menu looks as telling as the content.
        sureness = min(1, 0.5 + others / 10)
        found = counts.by_frequency() if self._by_count else counts.by_contrast(fitted, sureness)
        weights = {keyword.key: keyword.weight for keyword in found}
        known = {keyword.key for keyword in library}
        words = [keyword.reweighed(weights) for keyword in library]
        if sum(keyword.source == "co-occurrence" for keyword in library) < _MAX_LIBRARY:
            words += [keyword for keyword in found if keyword.key not in known]
        words += [a for a in list(self.feature_cache.disguises.values()) if a.key not in known]
        return list(counts.measured(words))


def _skimmable(sample: Sequence[PageState]) -> Iterator[PageState]:
    harvests = defaultdict[int, SiteYield](SiteYield)
    for page in sample:
        harvest = harvests[page.lead.site_id]
        if harvest.may_skim(page.lead.id) and page.score < DULL and not page.ruling:
            yield page
        harvest.add(kept=page.kept)


def _word_odds(leads: Sequence[Lead], texts: Sequence[TextFeatures], scores: Floats) -> WordOdds:
    """The examples follow the leads' pages. A list is left out, as it has its entries' words."""
    lists = {at for at, lead in enumerate(leads) if lead.is_hub}
    rows = [at for at in range(len(texts)) if at not in lists]
    return WordOdds.of([texts[at].vector for at in rows], scores[rows])


def _gain(lead: Lead, score: float, found: float) -> float:
    """A hub's own score counts only if it is kept, or every site's "About us" would pay."""
    if not lead.is_hub:
        return score
    return max(score if score >= KEEP else 0, found / (1 + found))
