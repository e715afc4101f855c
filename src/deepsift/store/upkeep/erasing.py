"""Deleting the rows of versions, pages, sites and topics. `scrubbing` then cleans the files."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Table, Text, select, type_coerce

from deepsift.errors import Reason
from deepsift.store import (
    audit,
    cases,
    dismissals,
    pivots,
    reasons,
    siblings,
    sites,
    subjects,
    topics,
)
from deepsift.store import snapshots as captured
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, chunks, stream, update_each
from deepsift.store.db.schema import (
    campaigns,
    captures,
    checks,
    commits,
    fetches,
    forms,
    hosts,
    keywords,
    marks,
    pages,
    queries,
    records,
    trials,
    urls,
    verdicts,
)
from deepsift.store.pages import last_fetch
from deepsift.store.studies import state
from deepsift.text.urls import site_of_url

_READ_OFF_PAGES = ("co-occurrence", "disguise")


def versions(tx: Transaction, fetch_ids: Collection[int]) -> None:
    """Fetches that no page points to."""
    for some in chunks(fetch_ids):
        owe_scrub(tx)
        for table in (captures, records):
            _delete(tx, table, table.c.fetch_id.in_(some))
        _delete(tx, fetches, fetches.c.id.in_(some))


def snapshots(tx: Transaction, ids: Collection[int]) -> None:
    for some in chunks(ids):
        owe_scrub(tx)
        _delete(tx, schema.snapshots, schema.snapshots.c.id.in_(some))


def contents(tx: Transaction, topic: int, page_ids: Collection[int]) -> None:
    """All of these pages but their addresses, by which crawls know to leave them alone."""
    _empty(tx, page_ids)
    pruned = {"state": "skipped", "link_text": "", **reasons.values(Reason("pruned"))}
    update_each(tx, urls, [{"at": id, **pruned} for id in page_ids])
    quoting = _quoting(tx, topic, {*page_ids})
    update_each(tx, urls, [{"at": id, "link_text": ""} for id, *_ in quoting])
    for some in chunks(page_ids):
        tx.execute(trials.update().where(trials.c.page_id.in_(some)).values(page_id=None))


def addresses(tx: Transaction, topic: int, site: str) -> list[int]:
    """The ids of all of a site's URLs."""
    found = sites.find(tx, topic, site)
    return list(tx.scalars(select(urls.c.id).filter_by(site_id=found.id))) if found else []


def site(tx: Transaction, topic: topics.Topic, name: str) -> int:
    """Delete a site and exclude it. Returns how many pages it had."""
    pivots.forget_site(tx, topic.id, name)
    state.forget_site(tx, topic.id, name)
    gone = set(addresses(tx, topic.id, name))
    gone |= _detach(tx, topic.id, gone)
    count = _empty(tx, gone)
    for some in chunks(gone):
        _delete(tx, urls, urls.c.id.in_(some))
    own_forms = select(forms.c.id).where(forms.c.topic_id == topic.id, forms.c.site == name)
    _delete(tx, trials, trials.c.form_id.in_(own_forms))
    for table in (forms, verdicts, schema.site_memory):
        _delete(tx, table, table.c.topic_id == topic.id, table.c.site == name)
    cases.forget(tx, topic.id, name)
    audit.forget_addresses(tx, topic.name, name)
    snapshots(tx, captured.ids(tx, topic.id, name))
    sites.forget_unlinked(tx, topic.id)
    dismissals.forget_unshown(tx, topic.id)
    siblings.recheck(tx, topic.id)
    _leave_campaigns(tx, topic.id, name)
    _exclude(tx, topic, name)
    _forget_hosts(tx)
    return count


def topic(tx: Transaction, id: int) -> int:
    """Returns how many pages it had."""
    count = _empty(tx, tx.scalars(select(urls.c.id).where(urls.c.topic_id == id)).all())
    _delete(tx, trials, trials.c.form_id.in_(select(forms.c.id).where(forms.c.topic_id == id)))
    for table in reversed(schema.metadata.sorted_tables):
        if "topic_id" in table.c:
            _delete(tx, table, table.c.topic_id == id)
    _delete(tx, schema.counts, schema.counts.c.topic_id == id)  # last, as those add to it
    audit.forget_topic(tx, topics.get(tx, id).name)
    _delete(tx, schema.topics, schema.topics.c.id == id)
    _forget_hosts(tx)
    return count


def model(tx: Transaction, topic: int) -> None:
    """The model, and the words from pages that no person has decided on, with their offspring."""
    library = subjects.keywords(tx, topic)
    proposed = [each for each in library if each.state == "proposed"]
    gone = {each.word: each.key for each in proposed if each.source in _READ_OFF_PAGES}
    while more := {a.word: a.key for a in proposed if a.parent in gone and a.word not in gone}:
        gone |= more
    for table in (keywords, queries):
        for some in chunks(gone.values()):
            _delete(tx, table, table.c.topic_id == topic, table.c.key.in_(some))
    _delete(tx, schema.models, schema.models.c.topic_id == topic)


