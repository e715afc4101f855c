"""The features of the pages that a topic may learn from."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from deepsift.compress.bank import Bank
from deepsift.crawl.learning.brand import BrandSay
from deepsift.crawl.learning.sentences import model_folder
from deepsift.forms import echo
from deepsift.options import CrawlOptions
from deepsift.page.parse import Page
from deepsift.store import pages, records, subjects, topics
from deepsift.store.db.database import Transaction
from deepsift.store.pages import PageState
from deepsift.store.saving import DISCARDED_TEXT
from deepsift.store.subjects import TopicExample
from deepsift.topic.banks import bank_scores
from deepsift.topic.clues import Clues
from deepsift.topic.disguises import disguises
from deepsift.topic.encoder import Encoder, Meanings
from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.leads import Lead
from deepsift.topic.page_features import FeatureExtractor, PageFeatures, Part, Rule
from deepsift.topic.text_features import TextFeatures, Vectorizer

_MAX_DISGUISES = 50
_FEW_WORDS = 300  # characters. Such a page may say it all in pictures
_NO_EDITION = 0, False


class FeatureCache:
    def __init__(self, tx: Transaction, topic: int, options: CrawlOptions) -> None:
        self._topic, self._labels = topic, options.bank_labels
        self._by_count, self._keeps_all = options.strategy == "paper", options.keep == "all"
        self._bank = Bank.from_bytes(topics.file(tx, topic, "bank")) if self._labels else None
        model = model_folder(options.proxy) if options.semantic else None
        self._meanings = Meanings(Encoder(model)) if model else None
        self.disguises: dict[str, TopicKeyword] = {}  # as seen on kept pages
        self.vectorizer, self.brand = Vectorizer(()), BrandSay(tx, topic, options)
        self.examples: list[tuple[Part, bool]] = []
        self._pages: dict[int, PageFeatures] = {}
        self._links: dict[int, list[int]] = {}  # hashes of the URLs that each page links to
        self._editions: dict[int, tuple[int, bool]] = {}  # behind the features from stored text
        self.read_library(tx, force=True)

    @property
    def has_subject(self) -> bool:
        return bool(self.vectorizer.keywords or self.examples or self._bank or self.is_unguided)

    def read_library(self, tx: Transaction, *, force: bool = False) -> list[TopicKeyword]:
        """The user may accept or reject words while the crawl runs."""
        library = subjects.keywords(tx, self._topic)
        accepted = tuple(sorted(each.word for each in library if each.state == "accepted"))
        self.decided = [each.word for each in library if each.state != "proposed"]
        if force or accepted != self.vectorizer.keywords:
            self.vectorizer, self._pages = Vectorizer(accepted, self._meanings), {}
            self.examples = list(map(self._example, subjects.examples(tx, self._topic)))
            # A triage needs no subject. Scams of any kind are then sought.
            self.is_unguided = not (accepted or self.examples or self._bank or self._keeps_all)
            rule = self._rule()
            # Without keywords nothing would tell at a glance, and a brand is told by other signs.
            is_plain = not (rule or self._keeps_all or self.brand.has_brand)
            self.may_skim = bool(accepted) and is_plain
            self._extractor = FeatureExtractor(self.vectorizer, rule, unguided=self.is_unguided)
        return library

    def _example(self, given: TopicExample) -> tuple[Part, bool]:
        page = Page("", given.title, given.text, source=given.source)
        extractor = FeatureExtractor(self.vectorizer, None)
        return extractor.of_page(page, clued=True).whole, given.relevant

    def echoes(self, lead: Lead) -> bool:
        return echo.answers_our_search(lead, self.vectorizer)

    def skim(self, lead: Lead, page: Page, judge: Judge) -> float | None:
        """The score by its words alone, if those are dull and nothing else calls for a look."""
        source = page.source
        if source.planted or source.asks or len(page.text) < _FEW_WORDS or self.echoes(lead):
            return None
        if not (found := self._extract(lead, page, clued=False)).is_dull(judge):
            return None
        self._editions.pop(lead.id, None)  # the end of a long text adds nothing to these features
        return found.score(judge)

    def quick_score(self, lead: Lead, page: Page, judge: Judge) -> tuple[float, bool]:
        """A first score, and whether some part of the page may be on topic all the same."""
        if not self.has_subject:
            return 1.0, False
        found = self._extract(lead, page, clued=judge.suspicion is not None)
        self._expect(lead.id, page)
        score = self.brand.score(lead.id, found.score(judge))
        if score >= KEEP:
            self._note_disguises(page, found.whole.features)
        is_suspect = found.whole.features.has_hit or not (
            self.vectorizer.keywords or self.is_unguided
        )
        return score, is_suspect or found.whole.ruled is not None

    def full_score(
        self, id: int, page: Page, parts: Sequence[str], judge: Judge
    ) -> tuple[float, list[float]]:
        """The scores of a page that has had its quick score, and of its records."""
        if not self.has_subject:
            return 1.0, [1.0] * len(parts)
        found = self._extractor.with_records(self._pages[id], page, parts)
        self._pages[id] = found
        self._expect(id, page)
        score = self.brand.score(id, found.score(judge))
        return score, self.brand.record_scores(id, found.record_scores(judge, score))

    def load(self, tx: Transaction, sample: Sequence[PageState], *, clued: bool = False) -> None:
        """Extract the features that are missing or stale from the stored text."""
        leads = {page.lead.id: page.lead for page in sample}
        missing = {a.lead.id: a.edition for a in sample if not self._has_features(a, clued=clued)}
        parts = records.texts(tx, missing)
        for id, page in pages.as_parsed(tx, missing):
            whole = self._extract(leads[id], page, clued=clued)
            self._pages[id] = self._extractor.with_records(whole, page, parts.get(id, ()))
        self._editions |= missing

    def forget(self, id: int) -> None:
        self._pages.pop(id, None)

    def features_of(
        self, tx: Transaction, sample: Sequence[PageState], *, clued: bool = False
    ) -> list[PageFeatures]:
        """Those of all other pages are forgotten."""
        self.load(tx, sample, clued=clued)
        leads = dict.fromkeys(page.lead.id for page in sample)
        self._pages = {id: self._pages[id] for id in leads}
        self._links = {id: self._links[id] for id in leads}
        self._editions = {id: a for id, a in self._editions.items() if id in leads}
        return list(self._pages.values())

    def clues_of(self, tx: Transaction, sample: Sequence[PageState]) -> list[Clues]:
        """Search pages and a fixed rule's pages have none."""
        self.load(tx, sample, clued=True)
        return [each.whole.clues for each in self.loaded(sample) if each.whole.clues]

    def loaded(self, sample: Sequence[PageState]) -> list[PageFeatures]:
        return [self._pages[page.lead.id] for page in sample]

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

    def _has_features(self, page: PageState, *, clued: bool) -> bool:
        """Another worker may have stored the page anew."""
        found = self._pages.get(page.lead.id)
        if found is None or self._editions.get(page.lead.id, page.edition) != page.edition:
            return False
        return not clued or found.whole.clues is not None or found.whole.ruled is not None

    def _note_disguises(self, page: Page, features: TextFeatures) -> None:
        for keyword, hits in zip(self.vectorizer.keywords, features.hits, strict=False):
            if hits and len(self.disguises) < _MAX_DISGUISES:
                for word in disguises(keyword, page.text):
                    self.disguises[word] = TopicKeyword(word, "proposed", "disguise", keyword, 0.4)

    def _rule(self) -> Rule | None:
        if self._bank:
            return partial(bank_scores, self._bank, self._labels)
        return (lambda texts: list(map(self.vectorizer.counted, texts))) if self._by_count else None

    def _extract(self, lead: Lead, page: Page, *, clued: bool) -> PageFeatures:
        echoes = self.echoes(lead)
        self._pages[lead.id] = (
            self._extractor.of_results() if echoes else self._extractor.of_page(page, clued=clued)
        )
        self._links[lead.id] = [] if echoes else [hash(link.url) for link in page.links]
        if (whole := self._pages[lead.id].whole).ruled is None:
            keywords, hits = self.vectorizer.keywords, whole.features.hits
            self.brand.study(lead.id, page, keywords, hits, examples=bool(self.examples))
        return self._pages[lead.id]
