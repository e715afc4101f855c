"""What to ask the engines next, and the guard against drifting away from the topic."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from deepsift.text.tokens import is_cjk
from deepsift.topic.keywords import TopicKeyword, usable
from deepsift.topic.vectors import frequency

_MAX_PAGES = 10
_EVERYDAY = 1e-4  # a word's share of running text
_LEAST_PROMISE = 0.25  # results must sound this much like the topic to go on from them


@dataclass(frozen=True, slots=True)
class Asked:
    """How far the engines have been asked about one keyword."""

    run_id: int
    pages: int = 0
    more: bool = True
    promise: float = 1.0  # how much the last page of results sounded like the topic
    expanded: bool = False  # whether suggestions and ideas were asked for


@dataclass(frozen=True, slots=True)
class Question:
    """A search for the next page of results, or else a call for suggestions and ideas."""

    keyword: TopicKeyword
    asked: Asked
    is_search: bool
    value: float

    @property
    def query(self) -> str:
        """An everyday word from the pages is too broad alone, so its parent goes with it."""
        word, parent = self.keyword.word, self.keyword.parent
        lone = self.keyword.source == "co-occurrence" and self.keyword.state != "accepted"
        broad = lone and self.is_search and frequency(self.keyword.key) > _EVERYDAY
        return f"{word} {parent}" if broad and parent else word


def plan(library: Sequence[TopicKeyword], asked: Mapping[str, Asked], run: int) -> list[Question]:
    """The best next question about each keyword, the most valuable first."""
    questions = []
    rejected = {each.word for each in library if each.state == "rejected"}
    for keyword in [*_together(library), *usable(library)]:
        state = asked.get(keyword.key) or Asked(run)
        if keyword.state == "accepted" and state.run_id != run:
            state = Asked(run)  # the user's own words are worth asking afresh in each run
        if keyword.parent in rejected:
            keyword = replace(keyword, parent=None)
        options = _options(keyword, replace(state, run_id=run))
        questions += sorted(options, key=lambda option: -option.value)[:1]
    return sorted(questions, key=lambda question: -question.value)


def may_expand(keyword: TopicKeyword, asked: Asked) -> bool:
    """Whether words that engines offer for this keyword may join the library."""
    return keyword.state == "accepted" or (asked.pages > 0 and asked.promise >= _LEAST_PROMISE)


def _options(keyword: TopicKeyword, asked: Asked) -> Iterator[Question]:
    if not may_expand(keyword, asked) and asked.pages:
        return
    promise = max(asked.promise, 0.9 if keyword.state == "accepted" else 0)
    value = keyword.strength * promise
    if asked.more and asked.pages < _MAX_PAGES:
        yield Question(keyword, asked, True, value * 0.95 ** (asked.pages**2))
    if asked.pages and not asked.expanded:
        yield Question(keyword, asked, False, value * (0.5 if keyword.state == "accepted" else 0.3))


def _together(library: Sequence[TopicKeyword]) -> Iterator[TopicKeyword]:
    """A few keywords of one script, asked at once, bring the surest results."""
    own = [each.word for each in library if each.source == "user" and each.state == "accepted"]
    for unspaced in (False, True):
        words = [word for word in own if is_cjk(word) == unspaced]
        if 2 <= len(words) <= 4:
            yield TopicKeyword(" ".join(words))
