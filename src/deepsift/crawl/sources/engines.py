"""Spends the engine budget on keywords and pivots. Results become leads, suggestions keywords."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from deepsift.crawl.context import CrawlContext
from deepsift.crawl.sources.pivots import PivotSource
from deepsift.engines.meta import DAMPING, EngineHit, MetaSearch
from deepsift.store import queries, runs, subjects
from deepsift.text.fold import fold
from deepsift.topic.keywords import LEAST_WEIGHT, Source, TopicKeyword
from deepsift.topic.leads import Lead
from deepsift.topic.pivots import PIVOT, Pivot
from deepsift.topic.questions import Asked, Question, may_expand, plan
from deepsift.topic.yields import FULL_PAGE

PAUSES = (1.0, 5.0)  # seconds before a search that failed is made again, and once more
_AT_ONCE = 4
_MOST_OFFERED = 10  # words taken from one reply
_LONGEST_WORD = 60  # bytes, so 20 Chinese characters; more is a sentence


@dataclass(frozen=True, slots=True)
class EngineReply:
    question: Question
    asked: Asked
    hits: Sequence[EngineHit] = ()
    words: Sequence[TopicKeyword] = ()


class EngineSource:
    def __init__(self, context: CrawlContext, meta: MetaSearch) -> None:
        self._database, self._context, self._meta = context.store.database, context, meta
        self._given_up: set[str] = set()
        self._failures: Counter[str] = Counter()  # of each keyword's present search
        self._due: dict[str, float] = {}
        self._pivots, self._searches = PivotSource(context), 0
        self.may_have_urgent = True  # as of the last questions

    async def study(self) -> None:
        """Take up what the pages and the verdicts since the last questions have taught."""
        if self._pivots.is_due(self._searches):
            has_engines = self._meta.usable
            await asyncio.to_thread(self._pivots.study, self._searches, has_engines=has_engines)

    def questions(self, *, only_urgent: bool = False) -> list[Question]:
        self.may_have_urgent = False
        if not self._meta.usable:
            return []
        topic = self._context.topic
        with self._database.read() as tx:
            library, asked = subjects.keywords(tx, topic), subjects.asked(tx, topic)
        pivots, yields = self._pivots.pivots, self._pivots.yields
        questions = plan(library, asked, self._context.run, pivots, yields)
        questions = [each for each in questions if each.about.key not in self._given_up]
        # A failure puts a keyword behind its equals, so that all of them get a turn.
        questions.sort(key=lambda each: -each.value * 0.9 ** self._failures[each.about.key])
        urgent = [each for each in questions if each.is_urgent]
        self.may_have_urgent = bool(urgent)
        questions = urgent if urgent or only_urgent else questions
        ready = [each for each in questions if not self._pause(each)]
        return ready[:_AT_ONCE] or sorted(questions, key=self._pause)[:1]

    async def ask(self, questions: Sequence[Question], replies: list[EngineReply]) -> None:
        """Replies are added one by one, so that stopping loses none that was paid for."""
        for question in questions:
            await asyncio.sleep(self._pause(question))
            reply = await (self._search if question.is_search else self._expand)(question)
            if reply:
                replies.append(reply)

    def commit(self, replies: Sequence[EngineReply]) -> None:
        topic = self._context.topic
        with self._context.writing() as tx:
            for reply in replies:
                about, asked = reply.question.about, self._assessed(reply)
                self._context.prioritizer.take(tx, (_lead(hit, reply) for hit in reply.hits))
                subjects.save_asked(tx, topic, about.key, asked)
                if reply.question.is_search:
                    queries.note_search(tx, topic, reply.question, len(reply.hits))
                    self._searches += 1
                if isinstance(about, TopicKeyword) and may_expand(about, asked):
                    subjects.save_keywords(tx, topic, self._weighed(reply.words, about))
            failures = self._context.failures | self._meta.failures
            runs.update(tx, self._context.run, engine_failures=failures)

    async def _search(self, question: Question) -> EngineReply | None:
        key, page = question.about.key, question.asked.pages + 1
        results = await self._meta.search(question.query, page, again=key in self._failures)
        is_put_off = results.incomplete and self._put_off(key)
        if not results.answered:
            if not is_put_off:
                self._given_up.add(key)
            return None
        asked = question.asked
        if not is_put_off:
            del self._failures[key]
            is_short = question.is_pivot and len(results.hits) < FULL_PAGE
            asked = replace(asked, pages=page, more=results.more and not is_short)
        return EngineReply(question, asked, results.hits, _offered(results.related, "related"))

    def _put_off(self, key: str) -> bool:
        """Says whether the keyword's search will be made again."""
        if self._failures[key] == len(PAUSES):
            return False
        self._due[key] = time.monotonic() + PAUSES[self._failures[key]]
        self._failures[key] += 1
        return True

    def _pause(self, question: Question) -> float:
        return max(0.0, self._due.get(question.about.key, 0) - time.monotonic())

    async def _expand(self, question: Question) -> EngineReply | None:
        words = [
            TopicKeyword(word, "proposed", "planner", volume=volume)
            for word, volume in await self._meta.ideas(question.query)
        ]
        words += _offered(await self._meta.suggest(question.query), "suggestion")
        if self._meta.spent and not words:
            return None
        return EngineReply(question, replace(question.asked, expanded=True), words=words)

    def _promise(self, text: str) -> float:
        learner = self._context.learner
        return max(0.0, learner.ranker.promise(text, learner.vectorizer))

    def _assessed(self, reply: EngineReply) -> Asked:
        if not reply.question.is_search:
            return reply.asked
        promise = fmean([self._promise(_link_text(hit)) for hit in reply.hits] or [0])
        return replace(reply.asked, promise=promise)

    def _weighed(self, words: Sequence[TopicKeyword], parent: TopicKeyword) -> list[TopicKeyword]:
        """Each step away from the user's words costs weight, so a chain of them soon ends."""
        weighed = []
        for word in words:
            share = 0.6 if word.source == "planner" else 0.25 + 0.45 * self._promise(word.word)
            weight = round(parent.strength * share, 3)
            weighed.append(replace(word, parent=parent.word, weight=weight))
        return [word for word in weighed if word.weight >= LEAST_WEIGHT]


def _offered(words: Sequence[str], source: Source) -> list[TopicKeyword]:
    short = [word for word in words if len(word.encode()) <= _LONGEST_WORD]
    return [TopicKeyword(word, "proposed", source) for word in short[:_MOST_OFFERED]]


def _link_text(hit: EngineHit) -> str:
    return f"{hit.title}\n{hit.snippet}".strip()


def _shows(hit: EngineHit, pivot: Pivot) -> bool:
    wanted, shown = ("".join(filter(str.isalnum, fold(a))) for a in (pivot.text, _link_text(hit)))
    return wanted in shown


def _lead(hit: EngineHit, reply: EngineReply) -> Lead:
    """A page that shows a pivot is as good as linked from the pivot's own.

    An engine that has no match may fill its page with others.
    """
    question, about = reply.question, reply.question.about
    if isinstance(about, Pivot):
        is_match = len(reply.hits) < FULL_PAGE or _shows(hit, about)
        trust, source, referrers = 0.3, PIVOT, {}
        if is_match:
            trust, referrers = 1.0, {about.url_id: 1.0}
    else:
        trust, source, referrers = 1.0 if about.state == "accepted" else 0.3, "engine", {}
    return Lead(
        hit.url,
        "engine",
        _link_text(hit),
        referrers,
        listed=trust * hit.score * DAMPING,
        query=question.query,
        discovered_by=source,
    )
