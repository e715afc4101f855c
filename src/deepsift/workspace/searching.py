"""Search: the query widened from the keyword library, and three kinds of evidence joined."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time
from itertools import chain
from urllib.parse import unquote

from deepsift.errors import InputError, WorkspaceError
from deepsift.inputs.lists import parse_domain
from deepsift.results import Match, Results
from deepsift.sites.spellings import asked_terms, in_links, in_text, with_points
from deepsift.store import pages, records, subjects, topics
from deepsift.store.db.database import Transaction, chunks
from deepsift.store.folder import Store
from deepsift.store.index.changes import searched_text
from deepsift.store.index.fulltext import Among, Index
from deepsift.store.topics import Topic
from deepsift.text.fold import fold
from deepsift.text.masks import unmasked_runs
from deepsift.text.query import (
    And,
    Lookalikes,
    Not,
    Query,
    Words,
    expand,
    expandable,
    parse_query,
    wanted,
)
from deepsift.text.snippet import Snippet, snippet
from deepsift.text.tokens import RUN
from deepsift.topic.disguises import disguised
from deepsift.topic.keywords import related
from deepsift.workspace.reports import moment

_Source = pages.StoredPage | records.StoredRecord

_FIRST_TIER, _GROWTH = 500, 4  # best text matches that the other evidence may reorder
_TOPIC_SHARE, _LINK_SHARE = 0.2, 0.1
_WIDTH = 200  # of a snippet
_AT_ONCE = 20  # texts that one statement reads
_SUSPECTS = 20  # texts that are read for a word's weak disguises
_WEAK_SHARE = 0.5  # of the last sure match's score, the most that a weak one gets
_LONGEST_DISGUISED, _MOST_DISGUISED = 20, 6  # characters of a word, and words of a query


def search(
    store: Store,
    text: str,
    topic: str | None,
    among: Among,
    *,
    widen: bool,
    without: Collection[str],
    limit: int,
) -> Results:
    with suppress(WorkspaceError):  # on a full disk, the index serves as it is
        store.update_index(wait=False)
    with store.database.read() as tx:
        within = list(topics.every(tx).values()) if topic is None else [topics.find(tx, topic)]
        typed = parse_query(text)
        query = _widened(tx, typed, within, without) if widen else typed
        only = replace(among, topic=within[0].id if len(within) == 1 else None)
        words, names = wanted(query), {each.id: each.name for each in within}
        plain = [" ".join(unmasked_runs(fold(word))) for word in words]
        query = with_points(query)
        terms = asked_terms(query)
        matches: dict[tuple[str, str], Match] = {}
        for source, score in _sure_then_weak(tx, store.index, typed, query, only):
            # Two topics may have kept the same.
            key = source.url, source.text if isinstance(source, records.StoredRecord) else ""
            if key not in matches:
                excerpt = _excerpt(tx, source, words, plain, terms)
                matches[key] = _match(source, score, excerpt, names[source.topic_id])
            if len(matches) == limit:
                break
    added = tuple(word for word in words if word not in wanted(typed))
    return Results(matches=tuple(matches.values()), added=added)


def filters(
    site: str | None,
    language: str | None,
    since: date | None,
    until: date | None,
    verdict: str | None,
) -> Among:
    if verdict not in (None, "relevant", "irrelevant", "none"):
        raise InputError("--verdict must be one of: relevant, irrelevant, none.")
    if since and until and since > until:
        raise InputError("--since is after --until. Swap them.")
    tags = [f"verdict:{verdict}" if verdict else "kept"]
    tags += [f"language:{language.lower()}"] if language else []
    times = _second(since or date.min, time.min), _second(until or date.max, time(23, 59, 59))
    return Among(
        None, parse_domain(site) if site else None, tuple(tags), times if since or until else None
    )


def _second(day: date, clock: time) -> int:
    return int(datetime.combine(day, clock, UTC).timestamp())


def _sure_then_weak(
    tx: Transaction, index: Index, typed: Query, query: Query, among: Among
) -> Iterator[tuple[_Source, float]]:
    """Weak disguises are looked for only if the caller still wants more after the sure matches."""
    seen: set[int] = set()
    last = 1.0
    for source, last in _in_order(tx, index, query, among, seen):
        yield source, last
    words = [a for a in expandable(typed) if RUN.fullmatch(a) and len(a) <= _LONGEST_DISGUISED]
    spellings = {a: _weak_spellings(tx, index, a, among) for a in words[:_MOST_DISGUISED]}
    if any(spellings.values()):
        weak = _in_order(tx, index, with_points(expand(typed, spellings)), among, seen)
        yield from ((source, _WEAK_SHARE * last * score) for source, score in weak)


def _in_order(
    tx: Transaction, index: Index, query: Query, among: Among, seen: set[int]
) -> Iterator[tuple[_Source, float]]:
    """The matches that are not yet `seen`, best first.

    They are ranked in tiers of fixed sizes, so the order is the same however many are wanted,
    and the pages of a listing neither overlap nor leave gaps.
    """
    size, best, ceiling = _FIRST_TIER, 0.0, 1.0
    while True:
        found = index.search(query, among, size)
        tier = {id: score for id, score in found if id not in seen}
        seen.update(tier)
        best = best or max(tier.values(), default=0)
        for source, score in _read(tx, _ranked(tx, tier, best or 1)):
            ceiling = min(ceiling, score)
            yield source, ceiling
        if len(found) < size:
            return
        size *= _GROWTH


def _weak_spellings(
    tx: Transaction, index: Index, word: str, among: Among
) -> list[tuple[str, float]]:
    """The index only suspects. Reading the texts sets everyday words and chance aside."""
    suspects = And((Lookalikes(word), Not(Words(word))))
    sources = _read(tx, index.search(suspects, among, _SUSPECTS))
    found = {a for each, _ in sources for a in _disguises(word, fold(f"{each.title}\n{each.text}"))}
    return [(spelling, 1.0) for spelling in sorted(found)]


def _disguises(word: str, folded: str) -> set[str]:
    return {folded[start:end] for start, end, _ in disguised(word).find(folded)}


def _read(tx: Transaction, scored: Sequence[tuple[int, float]]) -> Iterator[tuple[_Source, float]]:
    """The pages and records that still exist, in order."""
    for some in map(dict, chunks(scored, _AT_ONCE)):
        sources = pages.by_id(tx, some) | _listings(tx, some)
        yield from ((sources[id], score) for id, score in some.items() if id in sources)


def _listings(tx: Transaction, ids: Iterable[int]) -> dict[int, records.StoredRecord]:
    """The records among these documents: they have the negative ids."""
    own = [-id for id in ids if id < 0]
    return {-id: each for id, each in records.kept_alone(tx, own).items()} if own else {}


def _widened(
    tx: Transaction, query: Query, within: Sequence[Topic], without: Collection[str]
) -> Query:
    libraries = [subjects.keywords(tx, topic.id) for topic in within]
    unwanted = set(map(fold, without))
    kin = {key: related(key, libraries) for key in expandable(query)}
    return expand(query, {key: [a for a in kin[key] if fold(a[0]) not in unwanted] for key in kin})


def _ranked(
    tx: Transaction, text_scores: Mapping[int, float], best: float
) -> list[tuple[int, float]]:
    listings = _listings(tx, text_scores)
    merits = pages.merits(tx, text_scores) | {id: (a.score, 0.0) for id, a in listings.items()}
    scores = {
        id: (1 - _TOPIC_SHARE - _LINK_SHARE) * text_scores[id] / best
        + _TOPIC_SHARE * relevance
        + _LINK_SHARE * authority
        for id, (relevance, authority) in merits.items()
    }
    return sorted(scores.items(), key=lambda item: (-item[1], item[0]))


def _excerpt(
    tx: Transaction,
    source: _Source,
    words: Sequence[str],
    plain: Sequence[str],
    terms: Mapping[str, bool],
) -> Snippet:
    """A point that was asked for is shown as it is written, even if only in a link."""
    folded = fold(text := searched_text(source))
    hidden = sorted({spelling for word in plain for spelling in _disguises(word, folded)})
    excerpt = _from_content(source, [*words, *plain, *hidden])
    if excerpt.highlights and not any(terms.values()):
        return excerpt
    if spelt := [a for term, a in in_text(text, folded) if term in terms]:
        shows_point = _content(source) if any(a in _content(source) for a in spelt) else text
        return snippet(shows_point, [*words, *plain, *hidden, *spelt])
    elsewhere = chain(in_text(source.title, fold(source.title)), in_links(_links(tx, source)))
    if written := next((a for term, a in elsewhere if term in terms), None):
        shown = snippet(unquote(written), (), _WIDTH - 50).text
        rest = snippet(_content(source), [*words, *plain], _WIDTH - len(shown) - 3)
        moved = ((len(shown) + 3 + a, len(shown) + 3 + b) for a, b in rest.highlights)
        return Snippet(f"{shown} … {rest.text}", ((0, len(shown)), *moved))
    return excerpt


def _from_content(source: _Source, words: Sequence[str]) -> Snippet:
    """Menus and footers are shown only if neither the content nor the title has a word."""
    excerpt = snippet(_content(source), words)
    if excerpt.highlights or snippet(source.title, words).highlights:
        return excerpt
    elsewhere = snippet(searched_text(source), words)
    return elsewhere if elsewhere.highlights else excerpt


def _content(source: _Source) -> str:
    return (source.main_text if isinstance(source, pages.StoredPage) else "") or source.text


def _links(tx: Transaction, source: _Source) -> Sequence[str]:
    if isinstance(source, records.StoredRecord):
        return source.links
    return [url for _, _, targets in pages.links(tx, [source.id]) for url in targets]


def _match(source: _Source, score: float, excerpt: Snippet, topic: str) -> Match:
    return Match(
        url=source.url,
        title=source.title,
        score=round(score, 3),
        snippet=excerpt.text,
        highlights=excerpt.highlights,
        topic=topic,
        kind="page" if isinstance(source, pages.StoredPage) else "record",
        language=source.language,
        fetched_at=moment(source.fetched_at),
        verdict=source.ruling,
    )
