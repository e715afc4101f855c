"""Stored rows as the listings that users see."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import accumulate

from deepsift.engines.protocol import PLANNER
from deepsift.page.repeats import pruned
from deepsift.results import (
    FormQuery,
    FoundForm,
    HarvestPoint,
    KeptPage,
    KeptRecord,
    Keyword,
    Problem,
    RunState,
    Site,
    Status,
)
from deepsift.store import (
    forms,
    frontier,
    pages,
    records,
    runs,
    site_memory,
    topics,
    verdicts,
    writers,
)
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.sites import page_counts
from deepsift.store.topics import Topic
from deepsift.text.urls import site_of_url
from deepsift.workspace import credentials

_CURVE_STEPS = 100


def status(tx: Transaction, store: Store, topic: Topic) -> Status:
    # First, or a crawl that ends during the counting would pass for an interrupted one.
    crawling = writers.is_crawling(tx, store, topic.id)
    run, states = runs.latest(tx, topic.id), frontier.count(tx, topic.id)
    fetched, kept = pages.count(tx, topic.id)
    failures = credentials.shown_failures(run.engine_failures if run else {}, topic.settings)
    state = "running" if crawling else _state(run, fetched, states["failed"])
    ending, error = run.ending if run else None, None
    if state == "failed":
        causes = (f"{name}: {why}" for name, why in failures.items() if name != PLANNER)
        ending = "the search engines failed"
        error = " ".join([f"Nothing was fetched, because {ending}.", *causes])
    return Status(
        topic=topic.name,
        state=state,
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
        ending=ending,
        engine_failures=failures,
        error=error,
    )


def _state(run: runs.Run | None, fetched: int, failed: int) -> RunState:
    """A run has failed if its engines did and no page came from anywhere else."""
    if run is None:
        return "new"
    if run.ending is None:
        return "interrupted"
    is_barren = not run.spent or (failed and not fetched)
    return "failed" if is_barren and run.engine_failures.keys() - {PLANNER} else "finished"


def problems(tx: Transaction, topic: Topic) -> Iterator[Problem]:
    for url, state, reason in frontier.problems(tx, topic.id):
        yield Problem(url=url, state=state, reason=str(reason))


def kept_pages(tx: Transaction, topic: Topic) -> Iterator[KeptPage]:
    @lru_cache(maxsize=1000)
    def repeats(site: str) -> frozenset[int]:
        return frozenset(site_memory.load(tx, topic.id, site).repeats)

    for page in pages.kept(tx, topic.id):
        yield KeptPage(
            url=page.url,
            title=page.title,
            text=page.text,
            score=round(page.score, 3),
            language=page.language,
            fetched_at=moment(page.fetched_at),
            # Pruned only now, so that a site's first pages gain from what later ones taught.
            main_text=pruned(page.main_text, repeats(site_of_url(page.url))),
            verdict=page.ruling,
        )


def kept_records(tx: Transaction, topic: Topic) -> Iterator[KeptRecord]:
    for record in records.kept(tx, topic.id):
        yield KeptRecord(
            url=record.url,
            title=record.title,
            text=record.text,
            score=round(record.score, 3),
            links=tuple(record.links),
            fields=record.fields,
            fetched_at=moment(record.fetched_at),
        )


def found_forms(tx: Transaction, topic: Topic, site: str | None = None) -> Iterator[FoundForm]:
    yields = forms.yields(tx, topic.id)
    for form in (each for each in forms.every(tx, topic.id) if site in (None, each.site)):
        queries = tuple(
            FormQuery(
                words=trial.query.words,
                choice=trial.query.choice,
                page=trial.query.page,
                results=len(trial.answer.results),
                kept=yields.get(trial.id, 0),
            )
            for trial in forms.trials_of(tx, form.id)
            if trial.answer
        )
        yield FoundForm(
            url=form.seen.url,
            action=form.seen.form.action,
            method=form.seen.form.method,
            **asdict(replace(form.recognition, probability=round(form.recognition.probability, 3))),
            sent=len(queries),
            results=sum(query.results for query in queries),
            kept=sum(query.kept for query in queries),
            queries=queries,
        )


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def keywords(tx: Transaction, topic: Topic) -> list[Keyword]:
    return [Keyword(**asdict(each)) for each in topics.keywords(tx, topic.id)]


def sites(tx: Transaction, topic: Topic) -> list[Site]:
    weights = {site_of_url(url): weight for url, weight in topic.settings["seeds"].items()}
    overrides = verdicts.overrides(tx, topic.id)
    return [
        Site(
            site=site,
            fetched=fetched,
            kept=count,
            harvest=_share(count, fetched),
            weight=weights.get(site, 1.0),
            verdict=overrides.sites.get(site),
            excluded=overrides.excludes(site),
        )
        for site, fetched, count in page_counts(tx, topic.id)
    ]


def harvest(tx: Transaction, topic: Topic) -> list[HarvestPoint]:
    kept = list(accumulate(pages.fates(tx, topic.id), initial=0))
    steps = sorted({(len(kept) - 1) * step // _CURVE_STEPS for step in range(_CURVE_STEPS + 1)})
    return [HarvestPoint(fetched=step, kept=kept[step]) for step in steps]


def _share(part: int, whole: int) -> float:
    return round(part / whole, 3) if whole else 0.0
