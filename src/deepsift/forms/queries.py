"""What to ask a search form next: the query with the most new on-topic pages to expect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

_PRIOR = 0.8  # new on-topic pages expected of a form that has not been tried
_LEAST = 0.1
_MOST_FAILURES = 2
_MOST_AT_ONCE = 4  # of the user's keywords in one query
_MOST_LEARNED = 10  # in one for a site that ranks its results by how many match


@dataclass(frozen=True, slots=True)
class Query:
    words: str
    choice: tuple[str, str] | None = None  # a select's name and value
    page: int = 1
    url: str = ""  # of a later page


@dataclass(frozen=True, slots=True)
class FormAnswer:
    results: Sequence[int] = ()  # a hash of each
    gain: float = 0.0  # the on-topic pages to expect among the new results
    next_page: str | None = None
    words: Sequence[str] = ()  # telling words in the good results
    failed: bool = False
    withdrawn: bool = False  # it was never sent


Trial = tuple[Query, FormAnswer]
# The expected gain, the kind of query, by which one form's yield teaches the rest, and the query.
Option = tuple[float, str, Query]


@dataclass(frozen=True, slots=True)
class QueryCandidates:
    """What there is to ask with."""

    own: Sequence[str]  # the user's keywords in the site's script
    others: Mapping[str, float]  # further keywords and their weights, the best first
    choices: Mapping[str, Sequence[str]]

    def is_several(self, query: Query) -> bool:
        return " " in query.words and query.words not in (*self.own, *self.others)


def next_queries(trials: Sequence[Trial], terms: QueryCandidates) -> list[Option]:
    """The best query of each kind; none once the form has stopped paying."""
    done = [(query, answer) for query, answer in trials if not answer.failed]
    if len(trials) >= _MOST_FAILURES and all(a.failed for _, a in trials[-_MOST_FAILURES:]):
        return []
    asked = {query for query, _ in done}
    options = [*_later_pages(done), *_new_words(done, terms), *_other_values(done, terms)]
    best: dict[str, Option] = {}
    for gain, kind, query in sorted(options, key=lambda option: -option[0]):
        if query not in asked and gain >= _LEAST:
            best.setdefault(kind, (gain, kind, query))
    return list(best.values())


def _later_pages(trials: Sequence[Trial]) -> Iterator[Option]:
    for query, answer in trials:
        if answer.next_page:
            # Results are ranked, so a page is worth more only if most of the last one paid.
            share = answer.gain / max(len(answer.results), 1)
            later = Query(query.words, query.choice, query.page + 1, answer.next_page)
            yield answer.gain * min(0.8, 0.25 + share), "later page", later


def _new_words(trials: Sequence[Trial], terms: QueryCandidates) -> Iterator[Option]:
    firsts = [(query, answer) for query, answer in trials if query.page == 1 and not query.choice]
    if not firsts:
        together = " ".join(terms.own[:_MOST_AT_ONCE])
        yield _PRIOR, "first words", Query(together or next(iter(terms.others)))
        learned = [word for word in terms.others if " " not in word][:_MOST_LEARNED]
        if len(terms.own) > 1 and learned:
            yield 1.1 * _PRIOR, "first and learned words", Query(" ".join([together, *learned]))
        return
    # Several words at once find nothing where all must match, which says little about each.
    many = [bool(answer.results) for query, answer in firsts if terms.is_several(query)]
    gains = [a.gain for query, a in firsts if a.results or not terms.is_several(query)][-3:]
    usual = 0.6 * (_PRIOR + sum(gains)) / (1 + len(gains)) ** 1.2
    found = [word for _, answer in reversed(trials) for word in answer.words]
    others = dict.fromkeys(found[:3], 0.7) | dict(terms.others)
    sent = {word for query, _ in trials for word in query.words.split()}
    fresh = [word for word in others if " " not in word and word not in sent][:_MOST_LEARNED]
    if len(fresh) > 1 and many.count(False) < 2:
        yield usual * (1.5 if any(many) else 0.9), "many words", Query(" ".join(fresh))
    for word, weight in (dict.fromkeys(terms.own, 1.0) | others).items():
        yield usual * weight * (0.4 if any(many) else 1), "one keyword", Query(word)


def _other_values(trials: Sequence[Trial], terms: QueryCandidates) -> Iterator[Option]:
    """A select is given up once a value brings the same results as its default, in any order."""
    plain = {
        query.words: answer for query, answer in trials if query.page == 1 and not query.choice
    }
    useful = [words for words in plain if plain[words].gain or words in terms.own]
    if not useful:
        return
    words = max(useful, key=lambda words: plain[words].gain)
    for name, values in terms.choices.items():
        tried = [(q, a) for q, a in trials if q.choice and q.choice[0] == name and q.page == 1]
        if not any(a.results and {*a.results} == {*plain[q.words].results} for q, a in tried):
            gains = [answer.gain for _, answer in tried]
            expected = 0.6 * (max(_PRIOR, plain[words].gain / 2) + sum(gains)) / (1 + len(gains))
            yield from ((expected, "other value", Query(words, (name, value))) for value in values)
