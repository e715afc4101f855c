"""What sources are told of a topic, and what became of what they read."""

import json
from collections.abc import Collection

from sqlalchemy import select

from deepsift.sites.points import Key
from deepsift.store import dismissals, frontier, roles, site_signals, topics, triage
from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import urls

_MOST_PUT_BY = 20_000  # names


def put_by(tx: Transaction, topic: int, source: str, names: Collection[str]) -> None:
    """Keep what a stream has brought for its source's next run."""
    waiting = list(dict.fromkeys([*take_put_by(tx, topic, source), *names]))
    topics.save_plugin_state(tx, topic, f"put by {source}", json.dumps(waiting[-_MOST_PUT_BY:]))


def take_put_by(tx: Transaction, topic: int, source: str) -> list[str]:
    if names := list(json.loads(topics.plugin_state(tx, topic, f"put by {source}"))):
        topics.save_plugin_state(tx, topic, f"put by {source}", "[]")
    return names


def own_signals(tx: Transaction, topic: int, confirmed: Collection[str]) -> list[Key]:
    """Those of these sites, but for what is dismissed or is the brand's."""
    trusted = roles.by_site(topics.get(tx, topic).settings)
    barred = {(a.kind, a.value) for a in site_signals.of_sites(tx, topic, trusted)}
    found = {(a.kind, a.value) for a in site_signals.of_sites(tx, topic, confirmed)}
    return sorted(found - barred - dismissals.load(tx, topic).keys())


def resume(tx: Transaction, topic: int, kinds: Collection[str]) -> None:
    """A source gives an entry once, so what the last run did not get to is queued again."""
    ours = urls.c.topic_id == topic, urls.c.for_triage, urls.c.discovered_by.in_(kinds)
    is_left = urls.c.reason_code.in_(("untriaged", "refused_address"))
    frontier.requeue(tx, *ours, urls.c.state == "skipped", is_left)
    triage.resume(tx, topic, tx.scalars(select(urls.c.id).where(*ours)).all())


def waiting(tx: Transaction, topic: int) -> list[str]:
    """What sources have found, and still awaits its visit."""
    query = select(urls.c.url).where(triage.queued(topic), urls.c.via == "source")
    return list(tx.scalars(query))
