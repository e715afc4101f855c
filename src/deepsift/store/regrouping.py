"""Keeps the stored sites in step with the list of platforms."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from sqlalchemy import bindparam, func, select

from deepsift.errors import WorkspaceError
from deepsift.store import cases, sites
from deepsift.store.db import schema
from deepsift.store.db.database import Database, Transaction, update_each
from deepsift.store.db.schema import campaigns, commits, fetches, forms, signals, urls, verdicts
from deepsift.text.platforms import fingerprint
from deepsift.text.urls import possible_sites, site_of, site_of_url


def catch_up(database: Database) -> None:
    """It reads one row, unless the list has changed. A read-only workspace stays as it is."""
    current = fingerprint()
    with database.read() as tx:
        if tx.scalar(select(commits.c.platforms)) == current:
            return
    with suppress(WorkspaceError), database.write() as tx:
        for topic in tx.scalars(select(schema.topics.c.id)).all():
            _move_captures(tx, topic)
            _move_urls(tx, topic)
            _move_forms(tx, topic)
            _move_verdicts(tx, topic)
            _rename_members(tx, topic)
        tx.execute(commits.update().values(platforms=current))


def _move_urls(tx: Transaction, topic: int) -> None:
    from deepsift.store.studies import state  # slow to load, and seldom needed here

    query = select(urls.c.id, urls.c.host, urls.c.site_id, schema.sites.c.name)
    query = query.join_from(urls, schema.sites, schema.sites.c.id == urls.c.site_id)
    rows = tx.execute(query.where(urls.c.topic_id == topic))
    if not (moved := [row for row in rows if site_of(row.host) != row.name]):
        return
    ids = sites.ids(tx, topic, dict.fromkeys(site_of(row.host) for row in moved))
    changes = [{"at": row.id, "site_id": ids[site_of(row.host)]} for row in moved]
    update_each(tx, urls, changes)
    tx.execute(signals.update().where(signals.c.url_id == bindparam("at")), changes)
    _date(tx, topic, [*{*ids.values(), *(row.site_id for row in moved)}])
    sites.outdate_named(tx, topic)
    state.forget_all(tx, topic)
    # What an enricher found is on no URL, and keeps its site's row.
    held = select(signals.c.site_id), select(urls.c.site_id).where(urls.c.site_id.is_not(None))
    unused = ~sites.IS_CAPTURED, *(schema.sites.c.id.not_in(each) for each in held)
    tx.execute(schema.sites.delete().where(schema.sites.c.topic_id == topic, *unused))
    cases.follow(tx, topic, {(row.name, site_of(row.host)) for row in moved})


def _date(tx: Transaction, topic: int, ids: Sequence[int]) -> None:
    times = func.min(fetches.c.fetched_at), func.max(fetches.c.fetched_at)
    query = select(urls.c.site_id, *times).join_from(urls, fetches).group_by(urls.c.site_id)
    query = query.where(urls.c.topic_id == topic, fetches.c.reason_code.is_(None))
    seen = {id: (first, last) for id, first, last in tx.execute(query)}
    dates = ((id, *seen.get(id, (None, None))) for id in ids)
    update_each(tx, schema.sites, [{"at": a, "first_seen": b, "last_seen": c} for a, b, c in dates])


def _move_captures(tx: Transaction, topic: int) -> None:
    query = select(*schema.snapshots.c["id", "details"]).filter_by(topic_id=topic)
    rows = [
        {"at": id, "site": site_of_url(a["url"]), "final_site": site_of_url(a["final_url"])}
        for id, a in tx.execute(query)
    ]
    update_each(tx, schema.snapshots, rows)
    sites.ids(tx, topic, {row["site"] for row in rows})


def _move_forms(tx: Transaction, topic: int) -> None:
    """Where sites merge, the second of two like forms stays behind, with its queries."""
    rows = tx.execute(select(*forms.c["id", "site", "key", "url"]).filter_by(topic_id=topic)).all()
    taken = {(row.site, row.key) for row in rows}
    for row in rows:
        if (place := (site_of_url(row.url), row.key)) not in taken:
            taken.add(place)
            update_each(tx, forms, [{"at": row.id, "site": place[0]}])


def _move_verdicts(tx: Transaction, topic: int) -> None:
    """Those on pages. One on a site keeps the name that it was given on, and so its reach."""
    query = select(verdicts.c.id, urls.c.host).where(verdicts.c.topic_id == topic)
    rows = tx.execute(query.join_from(verdicts, urls, urls.c.id == verdicts.c.page_id)).all()
    update_each(tx, verdicts, [{"at": id, "site": site_of(host)} for id, host in rows])


def _rename_members(tx: Transaction, topic: int) -> None:
    """A campaign's id goes to the group that has most of its sites, so these need their names."""
    heirs = defaultdict(list)
    for site, _, _ in sites.page_counts(tx, topic):
        for name in possible_sites(site):
            heirs[name].append(site)
    for row in tx.execute(select(campaigns).filter_by(topic_id=topic)).all():
        members = {site for name in row.sites for site in heirs.get(name, [site_of(name)])}
        update_each(tx, campaigns, [{"at": row.id, "sites": sorted(members)}])
