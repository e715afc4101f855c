"""Spends the engine budget: results become leads, and suggestions become keywords."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from deepsift.crawl.context import CrawlContext
from deepsift.engines.meta import DAMPING, EngineHit, MetaSearch
from deepsift.store import runs, topics
from deepsift.topic.keywords import LEAST_WEIGHT, Source, TopicKeyword
from deepsift.topic.leads import Lead
from deepsift.topic.questions import Asked, Question, may_expand, plan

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

    def questions(self) -> list[Question]:
        if not self._meta.usable:
            return []
        topic = self._context.topic
        with self._database.read() as tx:
            questions = plan(topics.keywords(tx, topic), topics.asked(tx, topic), self._context.run)
        questions = [each for each in questions if each.keyword.key not in self._given_up]
        # A failure puts a keyword behind its equals, so that all of them get a turn.
        questions.sort(key=lambda each: -each.value * 0.9 ** self._failures[each.keyword.key])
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
                keyword, asked = reply.question.keyword, self._assessed(reply)
                self._context.prioritizer.take(
                    tx, (_lead(hit, reply.question) for hit in reply.hits)
                )
                topics.save_asked(tx, topic, keyword.key, asked)
                if may_expand(keyword, asked):
                    topics.save_keywords(tx, topic, self._weighed(reply.words, keyword))
            failures = self._context.failures | self._meta.failures
            runs.update(tx, self._context.run, engine_failures=failures)

    async def _search(self, question: Question) -> EngineReply | None:
        key, page = question.keyword.key, question.asked.pages + 1
        results = await self._meta.search(question.query, page, again=key in self._failures)
        is_put_off = results.incomplete and self._put_off(key)
        if not results.answered:
            if not is_put_off:
                self._given_up.add(key)
            return None
        asked = question.asked
        if not is_put_off:
            del self._failures[key]
            asked = replace(asked, pages=page, more=results.more)
        return EngineReply(question, asked, results.hits, _offered(results.related, "related"))

    def _put_off(self, key: str) -> bool:
        """Says whether the keyword's search will be made again."""
        if self._failures[key] == len(PAUSES):
            return False
        self._due[key] = time.monotonic() + PAUSES[self._failures[key]]
        self._failures[key] += 1
        return True

    def _pause(self, question: Question) -> float:
        return max(0.0, self._due.get(question.keyword.key, 0) - time.monotonic())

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


def _lead(hit: EngineHit, question: Question) -> Lead:
    trust = 1.0 if question.keyword.state == "accepted" else 0.3
    return Lead(
        hit.url,
        "engine",
        _link_text(hit),
        listed=trust * hit.score * DAMPING,
        query=question.query,
        discovered_by="engine",
    )
