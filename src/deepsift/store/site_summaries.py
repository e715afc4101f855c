"""What listings show of a site, worked out from its pages and kept in its row.

Whatever changes a page, a verdict or a state only marks the row as stale. So a crawl pays little
for a page, and a listing only for the sites that have changed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, func, select, true

from deepsift.errors import WorkspaceError
from deepsift.page.source import PageSource
from deepsift.sites import sameness
from deepsift.sites.injection import is_injected
from deepsift.sites.reasons import SiteReason
from deepsift.sites.scoring import ScoredPage, page_reasons, site_score
from deepsift.sites.state import is_front, is_silence
from deepsift.store import reasons, siblings, site_reasons, subjects, verdicts
from deepsift.store.db.database import Database, Transaction, chunks, update_each
from deepsift.store.db.schema import fetches, pages, records, sites, urls
from deepsift.store.page_sources import load_source
from deepsift.text.urls import site_of_url
from deepsift.topic.judge import KEEP
from deepsift.topic.matching import Pattern
from deepsift.topic.pivots import PIVOT

_Row = Row[*tuple[Any, ...]]
_AT_ONCE = 500  # sites, after which other writers get their turn
_LONGEST_TITLE, _LONGEST_QUOTE = 300, 60


@dataclass(frozen=True, slots=True)
class _Text:
    title: str
    text: str
    source: PageSource


def catch_up(database: Database, topic: int) -> None:
    """It only reads, unless some row is stale. A read-only workspace stays as it is."""
    stale = select(sites.c.id).where(sites.c.topic_id == topic, sites.c.is_stale == true())
    with database.read() as tx:
        ids = tx.scalars(stale).all()
    with suppress(WorkspaceError):
        for some in chunks(ids, _AT_ONCE):
            with database.write() as tx:
                for part in chunks({*some, *siblings.update(tx, topic, some)}):
                    refresh(tx, topic, part)


def refresh(tx: Transaction, topic: int, ids: Collection[int]) -> None:
    if not (rows := tx.execute(select(sites).where(sites.c.id.in_(ids))).all()):
        return
    names = [row.name for row in rows]
    overrides, labels = verdicts.overrides(tx, topic, names), verdicts.labels(tx, topic, names)
    patterns = [Pattern(a.word) for a in subjects.keywords(tx, topic) if a.state == "accepted"]
    found, extras, origins = _pages(tx, ids), site_reasons.of_sites(tx, ids), _origins(tx, ids)
    own = {id: [page for page in some if page.trial is None] for id, some in found.items()}
    faces = {id: _face(some) for id, some in own.items() if some}
    best = {id: max(some, key=_merit) for id, some in own.items() if some}
    read = [*faces.values(), *best.values(), *(a for id in faces for a in _telling(own[id]))]
    texts = _texts(tx, {page.fetch_id for page in read})
    changes = []
    for row in rows:
        scored, face = list(map(_scored, own.get(row.id, ()))), faces.get(row.id)
        verdict, role = overrides.on_site(row.name), overrides.role(row.name)
        label = labels.get(row.name) if verdict else None
        more = sorted(extras[row.id], key=lambda reason: -abs(reason.weight))
        score = site_score(scored, row.state, sum(reason.weight for reason in more))
        told = [*more, *page_reasons(scored)]
        if (page := best.get(row.id)) and _scored(page).is_on_topic:
            told = [*_marks(texts[page.fetch_id], patterns), *told]
        if role:
            score, told = 0.0, [SiteReason(role)]
        elif verdict:
            score = float(verdict == "relevant")
            told.insert(0, SiteReason("verdict", f"{verdict}: {label}" if label else verdict))
        origin = origins.get(row.id)
        is_withdrawn = not face and origin is not None and origin.reason_code == "withdrawn"
        shows_pages = face is not None and row.state in ("live", "unknown")
        changes.append(
            {
                "at": row.id,
                "fetched": len(found.get(row.id, ())),
                "kept": sum(page.kept for page in found.get(row.id, ())),
                "score": score,
                "reasons": [(reason.code, reason.detail) for reason in told],
                "verdict": verdict,
                "label": label,
                "is_aside": bool(role) or is_withdrawn or overrides.excludes(row.name),
                "is_stale": False,
                "has_pivots": False,
                "group_key": _group(own[row.id], texts) if shows_pages else _entry_group(row),
                **_shown(row, face, texts[face.fetch_id] if face else None, origin),
            }
        )
    update_each(tx, sites, changes)


def _shown(row: _Row, face: _Row | None, text: _Text | None, origin: _Row | None) -> dict[str, Any]:
    """A site that has gone keeps its title."""
    shown = {"url": row.entry_url or (origin.url if origin else ""), "title": row.entry_title}
    if face and text:
        shown = {"url": face.url, "title": text.title[:_LONGEST_TITLE]}
    return shown | {"source": _source(origin) if origin else "link"}


def _entry_group(row: _Row) -> str | None:
    """Sites that redirect to one site end at the same page."""
    if (reason := reasons.read(row)) and reason.code in ("redirect", "forwards"):
        return sameness.key_of(site_of_url(reason.detail))
    return None if is_silence(reason) else row.entry_group and str(row.entry_group)


def _source(origin: _Row) -> str:
    if origin.parent is not None and (origin.via, origin.discovered_by) != ("link", PIVOT):
        return "redirect" if origin.via == "redirect" else "link"
    return str(origin.discovered_by or (origin.via if origin.via in ("seed", "engine") else "link"))


def _marks(page: _Text, patterns: Sequence[Pattern]) -> Iterator[SiteReason]:
    if is_injected(page.title, page.text, page.source, patterns):
        yield SiteReason("hacked", page.source.planted.partition("\n")[0][:_LONGEST_QUOTE])
    elif page.source.asks:
        yield SiteReason("asks", ", ".join(page.source.asks))


def _merit(page: _Row) -> float:
    """A verdict on a page outranks its score."""
    return float({"relevant": 1, "irrelevant": 0}.get(page.ruling, page.score))


def _scored(page: _Row) -> ScoredPage:
    merit, posts = _merit(page), (0, 0) if page.ruling else (page.records, page.on_topic)
    return ScoredPage(merit, _is_front(page), merit >= KEEP, *posts)


def _is_front(page: _Row) -> bool:
    """A front page may have sent its visitors on, as to /en/."""
    was_sent = page.via == "redirect" and page.parent_site == page.site_id
    return is_front(page.url) or (was_sent and is_front(page.parent_url))


def _face(own: Sequence[_Row]) -> _Row:
    """What a site is shown by: its front page, unless only a submitted page is on topic."""

    def rank(page: _Row) -> tuple[bool, bool, float]:
        is_entry = _is_front(page) or page.via in ("seed", "source")
        return is_entry and _merit(page) >= KEEP, _is_front(page), _merit(page)

    return max(own, key=rank)


def _telling(own: Sequence[_Row]) -> list[_Row]:
    """The pages by which it is grouped. Neither a stock front page nor one advert is enough."""
    front = max(own, key=lambda page: (_is_front(page), _merit(page)))
    best = max(own, key=_merit)
    return [front, best] if _merit(front) < KEEP <= _merit(best) else [front]


def _group(own: Sequence[_Row], texts: Mapping[int, _Text]) -> str | None:
    shown = ((page.url, texts[page.fetch_id]) for page in _telling(own))
    keys = [sameness.group_key(url, each.title, each.text) for url, each in shown]
    return keys[0] if len(keys) == 1 else keys[1] and sameness.key_of(str(keys))


def _pages(tx: Transaction, ids: Collection[int]) -> dict[int, list[_Row]]:
    parent = urls.alias()
    posts = select(func.count()).where(records.c.fetch_id == pages.c.fetch_id)
    query = select(
        *pages.c["id", "fetch_id", "score", "kept", "ruling"],
        *urls.c["site_id", "url", "via", "trial"],
        parent.c.url.label("parent_url"),
        parent.c.site_id.label("parent_site"),
        posts.scalar_subquery().label("records"),
        posts.where(records.c.score >= KEEP).scalar_subquery().label("on_topic"),
    )
    query = query.join_from(urls, pages, pages.c.id == urls.c.id)
    query = query.outerjoin(parent, parent.c.id == urls.c.parent).where(urls.c.site_id.in_(ids))
    found = defaultdict(list)
    for row in tx.execute(query.order_by(pages.c.id)):
        found[row.site_id].append(row)
    return found


def _origins(tx: Transaction, ids: Collection[int]) -> dict[int, _Row]:
    """The first URL of each site."""
    first = select(func.min(urls.c.id)).where(urls.c.site_id.in_(ids)).group_by(urls.c.site_id)
    query = select(*urls.c["site_id", "url", "via", "parent", "discovered_by", "reason_code"])
    return {
        row.site_id: row for row in tx.execute(query.where(urls.c.id.in_(first.correlate(None))))
    }


def _texts(tx: Transaction, fetch_ids: Collection[int]) -> dict[int, _Text]:
    query = select(*fetches.c["id", "title", "text", "source"]).where(fetches.c.id.in_(fetch_ids))
    return {a.id: _Text(a.title, a.text, load_source(a.source)) for a in tx.execute(query)}
