"""How a topic came to know a URL."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sqlalchemy import select

from deepsift.errors import Reason
from deepsift.store import frontier, reasons
from deepsift.store.db.database import Transaction
from deepsift.store.db.schema import fetches, pages, urls
from deepsift.topic.leads import Lead


@dataclass(frozen=True, slots=True)
class Known:
    lead: Lead
    state: frontier.State
    reason: Reason | None
    redirect_to: str | None


def _known(tx: Transaction, id: int) -> Known | None:
    query = select(*frontier.COLUMNS, urls.c.state, urls.c.redirect_to, *reasons.columns(urls))
    if (row := tx.execute(query.where(urls.c.id == id)).first()) is None:
        return None
    return Known(frontier.lead_of(row), row.state, reasons.read(row), row.redirect_to)


def _find(tx: Transaction, topic: int, url: str) -> Known | None:
    if found := frontier.look_up(tx, topic, [url]).get(url):
        return _known(tx, found[0].id)
    # A form's results are filed under their query, and several may share one URL.
    query = select(pages.c.id).join_from(pages, urls, urls.c.id == pages.c.id)
    query = query.where(pages.c.topic_id == topic, urls.c.url == url).order_by(pages.c.id)
    id = tx.scalar(query.limit(1))
    return _known(tx, id) if id else None


def result_page(tx: Transaction, topic: int, url: str, id: int) -> Known | None:
    query = select(urls.c.id).where(urls.c.topic_id == topic, urls.c.url == url, urls.c.id == id)
    return _known(tx, id) if tx.scalar(query) else None


def address(tx: Transaction, lead: Lead) -> str:
    return tx.scalar(select(frontier.ADDRESS).where(urls.c.id == lead.id)) or lead.url


def redirect_statuses(tx: Transaction, lead: Lead) -> Iterator[int | None]:
    """Of the redirects that led to a lead, the last first."""
    latest = select(fetches.c.status).order_by(fetches.c.id.desc()).limit(1)
    for hop in islice(ancestry(tx, lead), 1, lead.hops + 1):
        yield tx.scalar(latest.where(fetches.c.url_id == hop.id))


def _has_page(tx: Transaction, id: int) -> bool:
    return tx.scalar(select(pages.c.id).where(pages.c.id == id)) is not None


def destination(tx: Transaction, topic: int, url: str) -> Known | None:
    """The URL's own entry, or that of the one where its redirects end.

    They end early at a page that was stored before it began to redirect.
    """
    known, seen = _find(tx, topic, url), {url}
    while known and known.state == "redirected" and not _has_page(tx, known.lead.id):
        url = known.redirect_to or url
        if url in seen or (target := _find(tx, topic, url)) is None:
            break
        known = target
        seen.add(url)
    return known


def ancestry(tx: Transaction, lead: Lead) -> Iterator[Lead]:
    """The lead, the one on whose page it was first found, and so on back to the start."""
    yield lead
    while lead.parent and (parent := _known(tx, lead.parent)):
        yield (lead := parent.lead)
