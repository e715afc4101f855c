"""Writing fetches, and the pages that they gave."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import func, select

from deepsift.errors import Reason
from deepsift.page.parse import Page
from deepsift.sites.certificates import TlsFault
from deepsift.store import reasons, records, sites
from deepsift.store.archive import Location
from deepsift.store.db.database import Transaction, update_each, upsert
from deepsift.store.db.schema import captures, fetches, pages, verdicts
from deepsift.store.page_sources import dump_source
from deepsift.store.pages import PageState, new_fetch_ids
from deepsift.store.records import ScoredRecord
from deepsift.topic.overrides import Ruling

DISCARDED_TEXT = 20_000  # characters stored of a page that is not kept


@dataclass(frozen=True, slots=True)
class Copy:
    """What only a kept page has, or one with a kept record."""

    places: Mapping[str, Location]  # in the archive, by kind
    main_text: str


@dataclass(frozen=True, slots=True)
class Content:
    page: Page
    score: float
    kept: bool
    template: int | None = None
    records: Sequence[ScoredRecord] = ()
    copy: Copy | None = None
    ruling: Ruling | None = None


@dataclass(frozen=True, slots=True)
class Fetch:
    """One request. It has `content` if it gave a page, or a new version of one."""

    url_id: int
    at: float
    status: int | None
    reason: Reason | None = None
    redirect_to: str | None = None
    address: str = ""
    content: Content | None = None
    conditions: Sequence[tuple[str, str]] = ()
    certificate: str = ""
    tls_fault: TlsFault | None = None


def save(tx: Transaction, topic: int, run: int, batch: Sequence[Fetch]) -> list[int]:
    """Gives the pages for `pages.tell_index`."""
    if not batch:
        return []
    seen = set(tx.scalars(select(pages.c.id).where(pages.c.id.in_([a.url_id for a in batch]))))
    batch = _after_verdicts(tx, topic, batch, seen) if seen else batch
    numbered = list(zip(new_fetch_ids(tx, len(batch)), batch, strict=True))
    tx.execute(fetches.insert(), [_fetch_row(id, run, each) for id, each in numbered])
    found = [(id, a.url_id, a.content) for id, a in numbered if a.content]
    rows = [
        {
            "id": page,
            "topic_id": topic,
            "fetch_id": fetch,
            "score": content.score,
            "kept": content.kept,
            "template": content.template,
            "ruling": content.ruling,
        }
        for fetch, page, content in found
    ]
    upsert(tx, pages, rows, "fetch_id", "score", "kept", "template", "ruling")
    sites.outdate_by_urls(tx, [page for _, page, _ in found])
    sites.restudy_by_urls(tx, [a.url_id for a in batch if not a.content and a.url_id in seen])
    _note_captures(tx, {fetch: content.copy for fetch, _, content in found if content.copy})
    for fetch, page, content in found:
        records.add(tx, page, fetch, content.records)
    return [page for _, page, content in found if content.copy or content.ruling or page in seen]


def save_aside(tx: Transaction, run: int, fetch: Fetch) -> None:
    """A version that does not take the place of the page's present one."""
    tx.execute(fetches.insert(), [_fetch_row(id := new_fetch_ids(tx, 1)[0], run, fetch)])
    _note_captures(tx, {id: fetch.content.copy} if fetch.content and fetch.content.copy else {})
    sites.restudy_by_urls(tx, [fetch.url_id])


def _after_verdicts(
    tx: Transaction, topic: int, batch: Sequence[Fetch], seen: set[int]
) -> list[Fetch]:
    """Times tell which version was judged, so one that was still on its way is dated later."""
    latest = select(func.max(verdicts.c.given_at)).where(verdicts.c.topic_id == topic)
    after = math.nextafter(tx.scalar(latest) or 0, math.inf)
    return [replace(a, at=max(a.at, after)) if a.content and a.url_id in seen else a for a in batch]


def _fetch_row(id: int, run: int, fetch: Fetch) -> dict[str, Any]:
    content = fetch.content or Content(Page("", "", ""), 0, False)
    return {
        "id": id,
        "url_id": fetch.url_id,
        "run_id": run,
        "fetched_at": fetch.at,
        "status": fetch.status,
        **reasons.values(fetch.reason, fetch.redirect_to),
        "address": fetch.address,
        "certificate": fetch.certificate or None,
        "tls_fault": fetch.tls_fault,
        "title": content.page.title,
        "links": [
            (link.url, link.anchor) for link in (*content.page.links, *content.page.contacts)
        ],
        "conditions": fetch.conditions,
        **_texts(content),
    }


def _texts(content: Content) -> dict[str, Any]:
    page, copy = content.page, content.copy
    return {
        "text": page.text if copy else page.text[:DISCARDED_TEXT],
        "main_text": copy.main_text if copy else "",
        "source": dump_source(page.source),
    }


def _note_captures(tx: Transaction, copies: Mapping[int, Copy]) -> None:
    rows = [
        {"fetch_id": id, "kind": kind, "file": at.file, "start": at.offset, "length": at.length}
        for id, copy in copies.items()
        for kind, at in copy.places.items()
    ]
    upsert(tx, captures, rows)


def complete(tx: Transaction, page: PageState, content: Content) -> None:
    """Add to a page that was first discarded what a kept page has."""
    update_each(tx, fetches, [{"at": page.fetch_id, **_texts(content)}])
    _note_captures(tx, {page.fetch_id: content.copy} if content.copy else {})
    records.add(tx, page.lead.id, page.fetch_id, content.records)
    sites.restudy_by_urls(tx, [page.lead.id])
