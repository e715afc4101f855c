"""The ways into a deleted site, as the other sites' stored pages still show them."""

from collections.abc import Iterator

from sqlalchemy import select

from deepsift.store import frontier
from deepsift.store.db.database import Transaction, stream
from deepsift.store.db.schema import fetches, pages, urls
from deepsift.text.urls import host_of, is_within
from deepsift.topic.leads import Lead


def lost_leads(tx: Transaction, topic: int, domains: frozenset[str]) -> list[Lead]:
    """The URLs within these domains that pages lead to, and that the topic no longer knows."""
    leads: dict[str, Lead] = {}
    for lead in (*_redirects(tx, topic, domains), *_links(tx, topic, domains)):
        leads[lead.url] = leads[lead.url].joined(lead) if lead.url in leads else lead
    known = frontier.look_up(tx, topic, leads)
    return [lead for url, lead in leads.items() if url not in known]


def _links(tx: Transaction, topic: int, domains: frozenset[str]) -> Iterator[Lead]:
    query = select(pages.c.id, pages.c.score, fetches.c.links).where(pages.c.topic_id == topic)
    query = query.join_from(pages, fetches, fetches.c.id == pages.c.fetch_id)
    for id, score, links in stream(tx, query):
        for url, anchor in links:
            if _is_among(url, domains):
                yield Lead(url, "link", anchor, {id: round(score, 3)}, parent=id, priority=score)


def _redirects(tx: Transaction, topic: int, domains: frozenset[str]) -> Iterator[Lead]:
    query = select(*urls.c["id", "redirect_to", "hops", "priority"])
    query = query.where(urls.c.topic_id == topic, urls.c.state == "redirected")
    for id, url, hops, priority in stream(tx, query):
        if _is_among(url, domains):
            yield Lead(url, "redirect", parent=id, hops=hops + 1, priority=priority)


def _is_among(url: str, domains: frozenset[str]) -> bool:
    return url.startswith(("http://", "https://")) and is_within(host_of(url), domains)
