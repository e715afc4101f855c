"""Endless URL spaces, told by their pages bringing nothing new.

Links on a page with news are always followed. Those on a stale page are followed on credit, which
each URL shape of a site has little of, and which only pages with news pay back.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from deepsift.crawl.novelty import NEWS, Novelty
from deepsift.crawl.sitebook import SiteBook
from deepsift.page.parse import Page
from deepsift.store import frontier
from deepsift.store.database import Transaction
from deepsift.store.sites import Debts
from deepsift.text.urls import site_of_url
from deepsift.topic.leads import Lead

_FOR_SHAPE, _FOR_SITE, _AT_LEAST = 30, 60, 2  # links followed on credit
_PAID_BACK = 4  # by one page
_MOST_SHAPES = 24  # of one site; the others share an account
_OTHERS = "/…"
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True, slots=True)
class _Read:
    lead: Lead
    page: Page
    site: str
    news: int


class Traps:
    """For each commit: `study` its pages, ask for each new lead's `refusal`, and then `settle`."""

    def __init__(self, topic: int, sites: SiteBook) -> None:
        self._topic, self._sites, self._novelty = topic, sites, Novelty()
        self._batch: dict[int, _Read] = {}
        self._leading_on: set[int] = set()  # the pages of the batch that gave new leads

    def study(self, lead: Lead, page: Page) -> None:
        site = site_of_url(page.url)
        self._batch[lead.id] = _Read(lead, page, site, self._novelty.of(site, page))

    def refusal(self, lead: Lead) -> str | None:
        """Asking about a link of a stale page uses up credit."""
        if lead.via not in ("link", "menu", "next") or not lead.sources:
            return None
        site = site_of_url(lead.url)
        self._leading_on.update(lead.sources)
        sources = map(self._batch.get, lead.sources)
        if not all(each and each.site == site and each.news < NEWS for each in sources):
            return None
        debts = self._sites.of(lead.url).debts
        shape = _account(debts, lead.url)
        if _has_credit(debts, shape):
            debts.owed[shape] = debts.owed.get(shape, 0) + 1
            return None
        debts.held.add(shape)
        return _reason(site, shape)

    def settle(self, tx: Transaction) -> None:
        """Pages with news pay back, and links that were held for want of credit go on."""
        reads = [a for a in self._batch.values() if a.news and self._sites.of(a.page.url).debts]
        parents = frontier.addresses(tx, [a.lead.parent for a in reads if a.lead.parent])
        for read in reads:
            debts = self._sites.of(read.page.url).debts
            parent = parents.get(read.lead.parent or 0, read.page.url)
            for url in self._paying(read, parent):
                self._pay(tx, read.site, debts, _account(debts, url))
            if debts.held and read.news >= NEWS:
                frontier.free(tx, self._topic, (link.url for link in read.page.links))
        self._batch, self._leading_on = {}, set()
        self._sites.save(tx)

    def _paying(self, read: _Read, parent: str) -> Iterable[str]:
        """News pays for the way to it too. So does a dead end, for itself, if it differs at all."""
        is_listed = shape_of(parent) != shape_of(read.page.url)
        if read.news >= NEWS:
            is_home = site_of_url(parent) == read.site
            return [read.page.url, parent] if is_listed and is_home else [read.page.url]
        return [read.page.url] if is_listed and read.lead.id not in self._leading_on else []

    def _pay(self, tx: Transaction, site: str, debts: Debts, shape: str) -> None:
        owed = max(debts.owed.pop(shape, 0) - _PAID_BACK, 0)
        if shape in debts.held:
            freed = frontier.free_some(tx, self._topic, _reason(site, shape), _PAID_BACK)
            owed += freed
            if freed < _PAID_BACK:
                debts.held.remove(shape)
        if owed:
            debts.owed[shape] = owed


def shape_of(url: str) -> str:
    """Coarse, as a trap may vary all but the start of its addresses."""
    path, query, _ = url.split("/", 3)[3].partition("?")
    first, deeper, _ = path.partition("/")
    if _DIGIT.search(first):
        first = "N"
    elif not (deeper or query):
        first = "*"
    return f"/{first[:40]}{deeper and '/*'}{query and '?*'}"


def _account(debts: Debts, url: str) -> str:
    shape = shape_of(url)
    return shape if shape in debts.owed or len(debts.owed) < _MOST_SHAPES else _OTHERS


def _has_credit(debts: Debts, shape: str) -> bool:
    most = _FOR_SHAPE if sum(debts.owed.values()) < _FOR_SITE else _AT_LEAST
    return debts.owed.get(shape, 0) < most


def _reason(site: str, shape: str) -> str:
    return f"{frontier.HELD}{site}{shape} bring nothing new"
