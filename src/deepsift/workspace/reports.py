"""Stored rows as the listings that users see."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, fields, replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, TypeVar, cast

from deepsift import results
from deepsift.page.templates import pruned
from deepsift.sites.injection import is_injected
from deepsift.store import (
    counts,
    forms,
    pages,
    records,
    site_memory,
    subjects,
)
from deepsift.store.db.database import Transaction
from deepsift.store.topics import Topic
from deepsift.text.urls import site_of_url
from deepsift.topic.matching import Pattern

T = TypeVar("T")
_CURVE_STEPS = 100
_TIMES = (datetime, datetime | None)


def as_row(kind: type[T], stored: object, **given: object) -> T:
    """A field that is not `given` is the stored one of the same name, in its public form."""
    for field in fields(cast(Any, kind)):
        if field.name not in given:
            value = getattr(stored, field.name)
            if field.type in _TIMES and value is not None:
                value = moment(value)
            given[field.name] = round(value, 3) if field.name == "score" else value
    return kind(**given)


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(int(seconds), UTC)


def kept_pages(
    tx: Transaction, topic: Topic, only: Iterable[pages.StoredPage] | None = None
) -> Iterator[results.KeptPage]:
    @lru_cache(maxsize=1000)
    def repeats(site: str) -> frozenset[int]:
        return frozenset(site_memory.load(tx, topic.id, site).repeats)

    patterns = [Pattern(a.word) for a in subjects.keywords(tx, topic.id) if a.state == "accepted"]
    for page in pages.kept(tx, topic.id) if only is None else only:
        # Pruned only now, so that a site's first pages gain from what later ones taught.
        main_text = pruned(page.main_text, repeats(site_of_url(page.url)))
        injected = is_injected(page.title, page.text, page.source, patterns)
        yield as_row(
            results.KeptPage,
            page,
            main_text=main_text,
            verdict=page.ruling,
            injected=injected,
            planted=page.source.planted if injected else "",
        )


def kept_records(tx: Transaction, topic: Topic) -> Iterator[results.KeptRecord]:
    return map(record_row, records.kept(tx, topic.id))


def record_row(record: records.StoredRecord) -> results.KeptRecord:
    return as_row(results.KeptRecord, record, links=tuple(record.links))


def found_forms(
    tx: Transaction, topic: Topic, site: str | None = None
) -> Iterator[results.FoundForm]:
    found = [each for each in forms.every(tx, topic.id) if site in (None, each.site)]
    yields = forms.yields(tx, topic.id) if found else {}
    for form in found:
        queries = tuple(
            results.FormQuery(
                words=trial.query.words,
                choice=trial.query.choice,
                page=trial.query.page,
                results=len(trial.answer.results),
                kept=yields.get(trial.id, 0),
            )
            for trial in forms.trials_of(tx, form.id)
            if trial.answer
        )
        yield results.FoundForm(
            url=form.seen.url,
            action=form.seen.form.action,
            method=form.seen.form.method,
            **asdict(replace(form.recognition, probability=round(form.recognition.probability, 3))),
            sent=len(queries),
            results=sum(query.results for query in queries),
            kept=sum(query.kept for query in queries),
            queries=queries,
        )


def keywords(tx: Transaction, topic: Topic) -> list[results.Keyword]:
    return [results.Keyword(**asdict(each)) for each in subjects.keywords(tx, topic.id)]


def harvest(tx: Transaction, topic: Topic) -> list[results.HarvestPoint]:
    total = counts.of(tx, topic.id).pages
    steps = sorted({total * step // _CURVE_STEPS for step in range(_CURVE_STEPS + 1)})
    gains = pages.kept_within(tx, topic.id, (b - a for a, b in pairwise(steps)))
    points = zip(steps, accumulate(gains, initial=0), strict=True)
    return [results.HarvestPoint(fetched=step, kept=kept) for step, kept in points]
