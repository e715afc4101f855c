"""What a topic has learned of each site's make-up."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select

from deepsift.store.database import Transaction, upsert
from deepsift.store.schema import sites


@dataclass(frozen=True, slots=True)
class Template:
    id: int
    shapes: Sequence[int]  # the fingerprint of its first page
    path: str = ""  # where that page has its records


@dataclass(frozen=True, slots=True)
class Makeup:
    repeats: Sequence[int] = ()
    templates: Sequence[Template] = ()


def load(tx: Transaction, topic: int, site: str) -> Makeup:
    row = tx.execute(select(sites).where(sites.c.topic_id == topic, sites.c.site == site)).first()
    return Makeup(row.repeats, [Template(**each) for each in row.templates]) if row else Makeup()


def save(tx: Transaction, topic: int, changed: Mapping[str, Makeup]) -> None:
    rows = [
        {
            "topic_id": topic,
            "site": site,
            "repeats": each.repeats,
            "templates": _plain(each.templates),
        }
        for site, each in changed.items()
    ]
    upsert(tx, sites, rows, "repeats", "templates")


def _plain(templates: Iterable[Template]) -> list[dict[str, object]]:
    return [{"id": each.id, "shapes": each.shapes, "path": each.path} for each in templates]
