"""What a crawl knows of its topic, and how it learns from the pages that it has fetched."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.bank import Bank
from deepsift.crawl.settings import Settings
from deepsift.page.parse import Page
from deepsift.store import frontier, pages, topics
from deepsift.store.database import Transaction
from deepsift.store.pages import Standing
from deepsift.topic import judge, model
from deepsift.topic.banks import bank_score
from deepsift.topic.cooccurrence import Cooccurrence
from deepsift.topic.judge import KEEP
from deepsift.topic.keywords import Keyword
from deepsift.topic.leads import Lead
from deepsift.topic.ranking import Ranker
from deepsift.topic.reading import Reader, Reading
from deepsift.topic.vectors import Floats

_FIRST, _LAST = 500, 1000  # the pages that it learns from
_MAX_LIBRARY = 300  # beyond it, no more words are proposed from pages


@dataclass(frozen=True, slots=True)
class _Note:
    reading: Reading
    links: Sequence[int]  # hashes of URLs
    ruled: float | None  # its score by a fixed rule, if the topic has one


@dataclass(frozen=True)
class Lesson:
    ranker: Ranker
    pages: Sequence[Standing]
    scores: Sequence[float]
    keywords: Sequence[Keyword]


class Learner:
    def __init__(self, tx: Transaction, topic: int, settings: Settings) -> None:
        self._topic = topic
        self._by_count = settings.strategy == "paper"
        self._labels = settings.bank_labels
        self._bank = Bank.from_bytes(topics.bank(tx, topic)) if self._labels else None
        self._version = 0
        self.ranker = Ranker()
        self.reader = Reader(())
        self._notes: dict[int, _Note] = {}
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

    def score(self, id: int, page: Page) -> float:
        if not self.has_subject:
            return 1.0
        note = self._note(id, page.title, page.text, [link.url for link in page.links])
        return self.ranker.judge.score(note.reading) if note.ruled is None else note.ruled

    def study(self, tx: Transaction) -> Lesson | None:
        """Fit everything anew. This only reads; `adopt` makes the lesson count."""
        library = self._read_library(tx)
        sample = pages.sample(tx, self._topic, _FIRST, _LAST)
        notes = self._notes_of(tx, [page.lead.id for page in sample])
        readings = [note.reading for note in notes] + [reading for reading, _ in self._examples]
        if not readings:
            return None
        known = [None if note.ruled is None else note.ruled >= KEEP for note in notes]
        known += [relevant for _, relevant in self._examples]
        fitted, scores = judge.fit(readings, known, _link_matrix(sample, notes, len(readings)))
        if self._by_count or self._bank:
            scores[: len(sample)] = [note.ruled for note in notes]
        kept = [reading for reading, score in zip(readings, scores, strict=True) if score >= KEEP]
        failed = frontier.latest_failed(tx, self._topic, _LAST // 4)
        ranker = self._ranker(fitted, sample, scores[: len(sample)], failed)
        words = self._keywords(library, Cooccurrence(kept, self.reader), fitted)
        return Lesson(ranker, sample, scores[: len(sample)].tolist(), words)

    def adopt(self, tx: Transaction, lesson: Lesson) -> None:
        self._version = topics.save_model(tx, self._topic, model.dump(lesson.ranker))
        self.ranker = lesson.ranker
        topics.save_keywords(tx, self._topic, lesson.keywords, "weight", "w_ij")

    def _read_library(self, tx: Transaction, *, force: bool = False) -> list[Keyword]:
        """The user may accept or reject words while the crawl runs."""
        library = topics.keywords(tx, self._topic)
        accepted = tuple(sorted(each.word for each in library if each.state == "accepted"))
        if force or accepted != self.reader.keywords:
            self.reader, self._notes = Reader(accepted), {}
            examples = topics.examples(tx, self._topic)
            self._examples = [(self.reader.page("", text), good) for text, good in examples]
        return library

    def _note(self, id: int, title: str, text: str, links: Sequence[str]) -> _Note:
        reading, ruled = self.reader.page(title, text), self._by_rule(title, text)
        self._notes[id] = _Note(reading, list(map(hash, links)), ruled)
        return self._notes[id]

    def _by_rule(self, title: str, text: str) -> float | None:
        if self._bank:
            return bank_score(self._bank, self._labels, f"{title}\n{text}")
        return self.reader.counted(text) if self._by_count else None

    def _notes_of(self, tx: Transaction, ids: Sequence[int]) -> list[_Note]:
        missing = [id for id in ids if id not in self._notes]
        stored = pages.by_id(tx, missing)
        for id, _, links in pages.links(tx, missing):
            self._note(id, stored[id].title, stored[id].text, links)
        self._notes = {id: self._notes[id] for id in ids}
        return list(self._notes.values())

    def _ranker(
        self,
        fitted: judge.Judge,
        sample: Sequence[Standing],
        scores: Floats,
        failed: Sequence[Lead],
    ) -> Ranker:
        leads = [page.lead for page in sample]
        ranker = Ranker(fitted, dict(zip((a.id for a in leads), scores.tolist(), strict=True)))
        # A page that is not on topic itself still pays if it leads to pages that are.
        found = Counter(a.parent for a, score in zip(leads, scores, strict=True) if score >= KEEP)
        gains = np.maximum(scores, [1 - 0.7 ** found[lead.id] for lead in leads])
        if not leads:
            return ranker
        return ranker.taught([*leads, *failed], np.pad(gains, (0, len(failed))), self.reader)

    def _keywords(
        self, library: Sequence[Keyword], counts: Cooccurrence, fitted: judge.Judge
    ) -> list[Keyword]:
        found = counts.by_frequency() if self._by_count else counts.by_contrast(fitted)
        weights = {keyword.key: keyword.weight for keyword in found}
        known = {keyword.key for keyword in library}
        words = [keyword.reweighed(weights) for keyword in library]
        if sum(keyword.source == "co-occurrence" for keyword in library) < _MAX_LIBRARY:
            words += [keyword for keyword in found if keyword.key not in known]
        return list(counts.measured(words))


def _link_matrix(sample: Sequence[Standing], notes: Sequence[_Note], size: int) -> csr_array:
    numbers = {hash(page.lead.url): number for number, page in enumerate(sample)}
    rows = [[numbers[link] for link in note.links if link in numbers] for note in notes]
    ends = np.cumsum([0, *map(len, rows), *[0] * (size - len(rows))])
    targets = np.array([number for row in rows for number in row], dtype=int)
    return csr_array((np.ones(len(targets)), targets, ends), shape=(size, size))
