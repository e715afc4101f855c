"""Brings up what lies behind search forms. Each form has one query in the frontier at a time."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from deepsift.crawl.fetcher import Visit
from deepsift.crawl.learning.learner import Learner
from deepsift.crawl.sources.form_registry import FormRegistry
from deepsift.errors import Reason
from deepsift.forms import echo
from deepsift.forms.discretion import Glossary
from deepsift.forms.filling import choices, fill
from deepsift.forms.queries import FormAnswer, Query, QueryCandidates, next_queries
from deepsift.forms.recognition import Recognizer
from deepsift.forms.safety import lack
from deepsift.net.messages import Request
from deepsift.page.controls import Form
from deepsift.page.parse import Page
from deepsift.page.records import Record
from deepsift.sites.contacts import find_points
from deepsift.store import forms, frontier, pages, paths, subjects, topics
from deepsift.store.db.database import Transaction
from deepsift.store.forms import FormSighting
from deepsift.store.saving import Content
from deepsift.text.tokens import script_of
from deepsift.text.urls import host_of, origin_of, site_of_url
from deepsift.topic.judge import KEEP
from deepsift.topic.keywords import TopicKeyword, usable
from deepsift.topic.leads import Lead

MOST_FOR_SITE = 30  # requests in a run
_YOUNG, _FEW = 12, 25  # pages learned from; leads in the frontier
_SNIPPET = 400
Results = list[tuple[str, str]]  # each one's URL, if it has one, and its snippet
_MOST_BARE = 20  # links taken from a result page without records
_SAME_METHOD = (307, 308)
_INDISCREET = Reason("query_refused", "its words could warn a suspect")
_ELSEWHERE = Reason("query_refused", "the form's query would be posted to another site")
_BOXLESS = Reason("query_refused", "the form has no named text box")
_MOST_OF_SITE, _MOST = 30, 600  # kept pages that are read
_AMONG = 20_000  # the earliest


class FormSource:
    def __init__(self, tx: Transaction, topic: int, run: int, learner: Learner) -> None:
        self._topic, self._run, self._learner = topic, run, learner
        self._waiting: list[int] = []
        self._filter = QueryFilter(topic, learner)
        model = topics.file(tx, topic, "form model")
        self._registry = FormRegistry(
            topic, Recognizer.from_bytes(model) if model else Recognizer.shipped()
        )

    def note(self, lead: Lead, found: Sequence[Form], page: Page | None) -> None:
        script = script_of(page.text) if found and page else "other"
        for form in found:
            seen = FormSighting(form, lead.url, lead.id, script)
            self._registry.note(seen, in_results=bool(lead.trial))

    def can_search(self, url: str) -> bool:
        return self._registry.can_search(url)

    def resume(self, tx: Transaction) -> list[Lead]:
        """The keywords may have changed, and a new run has a new cap."""
        allowed = [form for form in forms.every(tx, self._topic) if not form.recognition.refusal]
        return [lead for form in allowed for lead in self._ask(tx, form)]

    def open_new(self, tx: Transaction) -> list[Lead]:
        """While there are links enough, new forms wait until the topic has learned some words."""
        self._waiting += self._registry.save(tx)
        is_young = len(self._learner.ranker.scores) < _YOUNG and self._learner.has_subject
        if not self._waiting or (is_young and len(frontier.best(tx, self._topic, _FEW)) == _FEW):
            return []
        ids, self._waiting = self._waiting, []
        return [lead for id in ids for lead in self._ask(tx, forms.get(tx, id))]

    def refusal(self, tx: Transaction, lead: Lead) -> Reason | None:
        """Asked just before sending, as a query may have waited since an older release."""
        if lead.trial is None:
            return None
        trial, site = forms.trial(tx, lead.trial), site_of_url(lead.url)
        form = forms.get(tx, trial.form_id)
        if lack(form.seen.form):
            return _BOXLESS
        if site != form.site and self.visit(tx, lead).request.method == "POST":
            return _ELSEWHERE
        library = subjects.keywords(tx, self._topic)
        return None if self._filter.permits(tx, trial.query.words, site, library) else _INDISCREET

    def withdraw(self, tx: Transaction, lead: Lead) -> list[Lead]:
        """Give up a refused query, for the form's next."""
        trial = forms.trial(tx, lead.trial or 0)
        if trial.answer is None:
            forms.answer(tx, trial.id, lead.id, FormAnswer(failed=True, withdrawn=not lead.hops))
        return list(self._ask(tx, forms.get(tx, trial.form_id)))

    def visit(self, tx: Transaction, lead: Lead) -> Visit:
        """A form is filled in only now, so that it carries the latest tokens."""
        trial = forms.trial(tx, lead.trial or 0)
        seen = forms.get(tx, trial.form_id).seen
        sent = fill(seen.form, trial.query.words, trial.query.choice)
        is_reposted = sent.method == "POST" and all(
            status in _SAME_METHOD for status in paths.redirect_statuses(tx, lead)
        )
        if trial.query.url or (lead.hops and not is_reposted):
            return Visit(lead, Request(lead.url), trial.query.words)
        sent = replace(sent, url=lead.url) if lead.hops else sent
        headers = {"Referer": seen.url} if origin_of(seen.url) == origin_of(sent.url) else {}
        if sent.method == "POST":
            headers |= {"Origin": origin_of(seen.url), "Content-Type": sent.content_type}
        request = Request(sent.url, sent.method, tuple(headers.items()), sent.body)
        return Visit(lead, request, trial.query.words)

    def answered(
        self, tx: Transaction, lead: Lead, content: Content | None, next_page: str | None
    ) -> list[Lead]:
        """The results of a query as leads, and the form's next query."""
        trial = forms.trial(tx, lead.trial or 0)
        form = forms.get(tx, trial.form_id)
        if content is None:
            forms.answer(tx, trial.id, lead.id, FormAnswer(failed=True))
            if self._is_stale(form):
                frontier.revisit(tx, [form.seen.page_id])
                return []
            return list(self._ask(tx, form))
        results = self._results(tx, content, trial.query.words, next_page)
        if lead.hops and not content.records:
            results = _jumped_to(content.page, trial.query.words) or results
        earlier = {a for b in forms.trials_of(tx, form.id) if b.answer for a in b.answer.results}
        marked = {_mark(*result, trial.query.words): result for result in results}
        new = [result for mark, result in marked.items() if mark not in earlier]
        new = self._as_known(tx, new, trial.query.words)
        found = [Lead(a, "result", b, query=trial.query.words, parent=lead.id) for a, b in new if a]
        gain, words = self._promise(tx, new, found)
        forms.answer(
            tx, trial.id, lead.id, FormAnswer([*marked], gain, next_page if new else None, words)
        )
        return [*found, *self._ask(tx, form)]

    def _is_stale(self, form: forms.StoredForm) -> bool:
        """Its token may go with a cookie that an earlier process held."""
        has_token = any(control.kind == "hidden" for control in form.seen.form.controls)
        return has_token and form.id not in self._registry.fresh

    def _ask(self, tx: Transaction, form: forms.StoredForm) -> Iterator[Lead]:
        trials = forms.trials_of(tx, form.id)
        done = [(trial.query, trial.answer) for trial in trials if trial.answer]
        capped = forms.asked_of_site(tx, self._topic, form.site, self._run) >= MOST_FOR_SITE
        if capped or len(done) < len(trials) or lack(form.seen.form):
            return
        library = subjects.keywords(tx, self._topic)
        if (means := self._means(tx, form, library)) is None:
            return
        done = [(a, replace(b, words=self._discreet(tx, b.words, form.site))) for a, b in done]
        options = next_queries(done, means)
        options = [a for a in options if self._filter.permits(tx, a[2].words, form.site, library)]
        offers = [a for option in options if (a := _offer(form, *option))]
        if offers:
            learner = self._learner
            chances = learner.ranker.priorities([lead for lead, _ in offers], learner.vectorizer)
            lead, query = offers[int(chances.argmax())]
            yield replace(lead, trial=forms.add_trial(tx, form.id, self._run, query))

    def _means(
        self, tx: Transaction, form: forms.StoredForm, library: list[TopicKeyword]
    ) -> QueryCandidates | None:
        seen, library = form.seen, usable(library)
        learned = [each.word for each in library if each.state != "accepted"]
        discreet = set(self._discreet(tx, learned, form.site))
        library = [each for each in library if each.state == "accepted" or each.word in discreet]
        if not library:
            return None
        library = [each for each in library if script_of(each.word) == seen.script] or library
        own = [each.word for each in library if each.state == "accepted"]
        others = {each.word: each.weight for each in library if each.word not in own}
        return QueryCandidates(own, others, choices(seen.form))

    def _discreet(self, tx: Transaction, words: Sequence[str], site: str) -> list[str]:
        return [word for word in words if self._filter.permits_word(tx, word, site)]

    def _results(
        self, tx: Transaction, content: Content, words: str, next_page: str | None
    ) -> Results:
        page = content.page
        if content.records:
            found = (each.record for each in content.records)
            return [(record.fields.get("link", ""), _link_text(record)) for record in found]
        if echo.says_nothing_found(page.text):
            return []
        # A lone result is no list, but its link is one that the site has not shown before.
        known = frontier.look_up(tx, self._topic, (link.url for link in page.links))
        new = [link for link in page.links if link.url not in known and link.url != next_page]
        new = [link for link in new if not echo.repeats(link.url, words)][:_MOST_BARE]
        return [(link.url, _after(link.anchor, page)) for link in new]

    def _as_known(self, tx: Transaction, results: Results, words: str) -> Results:
        """A known page may come back with the query added to its address."""
        plain = {url: echo.without_words(url, words) for url, _ in results}
        known = frontier.look_up(tx, self._topic, plain.values())
        return [(plain[url] if plain[url] in known else url, text) for url, text in results]

    def _promise(
        self, tx: Transaction, new: Results, leads: Sequence[Lead]
    ) -> tuple[float, list[str]]:
        """How many on-topic pages these results may add, and the telling words in them."""
        learner = self._learner
        known = frontier.look_up(tx, self._topic, (lead.url for lead in leads))
        unseen = [lead for lead in leads if lead.url not in known]
        chances = learner.ranker.priorities(unseen, learner.vectorizer).tolist() if unseen else []
        chances += [learner.snippet_score(text) for url, text in new if not url]
        good = " ".join(text for _, text in new if learner.snippet_score(text) >= KEEP)
        gain = sum(each for each in chances if each >= learner.ranker.margin)
        return gain, learner.telling_words(good)


