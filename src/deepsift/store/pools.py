"""What the writers of one crawl on a cluster see of each other."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import func, select

from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import hosts, urls, writers
from deepsift.store.writers import LEASE_SECONDS, Writer


@dataclass(frozen=True, slots=True)
class PoolMember:
    id: int
    worker_index: int
    model_version: int  # the version of the model that it has caught up with
    silence: float  # seconds since its last write


def members(tx: Transaction, writer: Writer) -> list[PoolMember]:
    """The workers of a writer's pool. Call it after the writer's `renew`."""
    query = select(writers).where(
        writers.c.pool == writer.pool, writers.c.worker_index.is_not(None)
    )
    fresh = writer.hosts.clock.now + LEASE_SECONDS
    return [
        PoolMember(a.id, a.worker_index, a.model_version, fresh - a.expires)
        for a in tx.execute(query)
    ]


def note_model_version(tx: Transaction, writer: Writer, version: int) -> None:
    tx.execute(writers.update().where(writers.c.id == writer.id).values(model_version=version))


def gaps(tx: Transaction, holders: Collection[int]) -> dict[str, float]:
    """The hosts that these writers hold, each with the gap between its requests."""
    query = select(hosts.c.name, hosts.c.gap).where(hosts.c.writer_id.in_(holders))
    return {name: gap for name, gap in tx.execute(query)}


def claims(tx: Transaction, topic: int) -> Counter[str]:
    """How many leads are claimed at each host."""
    query = select(urls.c.host, func.count()).group_by(urls.c.host)
    rows = tx.execute(query.where(urls.c.topic_id == topic, urls.c.state == "claimed"))
    return Counter({host: number for host, number in rows})
