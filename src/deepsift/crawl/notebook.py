"""How a topic reads its pages, and the notes on those that it may learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.bank import Bank
from deepsift.crawl.sentences import model_folder
from deepsift.crawl.settings import Settings
from deepsift.forms import echo
from deepsift.page.parse import Page
from deepsift.store import pages, records, topics
from deepsift.store.database import Transaction
from deepsift.store.pages import Standing
from deepsift.store.saving import DISCARDED_TEXT
from deepsift.topic.banks import bank_scores
from deepsift.topic.disguises import disguises
from deepsift.topic.encoder import Encoder
from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.keywords import Keyword
from deepsift.topic.leads import Lead
from deepsift.topic.meaning import Meanings
from deepsift.topic.notes import Notary, Note, Rule
from deepsift.topic.reading import Reader, Reading

_MAX_DISGUISES = 50
_NO_EDITION = 0, False


class Notebook:
    def __init__(self, tx: Transaction, topic: int, settings: Settings) -> None:
        self._topic, self._labels = topic, settings.bank_labels
        self._by_count = settings.strategy == "paper"
        self._bank = Bank.from_bytes(topics.file(tx, topic, "bank")) if self._labels else None
        model = model_folder(settings.proxy) if settings.semantic else None
        self._meanings = Meanings(Encoder(model)) if model else None
        self.disguises: dict[str, Keyword] = {}  # as seen on kept pages
        self.reader = Reader(())
        self.examples: list[tuple[Reading, bool]] = []
        self._notes: dict[int, Note] = {}
        self._links: dict[int, list[int]] = {}  # hashes of the URLs that each page links to
        self._editions: dict[int, tuple[int, bool]] = {}  # behind the notes from stored text
        self.read_library(tx, force=True)

    @property
    def has_subject(self) -> bool:
        return bool(self.reader.keywords or self.examples or self._bank)

    def read_library(self, tx: Transaction, *, force: bool = False) -> list[Keyword]:
        """The user may accept or reject words while the crawl runs."""
        library = topics.keywords(tx, self._topic)
        accepted = tuple(sorted(each.word for each in library if each.state == "accepted"))
        self.decided = [each.word for each in library if each.state != "proposed"]
        if force or accepted != self.reader.keywords:
            self.reader, self._notes = Reader(accepted, self._meanings), {}
            self._notary = Notary(self.reader, self._rule())
            examples = topics.examples(tx, self._topic)
            self.examples = [(self.reader.page("", text), good) for text, good in examples]
        return library

    def echoes(self, lead: Lead) -> bool:
        return echo.answers_our_search(lead, self.reader)

    def glance(self, lead: Lead, page: Page, judge: Judge) -> tuple[float, bool]:
        """A first score, and whether some part of the page may be on topic all the same."""
        if not self.has_subject:
            return 1.0, False
        note = self._note(lead, page.title, page.text, [link.url for link in page.links])
        self._expect(lead.id, page)
        score = note.score(judge)
        if score >= KEEP:
            self._note_disguises(page, note.whole.reading)
        is_suspect = note.whole.reading.has_hit or not self.reader.keywords
        return score, is_suspect or note.whole.ruled is not None

    def weigh(
        self, id: int, page: Page, parts: Sequence[str], judge: Judge
    ) -> tuple[float, list[float]]:
        """The scores of a page that has had its glance, and of its records."""
        if not self.has_subject:
            return 1.0, [1.0] * len(parts)
        note = self._notary.with_records(self._notes[id], page.title, page.text, parts)
        self._notes[id] = note
        self._expect(id, page)
        return note.score(judge), note.record_scores(judge)

    def notes_of(self, tx: Transaction, sample: Sequence[Standing]) -> list[Note]:
        """Notes are made again from stored text where needed, and all others are forgotten."""
        leads = {page.lead.id: page.lead for page in sample}
        missing = {page.lead.id: page.edition for page in sample if not self._has_note(page)}
        stored, parts = pages.by_id(tx, missing), records.texts(tx, missing)
        for id, _, links in pages.links(tx, missing):
            title, text = stored[id].title, stored[id].text
            note = self._note(leads[id], title, text, links)
            self._notes[id] = self._notary.with_records(note, title, text, parts.get(id, ()))
        self._notes = {id: self._notes[id] for id in leads}
        self._links = {id: self._links[id] for id in leads}
        self._editions = {id: a for id, a in (self._editions | missing).items() if id in leads}
        return list(self._notes.values())

    def link_matrix(self, leads: Sequence[Lead]) -> csr_array:
        """Which of these pages link to which. The examples follow them, without links."""
        numbers = {hash(lead.url): number for number, lead in enumerate(leads)}
        rows = [[numbers[link] for link in self._links[a.id] if link in numbers] for a in leads]
        ends = np.cumsum([0, *map(len, rows), *[0] * len(self.examples)])
        targets = np.array([number for row in rows for number in row], dtype=int)
        return csr_array((np.ones(len(targets)), targets, ends), shape=(len(ends) - 1,) * 2)

    def _expect(self, id: int, page: Page) -> None:
        """A long text may be stored cut short, and is then read again.

        Every process must learn the same from the same pages, or fates would change for no reason.
        """
        if len(page.text) > DISCARDED_TEXT:
            self._editions[id] = _NO_EDITION
        else:
            self._editions.pop(id, None)

    def _has_note(self, page: Standing) -> bool:
        """Another worker may have stored the page anew."""
        is_current = self._editions.get(page.lead.id, page.edition) == page.edition
        return is_current and page.lead.id in self._notes

    def _note_disguises(self, page: Page, reading: Reading) -> None:
        for keyword, hits in zip(self.reader.keywords, reading.hits, strict=False):
            if hits and len(self.disguises) < _MAX_DISGUISES:
                for word in disguises(keyword, page.text):
                    self.disguises[word] = Keyword(word, "proposed", "disguise", keyword, 0.4)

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
