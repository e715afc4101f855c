"""What a topic has learned of each site's make-up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import select

from deepsift.store.database import Transaction, upsert
from deepsift.store.schema import sites


@dataclass(frozen=True, slots=True)
class Template:
    id: int
    shapes: Sequence[int]  # the fingerprint of its first page
    path: str = ""  # where that page has its records


@dataclass(frozen=True, slots=True)
class Debts:
    """By URL shape, the links that were followed from pages which only repeated others."""

    owed: dict[str, int] = field(default_factory=dict)
    held: set[str] = field(default_factory=set)  # the shapes that have skipped links

    def __bool__(self) -> bool:
        return bool(self.owed or self.held)


@dataclass(frozen=True, slots=True)
class Makeup:
    repeats: Sequence[int] = ()
    templates: Sequence[Template] = ()
    debts: Debts = field(default_factory=Debts)


def load(tx: Transaction, topic: int, site: str) -> Makeup:
    row = tx.execute(select(sites).where(sites.c.topic_id == topic, sites.c.site == site)).first()
    if row is None:
        return Makeup()
    debts = Debts(row.repeats["owed"], set(row.repeats["held"]))
    return Makeup(row.repeats["lines"], [Template(**each) for each in row.templates], debts)


def save(tx: Transaction, topic: int, changed: Mapping[str, Makeup]) -> None:
    rows = [
        {
            "topic_id": topic,
            "site": site,
            "repeats": {"lines": each.repeats, "owed": each.debts.owed, "held": [*each.debts.held]},
            "templates": _plain(each.templates),
        }
        for site, each in changed.items()
    ]
    upsert(tx, sites, rows, "repeats", "templates")


def _plain(templates: Iterable[Template]) -> list[dict[str, object]]:
    return [{"id": each.id, "shapes": each.shapes, "path": each.path} for each in templates]