def _offer(
    form: forms.StoredForm, gain: float, kind: str, query: Query
) -> tuple[Lead, Query] | None:
    url = query.url or fill(form.seen.form, query.words, query.choice).url
    if not url or site_of_url(url) != form.site:
        return None  # its button, or the next page, leads elsewhere
    expected_yield = gain / (1 + gain)  # each page gained takes a request of its own too
    lead = Lead(url, "form", kind, parent=form.seen.page_id, trial=0, expected_yield=expected_yield)
    return lead, query


def _jumped_to(page: Page, words: str) -> Results:
    """A search may go straight to its only hit, which is then fetched like any result."""
    url = echo.without_words(page.url, words)
    is_hit = not echo.asked_in(url) and echo.is_article(page.title, page.text, words)
    return [(url, f"{page.title}\n{page.text}"[:_SNIPPET])] if is_hit else []


def _link_text(record: Record) -> str:
    title = record.fields.get("title", "")
    return f"{title}\n{record.text.removeprefix(title)}".strip()[:_SNIPPET]


def _mark(url: str, link_text: str, words: str) -> int:
    return zlib.crc32((echo.without_words(url, words) or link_text).encode())


def _after(anchor: str, page: Page) -> str:
    start = page.text.rfind(anchor) if anchor else -1
    return page.text[start : start + _SNIPPET // 2] if start >= 0 else anchor


class QueryFilter:
    """Keeps out of a site's search form whatever could warn a suspect."""

    def __init__(self, topic: int, learner: Learner) -> None:
        self._topic, self._learner = topic, learner
        self._glossary = Glossary()
        self._read: set[int] = set()
        self._of_site: Counter[str] = Counter()
        self._version = -1

    def permits_word(self, tx: Transaction, word: str, site: str) -> bool:
        """For a word that the crawl has learned."""
        self._catch_up(tx)
        return self._glossary.permits(word, site)

    def permits(
        self, tx: Transaction, query: str, site: str, library: Sequence[TopicKeyword]
    ) -> bool:
        """For a whole query, which may hold the user's keywords too."""
        own = [each.word for each in library if each.state == "accepted"]
        if " " in query and query not in own and any(each.word == query for each in library):
            return False  # a learned phrase
        for word in sorted((each for each in own if each in query), key=len, reverse=True):
            query = re.sub(rf"(?<!\S){re.escape(word)}(?!\S)", " ", query)
        return all(self.permits_word(tx, word, site) for word in query.split())

    def _catch_up(self, tx: Transaction) -> None:
        """New words come with a new model, so pages are read only then."""
        if self._version == self._learner.version or len(self._read) == _MOST:
            return
        self._version, new = self._learner.version, []
        for id, url in pages.kept_urls(tx, self._topic, _AMONG):
            site = site_of_url(url)
            has_room = self._of_site[site] < _MOST_OF_SITE and len(self._read) < _MOST
            if has_room and id not in self._read and not echo.asked_in(url):
                self._of_site[site] += 1
                self._read.add(id)
                new.append(id)
        stored = pages.by_id(tx, new)
        for id, url, links in pages.links(tx, new):
            text, host = f"{stored[id].title}\n{stored[id].text}", host_of(url)
            contacts = [point.value for point in find_points(text, links, host)]
            self._glossary.read(site_of_url(url), text, [host, *contacts])
