"""The queries for a topic's engines, with where each came from and what it has brought."""

from deepsift.results import EngineQuery
from deepsift.store import pivots, queries, site_summaries, subjects
from deepsift.store.folder import Store
from deepsift.topic.pivots import MIRROR, PIVOT
from deepsift.topic.questions import plan
from deepsift.topic.yields import QueryRecord, Yields
from deepsift.workspace import lookup

_AT_ONCE = 5  # sites that a listing reads, beyond those that crawls have
_MOST_WAITING = 100


def listed(store: Store, name: str) -> list[EngineQuery]:
    """Those that were asked, the most fruitful first, and then the best of those that wait."""
    with lookup.reading(store, name) as (tx, topic):
        by_score, has_pivots = pivots.seeks_scams(tx, topic.id), topic.settings.get("pivots", True)
    site_summaries.catch_up(store.database, topic.id)
    if has_pivots:
        pivots.catch_up(store.database, topic.id, _AT_ONCE, by_score=by_score)
    with store.database.read() as tx:
        records, asked = queries.records(tx, topic.id), subjects.asked(tx, topic.id)
        found = pivots.usable(tx, topic.id, by_score=by_score) if has_pivots else []
        library = subjects.keywords(tx, topic.id)
    searched = [each for each in found if each.kind != MIRROR]
    planned = [a for a in plan(library, asked, 0, searched, Yields(records)) if a.is_search]
    records.sort(key=lambda each: (-each.on_topic, each.requests, each.text))
    known = {each.key for each in records}
    records += [
        QueryRecord(a.about.key, a.query, a.is_pivot, a.kind, a.parent)
        for a in planned
        if a.about.key not in known
    ][:_MOST_WAITING]
    return list(map(_row, records))


def _row(record: QueryRecord) -> EngineQuery:
    return EngineQuery(
        query=record.text,
        origin=PIVOT if record.is_pivot else "keyword",
        kind=record.kind,
        parent=record.parent,
        requests=record.requests,
        results=record.results,
        new_sites=record.new_sites,
        on_topic=record.on_topic,
        harvest=round(record.on_topic / max(1, record.requests), 3),
    )