def old_marks(tx: Transaction, topic_ids: Collection[int], before: float) -> None:
    """A page that is down keeps its marks, as they say so. A case's pages keep theirs too."""
    down = select(checks.c.id).where(checks.c.down)
    old = marks.c.topic_id.in_(topic_ids), marks.c.seen_at < before, ~marks.c.owed
    if _delete(tx, marks, *old, marks.c.page_id.not_in(down.union(cases.held_urls()))):
        owe_scrub(tx)


def _delete(tx: Transaction, table: Table, *conditions: ColumnElement[bool]) -> int:
    return tx.execute(table.delete().where(*conditions)).rowcount


def owe_scrub(tx: Transaction) -> None:
    tx.execute(commits.update().values(must_scrub=True, last_fetch=last_fetch(tx)))


def _empty(tx: Transaction, url_ids: Collection[int]) -> int:
    """Delete all that hangs on these URLs. Returns how many were pages."""
    count = 0
    owe_scrub(tx)
    sites.forget_summaries(tx, url_ids)
    for some in chunks(url_ids):
        for table in (marks, verdicts, records):
            _delete(tx, table, table.c.page_id.in_(some))
        _delete(tx, checks, checks.c.id.in_(some))
        _delete(tx, schema.pivots, schema.pivots.c.url_id.in_(some))
        count += _delete(tx, pages, pages.c.id.in_(some))
        versions(tx, tx.scalars(select(fetches.c.id).where(fetches.c.url_id.in_(some))).all())
    return count


def _quoting(
    tx: Transaction, topic: int, gone: set[int]
) -> list[tuple[int, int | None, dict[str, float], bool]]:
    """The leads that these pages link to, whose link texts quote them.

    For each: its id, its parent, its other sources, and whether it was ever requested.
    """
    # No index leads from a page to its leads, so all are looked at, but without parsing their JSON.
    names, unparsed = set(map(str, gone)), type_coerce(urls.c.referrers, Text)
    every = select(urls.c.id, urls.c.parent, unparsed).where(urls.c.topic_id == topic)
    ids = [
        id
        for id, parent, referrers in stream(tx, every)
        if (parent in gone or not names.isdisjoint(referrers.split('"'))) and id not in gone
    ]
    was_asked = select(fetches.c.id).where(fetches.c.url_id == urls.c.id).exists()
    query = select(urls.c.id, urls.c.parent, urls.c.referrers, was_asked)
    return [
        (id, parent, {a: b for a, b in referrers.items() if a not in names}, asked)
        for some in chunks(ids)
        for id, parent, referrers, asked in tx.execute(query.where(urls.c.id.in_(some)))
    ]


def _detach(tx: Transaction, topic: int, gone: set[int]) -> set[int]:
    """Take these URLs out of other leads' evidence. Returns the leads that had no other."""
    leads = _quoting(tx, topic, gone)
    vouched = (urls.c.via == "seed") | (urls.c.listed > 0) | urls.c.id.in_(cases.held_urls())
    query, parts = select(urls.c.id).where(vouched), chunks(id for id, *_ in leads)
    spared = {id for some in parts for id in tx.scalars(query.where(urls.c.id.in_(some)))}
    rows = [
        {
            "at": id,
            "link_text": "",
            "referrers": others,
            "parent": None if parent in gone else parent,
        }
        for id, parent, others, _ in leads
    ]
    update_each(tx, urls, rows)
    # A form's query may have been redirected to another site.
    orphans = [{"at": id, "trial": None} for id, parent, *_ in leads if parent in gone]
    update_each(tx, urls, orphans)
    return {id for id, _, others, asked in leads if not (others or asked or id in spared)}


def _leave_campaigns(tx: Transaction, topic: int, name: str) -> None:
    """An emptied row stays, so that no other campaign gets its id."""
    rows = tx.execute(select(campaigns).where(campaigns.c.topic_id == topic)).all()
    left = [{"at": row.id, "sites": [each for each in row.sites if each != name]} for row in rows]
    update_each(tx, campaigns, left)


def _exclude(tx: Transaction, topic: topics.Topic, name: str) -> None:
    settings = topic.settings
    seeds = {a: b for a, b in settings["seeds"].items() if site_of_url(a) != name}
    excluded = sorted({*settings["exclude"], name})
    if bare := settings.get("bare_seeds"):
        settings = {**settings, "bare_seeds": [url for url in bare if url in seeds]}
    topics.save(tx, topic.name, {**settings, "seeds": seeds, "exclude": excluded})
    topics.revise(tx, topic.id)


def _forget_hosts(tx: Transaction) -> None:
    _delete(tx, hosts, hosts.c.writer_id.is_(None), hosts.c.name.not_in(select(urls.c.host)))
