"""Search: the query widened from the keyword library, and three kinds of evidence joined."""

from collections.abc import Mapping, Sequence

from deepsift.store import pages, records, topics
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
    found = dict(index.search(query, topic=only, limit=limit + _CANDIDATES))
    listings = records.kept_alone(tx, [-id for id in found if id < 0])
    merits = pages.merits(tx, found) | {-id: (each.score, 0.0) for id, each in listings.items()}
    words, names = wanted(query), {topic.id: topic.name for topic in within}
    matches: dict[tuple[str, str], Match] = {}
    for id, score in _ranked(found, merits):
        source = listings[-id] if id < 0 else pages.by_id(tx, [id])[id]
        key = source.url, source.text if id < 0 else ""  # two topics may have kept the same
        if key not in matches:
            matches[key] = _match(source, score, words, names[source.topic_id])
        if len(matches) == limit:
            break
    added = tuple(word for word in words if word not in wanted(typed))
    return Results(matches=tuple(matches.values()), added=added)


def _widened(tx: Transaction, query: Query, within: Sequence[Topic]) -> Query:
    libraries = [topics.keywords(tx, topic.id) for topic in within]
    return expand(query, {key: related(key, libraries) for key in expandable(query)})


def _ranked(
    text_scores: Mapping[int, float], merits: Mapping[int, tuple[float, float]]
) -> list[tuple[int, float]]:
    best = max(text_scores.values(), default=0) or 1
    scores = {
        id: (1 - _TOPIC_SHARE - _LINK_SHARE) * text_scores[id] / best
        + _TOPIC_SHARE * relevance
        + _LINK_SHARE * authority
        for id, (relevance, authority) in merits.items()
    }
    return sorted(scores.items(), key=lambda item: -item[1])


def _match(
    source: pages.Stored | records.Stored, score: float, words: Sequence[str], topic: str
) -> Match:
    excerpt = snippet(source.text, words)
    return Match(
        url=source.url,
        title=source.title,
        score=round(score, 3),
        snippet=excerpt.text,
        highlights=excerpt.highlights,
        topic=topic,
        kind="page" if isinstance(source, pages.Stored) else "record",
    )
