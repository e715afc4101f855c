"""Stored rows as the listings that users see."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal

from deepsift.store import frontier, pages, runs, topics, writers
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.text.urls import host_of, site_of
from deepsift.workspace.rows import KeptPage, Keyword, Site, Status


def status(tx: Transaction, store: Store, topic: Topic) -> Status:
    run, states = runs.latest(tx, topic.id), frontier.count(tx, topic.id)
    fetched, kept = pages.count(tx, topic.id)
    return Status(
        topic=topic.name,
        state=_state(run, crawling=writers.is_crawling(tx, store, topic.id)),
        fetched=fetched,
        kept=kept,
        harvest=_share(kept, fetched),
        queued=states["queued"] + states["claimed"],
        failed=states["failed"],
        skipped=states["skipped"],
        spent=run.spent if run else 0,
        budget=run.budget if run else topic.settings["budget"],
        engine_spent=run.engine_spent if run else 0,
        engine_budget=run.engine_budget if run else topic.settings["engine_budget"],
        ending=run.ending if run else None,
        engine_failures=run.engine_failures if run else {},
    )


def _state(
    run: runs.Run | None, *, crawling: bool
) -> Literal["new", "running", "interrupted", "finished"]:
    if crawling:
        return "running"
    if run is None:
        return "new"
    return "finished" if run.ending else "interrupted"


def kept_pages(tx: Transaction, topic: Topic) -> Iterator[KeptPage]:
    for page in pages.kept(tx, topic.id):
        yield KeptPage(
            url=page.url,
            title=page.title,
            text=page.text,
            score=round(page.score, 3),
            language=page.language,
            fetched_at=datetime.fromtimestamp(int(page.fetched_at), UTC),
        )


def keywords(tx: Transaction, topic: Topic) -> list[Keyword]:
    return [
        Keyword(
            word=each.word,
            state=each.state,
            source=each.source,
            parent=each.parent,
            weight=each.weight,
            w_ij=each.w_ij,
            volume=each.volume,
        )
        for each in topics.keywords(tx, topic.id)
    ]


def sites(tx: Transaction, topic: Topic) -> list[Site]:
    weights = {site_of(host_of(url)): weight for url, weight in topic.settings["seeds"].items()}
    fetched: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for host, fetched_there, kept_there in pages.count_by_host(tx, topic.id):
        fetched[site_of(host)] += fetched_there
        kept[site_of(host)] += kept_there
    return [
        Site(
            site=site,
            fetched=fetched[site],
            kept=count,
            harvest=_share(count, fetched[site]),
            weight=weights.get(site, 1.0),
        )
        for site, count in kept.most_common()
    ]


def _share(part: int, whole: int) -> float:
    return round(part / whole, 3) if whole else 0.0
