"""What a crawl knows of its topic, and how it learns from the pages that it has fetched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from deepsift.crawl.notebook import Notebook
from deepsift.crawl.settings import Settings
from deepsift.store import frontier, pages, topics, verdicts
from deepsift.store.database import Transaction
from deepsift.store.pages import Standing
from deepsift.topic import judge, model
from deepsift.topic.cooccurrence import Cooccurrence, is_telling
from deepsift.topic.feedback import Judgement, corrected
from deepsift.topic.judge import KEEP, Label
from deepsift.topic.keywords import Keyword
from deepsift.topic.leads import Lead
from deepsift.topic.notes import Note
from deepsift.topic.ranking import Ranker
from deepsift.topic.reading import Reader
from deepsift.topic.rulings import Rulings, Said
from deepsift.topic.vectors import Floats

_FIRST, _LAST = 500, 1000  # the pages that it learns from
_TELLING = 4
_RECENT = 20
_MAX_LIBRARY = 300  # beyond it, no more words are proposed from pages


@dataclass(frozen=True)
class Lesson:
    ranker: Ranker
    pages: Sequence[Standing]
    scores: Sequence[float]
    records: Sequence[Sequence[float]]  # the scores of each page's records
    keywords: Sequence[Keyword]
    lean: Said | None  # what the verdicts say that it is the first to follow


class Learner:
    def __init__(self, tx: Transaction, topic: int, settings: Settings) -> None:
        self._topic = topic
        self._by_count, self._keeps_all = settings.strategy == "paper", settings.keep == "all"
        self.notebook = Notebook(tx, topic, settings)
        self.ranker, self.version = Ranker(), 0
        self.rulings, self.revision = Rulings(), -1
        self.sync(tx)
        self.follow_people(tx)

    @property
    def has_subject(self) -> bool:
        return self.notebook.has_subject

    @property
    def reader(self) -> Reader:
        return self.notebook.reader

    def keeps(self, score: float) -> bool:
        return self._keeps_all or score >= KEEP

    def keeps_page(self, lead: Lead, score: float) -> bool:
        return self.rulings.keeps(lead, self.keeps(score))

    def follow_people(self, tx: Transaction) -> bool:
        """Take up new verdicts and exclusions, and say whether there were any."""
        before, self.revision = self.revision, topics.revision(tx, self._topic)
        if before != self.revision:
            self.rulings = verdicts.rulings(tx, self._topic)
        return before != self.revision

    def sync(self, tx: Transaction) -> None:
        """Take up a model that another process has saved."""
        if newer := topics.newer_model(tx, self._topic, self.version):
            self.version, self.ranker = newer[0], model.load(newer[1])

    def snippet_score(self, text: str) -> float:
        return self.ranker.judge.record_scores([self.reader.cue(text)])[0]

    def telling_words(self, text: str) -> list[str]:
        """The few words of a text that most speak for the topic."""
        slots, weights = self.reader.cue(text).vector.slots, self.ranker.judge.weights
        best = slots[np.argsort(-weights[slots])[: 2 * _TELLING]].tolist()
        words = [self.reader.vocabulary.names[slot] for slot in best if slot and weights[slot] > 0]
        known = self.reader.cue(" ".join(self.notebook.decided)).vector.slots
        return [a for a in words if is_telling(a) and self.reader.vocabulary[a] not in known][
            :_TELLING
        ]

    def study(self, tx: Transaction) -> Lesson | None:
        """Fit everything anew. This only reads; `adopt` makes the lesson count."""
        library = self.notebook.read_library(tx)
        sample = pages.sample(tx, self._topic, _FIRST, _LAST, ())
        size = len(sample)
        sample += self._judged_beyond(tx, sample)
        leads = [page.lead for page in sample]
        notes = self.notebook.notes_of(tx, sample)
        readings = [a.whole.reading for a in notes] + [a for a, _ in self.notebook.examples]
        if not readings:
            return None
        fitted, scores = self._corrected(*self._fit(sample[:size], notes[:size]), leads, notes)
        scores = np.append(scores, [relevant for _, relevant in self.notebook.examples])
        kept = [reading for reading, score in zip(readings, scores, strict=True) if score >= KEEP]
        by_id = dict(zip((lead.id for lead in leads), scores.tolist(), strict=False))
        ranker = self._ranker(tx, fitted, by_id, leads)
        words = self._keywords(
            library, Cooccurrence(kept, self.reader), fitted, len(readings) - len(kept)
        )
        parts = [note.record_scores(fitted) for note in notes]
        lean = self.rulings.lean_since(self.ranker.last_verdict)
        ranker = replace(ranker, last_verdict=max(self.rulings.log, default=0))
        return Lesson(ranker, sample, scores[: len(sample)].tolist(), parts, words, lean)

    def adopt(self, tx: Transaction, lesson: Lesson) -> None:
        self.version = topics.save_model(tx, self._topic, model.dump(lesson.ranker))
        self.ranker = lesson.ranker
        topics.save_keywords(tx, self._topic, lesson.keywords, "weight", "w_ij")

    def _judged_beyond(self, tx: Transaction, sample: Sequence[Standing]) -> list[Standing]:
        """They teach by their verdicts alone. In the fit, they could move any score either way."""
        ids = {*[*self.rulings.pages][-_FIRST:]} - {page.lead.id for page in sample}
        return pages.sample(tx, self._topic, 0, 0, ids)

    def _fit(self, sample: Sequence[Standing], notes: Sequence[Note]) -> tuple[judge.Judge, Floats]:
        """What the pages, the keywords and the examples teach, without any verdict."""
        examples, wholes = self.notebook.examples, [note.whole for note in notes]
        readings = [a.reading for a in wholes] + [reading for reading, _ in examples]
        labels = [Label(None if a.ruled is None else a.ruled >= KEEP) for a in wholes]
        labels += [Label(relevant, by_person=True) for _, relevant in examples]
        links = self.notebook.link_matrix([page.lead for page in sample])
        templates = [
            (b.whole.ruled is None and a.template) or -a.lead.id
            for a, b in zip(sample, notes, strict=True)
        ]
        templates += range(len(examples))  # each is unlike any other
        fitted, scores = judge.fit(readings, labels, links, templates)
        return fitted, scores[: len(sample)]

    def _corrected(
        self, fitted: judge.Judge, scores: Floats, leads: Sequence[Lead], notes: Sequence[Note]
    ) -> tuple[judge.Judge, Floats]:
        """Add what the verdicts teach. The pages that were fitted, and have scores, come first."""
        readings, size = [note.whole.reading for note in notes], len(scores)
        guesses = [*scores.tolist(), *(note.score(fitted) for note in notes[size:])]
        said = [self.rulings.label(lead) for lead in leads]
        judgements = [
            Judgement(reading, guess, relevant, lead.id in self.rulings.pages)
            for lead, reading, guess, relevant in zip(leads, readings, guesses, said, strict=True)
            if relevant is not None
        ]
        fitted, scores = corrected(fitted, readings[:size], scores, judgements)
        guesses[:size] = scores.tolist()
        fixed = [b.whole.ruled if a is None else a for a, b in zip(said, notes, strict=True)]
        return fitted, np.array(
            [b if a is None else a for a, b in zip(fixed, guesses, strict=True)], float
        )

    def _ranker(
        self, tx: Transaction, fitted: judge.Judge, scores: Mapping[int, float], leads: list[Lead]
    ) -> Ranker:
        """A lead that is not on topic itself still pays if it leads to pages that are."""
        recent = [lead.priority for lead in leads[-_RECENT:] if 0 < lead.priority < 1]
        margin = self.ranker.margin
        if len(recent) > _RECENT / 2:
            margin = min(1.2 * float(np.median(recent)), 0.35)
        ranker = Ranker(fitted, scores, meaning=self._meaning(scores, leads), margin=margin)
        found: defaultdict[int | None, float] = defaultdict(float)
        kept = [(lead.parent, scores[lead.id]) for lead in leads if scores[lead.id] >= KEEP]
        for parent, chance in kept + frontier.hopes(tx, self._topic, margin):
            found[parent] += chance
        leads = leads + frontier.without_page(tx, self._topic, _LAST // 4)
        gains = [max(scores.get(a.id, 0), a.is_hub * (1 - 1 / (1 + found[a.id]))) for a in leads]
        return ranker.taught(leads, np.array(gains), self.reader) if leads else ranker

    def _meaning(self, scores: Mapping[int, float], leads: Sequence[Lead]) -> Floats:
        cued = [lead for lead in leads if lead.cue and not lead.is_hub]
        if self.reader.meanings is None or not cued:
            return np.zeros(0)
        known = np.array([scores[lead.id] for lead in cued])
        cues = [lead.cue for lead in cued]
        return self.reader.meanings.direction(cues, known, self.reader.keywords)

    def _keywords(
        self, library: Sequence[Keyword], counts: Cooccurrence, fitted: judge.Judge, others: int
    ) -> list[Keyword]:
        # Until there are other pages to compare with, a menu looks as telling as the content.
        sureness = min(1, 0.5 + others / 10)
        found = counts.by_frequency() if self._by_count else counts.by_contrast(fitted, sureness)
        weights = {keyword.key: keyword.weight for keyword in found}
        known = {keyword.key for keyword in library}
        words = [keyword.reweighed(weights) for keyword in library]
        if sum(keyword.source == "co-occurrence" for keyword in library) < _MAX_LIBRARY:
            words += [keyword for keyword in found if keyword.key not in known]
        words += [each for each in list(self.notebook.disguises.values()) if each.key not in known]
        return list(counts.measured(words))
