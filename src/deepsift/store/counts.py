"""How many URLs and pages a topic has, at a cost that does not grow with their number."""

from dataclasses import dataclass

from sqlalchemy import func, select

from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import counts


@dataclass(frozen=True, slots=True)
class Totals:
    kept: int = 0  # these two are of pages, and the rest of URLs by their states
    discarded: int = 0
    queued: int = 0
    claimed: int = 0
    fetched: int = 0
    redirected: int = 0
    failed: int = 0
    skipped: int = 0
    unreachable: int = 0  # skipped too, as their host did not even give its robots.txt

    @property
    def pages(self) -> int:
        return self.kept + self.discarded


def of(tx: Transaction, topic: int) -> Totals:
    query = select(counts.c.name, func.sum(counts.c.number)).where(counts.c.topic_id == topic)
    return Totals(**{name: int(total) for name, total in tx.execute(query.group_by(counts.c.name))})
