"""What a crawl knows of its topic, and how it learns from the pages that it has fetched."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.bank import Bank
from deepsift.crawl.sentences import model_folder
from deepsift.crawl.settings import Settings
from deepsift.forms import echo
from deepsift.page.parse import Page
from deepsift.store import frontier, pages, records, topics
from deepsift.store.database import Transaction
from deepsift.store.pages import Standing
from deepsift.topic import judge, model
from deepsift.topic.banks import bank_scores
from deepsift.topic.cooccurrence import Cooccurrence, is_telling
from deepsift.topic.disguises import disguises
from deepsift.topic.encoder import Encoder
from deepsift.topic.judge import KEEP
from deepsift.topic.keywords import Keyword
from deepsift.topic.leads import Lead
from deepsift.topic.meaning import Meanings
from deepsift.topic.notes import Notary, Note, Rule
from deepsift.topic.ranking import Ranker
from deepsift.topic.reading import Reader, Reading
from deepsift.topic.vectors import Floats

_FIRST, _LAST = 500, 1000  # the pages that it learns from
_TELLING = 4
_MAX_DISGUISES = 50
_RECENT = 20
_MAX_LIBRARY = 300  # beyond it, no more words are proposed from pages


@dataclass(frozen=True)
class Lesson:
    ranker: Ranker
    pages: Sequence[Standing]
    scores: Sequence[float]
    records: Sequence[Sequence[float]]  # the scores of each page's records
    keywords: Sequence[Keyword]


class Learner:
    def __init__(self, tx: Transaction, topic: int, settings: Settings) -> None:
        self._topic = topic
        self._by_count = settings.strategy == "paper"
        self._labels = settings.bank_labels
        self._bank = Bank.from_bytes(topics.file(tx, topic, "bank")) if self._labels else None
        self._meanings = Meanings(Encoder(model_folder())) if settings.semantic else None
        self._disguises: dict[str, Keyword] = {}
        self.margin = 0.1  # the chance that a lead must have to be worth a fetch these days
        self._version = 0
        self.ranker = Ranker()
        self.reader = Reader(())
        self._notes: dict[int, Note] = {}
        self._links: dict[int, list[int]] = {}  # hashes of the URLs that each page links to
        self._examples: list[tuple[Reading, bool]] = []
        self._read_library(tx, force=True)
        self.sync(tx)

    @property
    def has_subject(self) -> bool:
        return bool(self.reader.keywords or self._examples or self._bank)

    def sync(self, tx: Transaction) -> None:
        """Take up a model that another process has saved."""
        if newer := topics.newer_model(tx, self._topic, self._version):
            self._version, self.ranker = newer[0], model.load(newer[1])

    def echoes(self, lead: Lead) -> bool:
        return echo.answers_our_search(lead, self.reader)

    def snippet_score(self, text: str) -> float:
        return self.ranker.judge.record_score(self.reader.cue(text))

    def telling_words(self, text: str) -> list[str]:
        """The few words of a text that most speak for the topic."""
        slots, weights = self.reader.cue(text).vector.slots, self.ranker.judge.weights
        best = slots[np.argsort(-weights[slots])[: 2 * _TELLING]].tolist()
        words = [self.reader.vocabulary.names[slot] for slot in best if slot and weights[slot] > 0]
        known = self.reader.cue(" ".join(self._decided)).vector.slots
        return [a for a in words if is_telling(a) and self.reader.vocabulary[a] not in known][
            :_TELLING
        ]

    def glance(self, lead: Lead, page: Page) -> tuple[float, bool]:
        """A first score, and whether some part of the page may be on topic all the same."""
        if not self.has_subject:
            return 1.0, False
        note = self._note(lead, page.title, page.text, [link.url for link in page.links])
        score = note.score(self.ranker.judge)
        if score >= KEEP:
            self._note_disguises(page, note.whole.reading)
        is_suspect = note.whole.reading.has_hit or not self.reader.keywords
        return score, is_suspect or note.whole.ruled is not None

    def weigh(self, id: int, page: Page, parts: Sequence[str]) -> tuple[float, list[float]]:
        """The scores of a page that has had its glance, and of its records."""
        if not self.has_subject:
            return 1.0, [1.0] * len(parts)
        note = self._notary.with_records(self._notes[id], page.title, page.text, parts)
        self._notes[id] = note
        return note.score(self.ranker.judge), note.record_scores(self.ranker.judge)

    def study(self, tx: Transaction) -> Lesson | None:
        """Fit everything anew. This only reads; `adopt` makes the lesson count."""
        library = self._read_library(tx)
        sample = pages.sample(tx, self._topic, _FIRST, _LAST)
        notes = self._notes_of(tx, {page.lead.id: page.lead for page in sample})
        readings = [note.whole.reading for note in notes] + [each for each, _ in self._examples]
        if not readings:
            return None
        fitted, scores = self._fit(sample, notes, readings)
        kept = [reading for reading, score in zip(readings, scores, strict=True) if score >= KEEP]
        leads = [page.lead for page in sample]
        by_id = dict(zip((lead.id for lead in leads), scores.tolist(), strict=False))
        ranker = self._ranker(tx, fitted, by_id, leads)
        words = self._keywords(
            library, Cooccurrence(kept, self.reader), fitted, len(readings) - len(kept)
        )
        parts = [note.record_scores(fitted) for note in notes]
        return Lesson(ranker, sample, scores[: len(sample)].tolist(), parts, words)

    def adopt(self, tx: Transaction, lesson: Lesson) -> None:
        self._version = topics.save_model(tx, self._topic, model.dump(lesson.ranker))
        self.ranker = lesson.ranker
        topics.save_keywords(tx, self._topic, lesson.keywords, "weight", "w_ij")

    def _read_library(self, tx: Transaction, *, force: bool = False) -> list[Keyword]:
        """The user may accept or reject words while the crawl runs."""
        library = topics.keywords(tx, self._topic)
        accepted = tuple(sorted(each.word for each in library if each.state == "accepted"))
        self._decided = [each.word for each in library if each.state != "proposed"]
        if force or accepted != self.reader.keywords:
            self.reader, self._notes = Reader(accepted, self._meanings), {}
            self._notary = Notary(self.reader, self._rule())
            examples = topics.examples(tx, self._topic)
            self._examples = [(self.reader.page("", text), good) for text, good in examples]
        return library

    def _note_disguises(self, page: Page, reading: Reading) -> None:
        for keyword, hits in zip(self.reader.keywords, reading.hits, strict=False):
            if hits and len(self._disguises) < _MAX_DISGUISES:
                for word in disguises(keyword, page.text):
                    self._disguises[word] = Keyword(word, "proposed", "disguise", keyword, 0.4)

    def _rule(self) -> Rule | None:
        if self._bank:
            return partial(bank_scores, self._bank, self._labels)
        return (lambda texts: list(map(self.reader.counted, texts))) if self._by_count else None

    def _note(self, lead: Lead, title: str, text: str, links: Sequence[str]) -> Note:
        echoes = self.echoes(lead)
        self._notes[lead.id] = (
            self._notary.of_results() if echoes else self._notary.of_page(title, text)
        )
        self._links[lead.id] = [] if echoes else list(map(hash, links))
        return self._notes[lead.id]

    def _notes_of(self, tx: Transaction, ids: Mapping[int, Lead]) -> list[Note]:
        """Notes are made again from stored text where needed, and all others are forgotten."""
        missing = [id for id in ids if id not in self._notes]
        stored, parts = pages.by_id(tx, missing), records.texts(tx, missing)
        for id, _, links in pages.links(tx, missing):
            title, text = stored[id].title, stored[id].text
            note = self._note(ids[id], title, text, links)
            self._notes[id] = self._notary.with_records(note, title, text, parts.get(id, ()))
        self._notes = {id: self._notes[id] for id in ids}
        self._links = {id: self._links[id] for id in ids}
        return list(self._notes.values())

    def _fit(
        self, sample: Sequence[Standing], notes: Sequence[Note], readings: Sequence[Reading]
    ) -> tuple[judge.Judge, Floats]:
        ruled = [note.whole.ruled for note in notes]
        known = [None if score is None else score >= KEEP for score in ruled]
        known += [relevant for _, relevant in self._examples]
        links = _link_matrix(sample, self._links, len(readings))
        templates = [
            (b is None and a.template) or -a.lead.id for a, b in zip(sample, ruled, strict=True)
        ]
        templates += range(len(self._examples))  # each is unlike any other
        fitted, scores = judge.fit(readings, known, links, templates)
        scores[: len(sample)] = [b if a is None else a for a, b in zip(ruled, scores, strict=False)]
        return fitted, scores

    def _ranker(
        self, tx: Transaction, fitted: judge.Judge, scores: Mapping[int, float], leads: list[Lead]
    ) -> Ranker:
        """A lead that is not on topic itself still pays if it leads to pages that are."""
        ranker = Ranker(fitted, scores, meaning=self._meaning(scores, leads))
        recent = [lead.priority for lead in leads[-_RECENT:] if 0 < lead.priority < 1]
        if len(recent) > _RECENT / 2:
            self.margin = min(1.2 * float(np.median(recent)), 0.35)
        found: defaultdict[int | None, float] = defaultdict(float)
        kept = [(lead.parent, scores[lead.id]) for lead in leads if scores[lead.id] >= KEEP]
        for parent, chance in kept + frontier.hopes(tx, self._topic, self.margin):
            found[parent] += chance
        leads = leads + frontier.without_page(tx, self._topic, _LAST // 4)
        gains = [max(scores.get(a.id, 0), a.is_hub * (1 - 1 / (1 + found[a.id]))) for a in leads]
        return ranker.taught(leads, np.array(gains), self.reader) if leads else ranker

    def _meaning(self, scores: Mapping[int, float], leads: Sequence[Lead]) -> Floats:
        cued = [lead for lead in leads if lead.cue and not lead.is_hub]
        if self._meanings is None or not cued:
            return np.zeros(0)
        known = np.array([scores[lead.id] for lead in cued])
        return self._meanings.direction([lead.cue for lead in cued], known, self.reader.keywords)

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
        words += [each for each in list(self._disguises.values()) if each.key not in known]
        return list(counts.measured(words))


def _link_matrix(
    sample: Sequence[Standing], links: Mapping[int, Sequence[int]], size: int
) -> csr_array:
    numbers = {hash(page.lead.url): number for number, page in enumerate(sample)}
    rows = [[numbers[link] for link in links[a.lead.id] if link in numbers] for a in sample]
    ends = np.cumsum([0, *map(len, rows), *[0] * (size - len(rows))])
    targets = np.array([number for row in rows for number in row], dtype=int)
    return csr_array((np.ones(len(targets)), targets, ends), shape=(size, size))
