"""Runs and their budgets. A request is charged here before it is sent."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import func, select

from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import checks, runs, urls


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    topic_id: int
    started_at: float
    budget: int
    spent: int
    engine_budget: int
    engine_spent: int
    ending: str | None
    engine_failures: Mapping[str, str]
    is_triage: bool
    watched: int | None = None

    @property
    def left(self) -> int:
        return max(0, self.budget - self.spent)


def latest(tx: Transaction, topic: int) -> Run | None:
    query = select(runs).where(runs.c.topic_id == topic).order_by(runs.c.id.desc()).limit(1)
    row = tx.execute(query).first()
    return Run(*row) if row else None


def get(tx: Transaction, run: int) -> Run:
    return Run(*tx.execute(select(runs).where(runs.c.id == run)).one())


def start(tx: Transaction, topic: int, budget: int, engine_budget: int) -> Run:
    """Go on with the unfinished crawl, or else begin a new one."""
    crawls = select(runs).where(runs.c.topic_id == topic, ~runs.c.is_triage)
    last = tx.execute(crawls.order_by(runs.c.id.desc()).limit(1)).first()
    values = {"budget": budget, "engine_budget": engine_budget, "engine_failures": {}}
    values["watched"] = None  # until a round says otherwise
    if last is None or last.ending is not None:
        return _add(tx, topic, **values)
    if Run(*last) != latest(tx, topic):  # a triage came between, and the status is the latest run's
        return _add(tx, topic, spent=last.spent, engine_spent=last.engine_spent, **values)
    update(tx, last.id, **values)
    return get(tx, last.id)


def start_triage(tx: Transaction, topic: int, budget: int) -> Run:
    return _add(tx, topic, budget=budget, engine_budget=0, is_triage=True)


def _add(tx: Transaction, topic: int, **values: object) -> Run:
    new = runs.insert().values(topic_id=topic, started_at=time.time(), **values)
    return get(tx, tx.execute(new.returning(runs.c.id)).scalar_one())


def update(tx: Transaction, run: int, **values: object) -> None:
    tx.execute(runs.update().where(runs.c.id == run).values(values))


def charge(tx: Transaction, run: int, requests: int) -> None:
    """A negative number gives back what was charged and then not sent."""
    if requests:
        update(tx, run, spent=runs.c.spent + requests)


def charge_up_to(tx: Transaction, run: int, requests: int) -> int:
    """Gives how many the budget allowed. Do it last, as other writers then wait for this commit."""
    query = runs.update().where(runs.c.id == run).values(spent=runs.c.spent + requests)
    over = tx.execute(query.returning(runs.c.spent - runs.c.budget)).scalar_one() if requests else 0
    charge(tx, run, -(over := min(max(over, 0), requests)))
    return int(requests - over)


def charge_one(tx: Transaction, run: int) -> bool:
    """Take one request from the budget for sites, if there is one left."""
    query = runs.update().where(runs.c.id == run, runs.c.spent < runs.c.budget)
    return tx.execute(query.values(spent=runs.c.spent + 1)).rowcount == 1


def charge_engine(tx: Transaction, run: int) -> bool:
    """Take one request from the engine budget, if there is one left."""
    query = runs.update().where(runs.c.id == run, runs.c.engine_spent < runs.c.engine_budget)
    return tx.execute(query.values(engine_spent=runs.c.engine_spent + 1)).rowcount == 1


def count_checked(tx: Transaction, run: Run) -> int:
    """Of the rechecks that were queued since it began, those that have had their turn."""
    query = select(func.count()).join_from(checks, urls, urls.c.id == checks.c.id)
    is_done = ~checks.c.pending | urls.c.state.not_in(["queued", "claimed"])
    is_ours = checks.c.topic_id == run.topic_id, checks.c.checked_at >= run.started_at
    return tx.execute(query.where(*is_ours, is_done)).scalar_one()
