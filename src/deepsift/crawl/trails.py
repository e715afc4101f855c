"""The leads that a visit gives."""

from collections.abc import Iterator
from dataclasses import replace

from deepsift.crawl.outcome import Outcome
from deepsift.page.feeds import Feed
from deepsift.page.parse import Page
from deepsift.text.urls import parents
from deepsift.topic.leads import Lead, Via

_MAX_PARENTS = 2  # besides the root


def from_redirect(outcome: Outcome) -> Iterator[Lead]:
    """The target takes over all that was known of the link."""
    lead = outcome.visit.lead
    if outcome.redirect:
        yield replace(
            lead,
            url=outcome.redirect,
            via="redirect",
            parent=lead.id,
            hops=lead.hops + 1,
            attempts=0,
        )


def from_page(lead: Lead, page: Page, score: float) -> Iterator[Lead]:
    sources = {lead.id: round(score, 3)}
    for link in page.links:
        yield Lead(link.url, "link", link.anchor, sources, parent=lead.id)


def around_kept_page(outcome: Outcome, page: Page, *, upward: bool) -> Iterator[Lead]:
    """Places that may list more of the same: feeds, sitemaps, and the folders above the page."""
    above = parents(page.url) if upward else []
    places: dict[Via, list[str]] = {
        "feed": list(page.feeds),
        "sitemap": list(outcome.visit.sitemaps),
        "parent": above[:_MAX_PARENTS] + above[_MAX_PARENTS:][-1:],
    }
    origin = outcome.visit.lead.id
    for via, found in places.items():
        yield from (Lead(url, via, sources={origin: 1.0}, parent=origin) for url in found)


def from_feed(lead: Lead, feed: Feed) -> Iterator[Lead]:
    """A list of a whole site vouches for its entries about as much as the site has paid."""
    for entry in feed.entries:
        cue = f"{entry.title} {entry.summary}".strip()[:400]
        via: Via = "sitemap" if feed.kind == "index" else "link"
        yield Lead(entry.url, via, cue, {lead.id: 0.5}, parent=lead.id)
