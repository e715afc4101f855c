"""The forms that a topic has met, and the queries sent through them."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from sqlalchemy import ColumnElement, func, select

from deepsift.forms.queries import FormAnswer, Query
from deepsift.forms.recognition import Recognition
from deepsift.page.controls import Form
from deepsift.page.forms import form_from_json
from deepsift.store.db.database import Transaction, update_each
from deepsift.store.db.schema import forms, pages, trials, urls


@dataclass(frozen=True, slots=True)
class FormSighting:
    form: Form
    url: str  # of the page that it was last seen on
    page_id: int
    script: str  # of that page


@dataclass(frozen=True, slots=True)
class StoredForm:
    id: int
    site: str
    seen: FormSighting
    recognition: Recognition


@dataclass(frozen=True, slots=True)
class SentQuery:
    id: int
    form_id: int
    query: Query
    answer: FormAnswer | None  # None while it waits in the frontier


def _columns(seen: FormSighting, recognition: Recognition) -> dict[str, Any]:
    where = {"url": seen.url, "page_id": seen.page_id, "script": seen.script}
    return {**where, "form": asdict(seen.form), "recognition": asdict(recognition)}


def save(
    tx: Transaction, topic: int, site: str, key: str, seen: FormSighting, recognition: Recognition
) -> int:
    """Add a form, or bring it up to date. Returns its id."""
    same = (forms.c.topic_id == topic) & (forms.c.site == site) & (forms.c.key == key)
    values = _columns(seen, recognition)
    id = tx.scalar(forms.update().where(same).values(values).returning(forms.c.id))
    new = forms.insert().values(topic_id=topic, site=site, key=key, **values)
    return int(id or tx.execute(new.returning(forms.c.id)).scalar_one())


def _where(tx: Transaction, condition: ColumnElement[bool]) -> Iterator[StoredForm]:
    for row in tx.execute(select(forms).where(condition).order_by(forms.c.site, forms.c.id)):
        seen = FormSighting(form_from_json(row.form), row.url, row.page_id, row.script)
        yield StoredForm(row.id, row.site, seen, Recognition(**row.recognition))


def get(tx: Transaction, id: int) -> StoredForm:
    [form] = _where(tx, forms.c.id == id)
    return form


def every(tx: Transaction, topic: int) -> Iterator[StoredForm]:
    return _where(tx, forms.c.topic_id == topic)


def _trials(tx: Transaction, condition: ColumnElement[bool]) -> list[SentQuery]:
    rows = tx.execute(select(trials).where(condition).order_by(trials.c.id))
    return [
        SentQuery(a.id, a.form_id, _query(a.query), a.answer and FormAnswer(**a.answer))
        for a in rows
    ]


def _query(data: Mapping[str, Any]) -> Query:
    choice = data["choice"] and tuple(data["choice"])
    return Query(data["words"], choice, data["page"], data["url"])


def trial(tx: Transaction, id: int) -> SentQuery:
    return _trials(tx, trials.c.id == id)[0]


def trials_of(tx: Transaction, form: int) -> list[SentQuery]:
    """Those that were sent, or wait to be."""
    found = _trials(tx, trials.c.form_id == form)
    return [each for each in found if not (each.answer and each.answer.withdrawn)]


def add_trial(tx: Transaction, form: int, run: int, query: Query) -> int:
    new = trials.insert().values(form_id=form, run_id=run, query=asdict(query))
    return int(tx.execute(new.returning(trials.c.id)).scalar_one())


def answer(tx: Transaction, trial: int, page: int, answer: FormAnswer) -> None:
    update_each(tx, trials, [{"at": trial, "page_id": page, "answer": asdict(answer)}])


def asked_of_site(tx: Transaction, topic: int, site: str, run: int) -> int:
    query = select(func.count()).join_from(forms, trials).where(trials.c.run_id == run)
    return tx.scalar(query.where(forms.c.topic_id == topic, forms.c.site == site)) or 0


def yields(tx: Transaction, topic: int) -> dict[int, int]:
    """For each trial, how many kept pages were first found through it."""
    query = select(trials.c.id, func.count()).join_from(pages, urls, urls.c.id == pages.c.id)
    query = query.join(trials, trials.c.page_id == urls.c.parent).group_by(trials.c.id)
    return {id: n for id, n in tx.execute(query.where(pages.c.topic_id == topic, pages.c.kept))}
