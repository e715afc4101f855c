"""What to ask a search form next: the query with the most new on-topic pages to expect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

_HOPE = 0.8  # new on-topic pages expected of a form that has not been tried
_LEAST = 0.15
_MOST_FAILURES = 2
_MOST_AT_ONCE = 4  # words in a first query
_MOST_LEARNED = 10  # in a later one, to a site that ranks its results by how many match


@dataclass(frozen=True, slots=True)
class Query:
    words: str
    choice: tuple[str, str] | None = None  # a select's name and value
    page: int = 1
    url: str = ""  # of a later page

    def kind(self, *, first: bool) -> str:
        """What queries to different forms have in common, so that one's yield teaches the rest."""
        if first:
            return "first query"
        return "later page" if self.page > 1 else "other value" if self.choice else "other words"


@dataclass(frozen=True, slots=True)
class Answer:
    results: Sequence[int] = ()  # a hash of each
    gain: float = 0.0  # the on-topic pages to expect among the new results
    next_page: str | None = None
    words: Sequence[str] = ()  # telling words in the good results
    failed: bool = False


Trial = tuple[Query, Answer]
Option = tuple[float, Query]


@dataclass(frozen=True, slots=True)
class Means:
    """What there is to ask with."""

    own: Sequence[str]  # the user's keywords in the site's script, or "" if there is no box
    others: Mapping[str, float]  # further keywords and their weights, the best first
    choices: Mapping[str, Sequence[str]]


def next_query(trials: Sequence[Trial], means: Means) -> Option | None:
    """The best query and its expected gain, or None once the form has stopped paying."""
    done = [(query, answer) for query, answer in trials if not answer.failed]
    if len(trials) >= _MOST_FAILURES and all(a.failed for _, a in trials[-_MOST_FAILURES:]):
        return None
    asked = {query for query, _ in done}
    options = [*_later_pages(done), *_new_words(done, means), *_other_values(done, means)]
    unasked = (option for option in options if option[1] not in asked and option[0] >= _LEAST)
    return max(unasked, key=lambda option: option[0], default=None)


def _later_pages(trials: Sequence[Trial]) -> Iterator[Option]:
    for query, answer in trials:
        if answer.next_page:
            # Results are ranked, so a page is worth more only if most of the last one paid.
            share = answer.gain / max(len(answer.results), 1)
            expected = answer.gain * min(0.8, 0.15 + share)
            yield expected, Query(query.words, query.choice, query.page + 1, answer.next_page)


def _new_words(trials: Sequence[Trial], means: Means) -> Iterator[Option]:
    firsts = [(query, answer) for query, answer in trials if query.page == 1 and not query.choice]
    together = " ".join(means.own[:_MOST_AT_ONCE])
    if not firsts:
        yield _HOPE, Query(together or next(iter(means.others), ""))
        return
    # Several words at once find nothing where all must match, which says little about each.
    takes_many = together not in means.own and bool(firsts[0][1].results)
    gains = [a.gain for q, a in firsts if a.results or q.words != together or q.words in means.own]
    usual = 0.6 * (_HOPE + sum(gains[-3:])) / (1 + len(gains[-3:]))
    found = [word for _, answer in reversed(trials) for word in answer.words]
    others = dict.fromkeys(found[:3], 0.7) | dict(means.others)
    if takes_many:
        sent = {word for query, _ in trials for word in query.words.split()}
        if fresh := [word for word in others if word not in sent][:_MOST_LEARNED]:
            yield 1.2 * usual, Query(" ".join(fresh))
    for word, weight in (dict.fromkeys(means.own, 1.0) | others).items():
        yield usual * weight * (0.4 if takes_many else 1), Query(word)


def _other_values(trials: Sequence[Trial], means: Means) -> Iterator[Option]:
    """A select is given up once a value brings the same results as its default, in any order."""
    plain = {
        query.words: answer for query, answer in trials if query.page == 1 and not query.choice
    }
    candidates = [words for words in plain if plain[words].gain or words in means.own]
    if not candidates:
        return
    words = max(candidates, key=lambda words: plain[words].gain)
    for name, values in means.choices.items():
        tried = [(q, a) for q, a in trials if q.choice and q.choice[0] == name and q.page == 1]
        if not any(a.results and {*a.results} == {*plain[q.words].results} for q, a in tried):
            gains = [answer.gain for _, answer in tried]
            expected = 0.6 * (max(_HOPE, plain[words].gain / 2) + sum(gains)) / (1 + len(gains))
            yield from ((expected, Query(words, (name, value))) for value in values)
