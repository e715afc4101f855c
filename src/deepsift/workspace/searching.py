"""Search: the query widened from the keyword library, and three kinds of evidence joined."""

from collections.abc import Sequence

from deepsift.store import pages, topics
from deepsift.store.database import Transaction
from deepsift.store.index import Index
from deepsift.store.topics import Topic
from deepsift.text.query import Query, expand, expandable, parse_query, wanted
from deepsift.text.snippet import snippet
from deepsift.topic.keywords import related
from deepsift.workspace.rows import Match, Results

_CANDIDATES = 200  # best text matches that the other evidence may reorder
_TOPIC_SHARE, _LINK_SHARE = 0.2, 0.1


def search(
    tx: Transaction,
    index: Index,
    text: str,
    within: Sequence[Topic],
    *,
    widen: bool,
    limit: int,
) -> Results:
    typed = parse_query(text)
    query = _widened(tx, typed, within) if widen else typed
    only = within[0].id if len(within) == 1 else None
    scores = _ranked(tx, dict(index.search(query, topic=only, limit=limit + _CANDIDATES)))
    words, names = wanted(query), {topic.id: topic.name for topic in within}
    matches: dict[str, Match] = {}
    for page in pages.in_order(tx, list(scores), at_once=min(limit, 100)):
        if len(matches) == limit:
            break
        if page.url not in matches:  # two topics may have kept the same page
            matches[page.url] = _match(page, scores[page.id], words, names[page.topic_id])
    added = tuple(word for word in words if word not in wanted(typed))
    return Results(matches=tuple(matches.values()), added=added)


def _widened(tx: Transaction, query: Query, within: Sequence[Topic]) -> Query:
    libraries = [topics.keywords(tx, topic.id) for topic in within]
    return expand(query, {key: related(key, libraries) for key in expandable(query)})


def _ranked(tx: Transaction, text_scores: dict[int, float]) -> dict[int, float]:
    best = max(text_scores.values(), default=0) or 1
    scores = {
        id: (1 - _TOPIC_SHARE - _LINK_SHARE) * text_scores[id] / best
        + _TOPIC_SHARE * relevance
        + _LINK_SHARE * authority
        for id, (relevance, authority) in pages.merits(tx, text_scores).items()
    }
    return dict(sorted(scores.items(), key=lambda item: -item[1]))


def _match(page: pages.Stored, score: float, words: Sequence[str], topic: str) -> Match:
    excerpt = snippet(page.text, words)
    return Match(
        url=page.url,
        title=page.title,
        score=round(score, 3),
        snippet=excerpt.text,
        highlights=excerpt.highlights,
        topic=topic,
    )
