"""Which URLs a crawl leaves alone, and why."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse, repeat
from urllib.parse import unquote

from deepsift.crawl.site_memory import SiteMemoryCache
from deepsift.errors import Reason
from deepsift.forms.side_effects import has_side_effect
from deepsift.options import CrawlOptions
from deepsift.page.parse import Page
from deepsift.store import frontier
from deepsift.store.db.database import Transaction
from deepsift.store.site_memory import TrapCounters
from deepsift.text.urls import host_of, is_within, site_of_url
from deepsift.topic.leads import WATCH, Lead

MAX_REDIRECTS = 10
_MAX_REPEATS = 3  # of one folder name in a path, or one pair in a query
_PAIR = re.compile(r"[^?&;]+")
_NOT_A_PAGE = re.compile(
    r"\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|avi|mov|mkv|webm|flv|wav|ogg|css"
    r"|js|woff2?|ttf|zip|rar|7z|tar|t?gz|bz2|xz|exe|msi|apk|dmg|iso|deb|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)
# What stands in such a folder is a page about a thing, whatever the thing is called.
_SUBJECTS = frozenset(
    "wiki tag tags tagged label topic topics category package project domain whois site".split()
)
_ASSETS = re.compile(
    r"js|javascripts?|scripts?|static|assets?|dist|build|src|libs?|vendor|cdn|raw|files?|uploads?"
    r"|downloads?|media|public|themes?|plugins?|node_modules|wp-\w+",
    re.IGNORECASE,
)
_LIBRARY = re.compile(r"[A-Za-z][A-Za-z-]*\d?\.js")  # no version, hash or "min"


class UrlFilter:
    def __init__(self, options: CrawlOptions) -> None:
        self.excluded = frozenset(options.exclude)
        self._homes = {_bare(host_of(url)) for url in options.seeds}
        self.bare_seeds: set[str] = set()
        self._bare_homes: set[str] = set()
        self.guess(options.bare_seeds)
        self._stays_home = options.scope == "seeds"

    def is_excluded(self, host: str) -> bool:
        return is_within(host, self.excluded)

    def admit(self, hosts: Iterable[str]) -> None:
        """Count these as the seeds' hosts."""
        self._homes |= set(map(_bare, hosts))

    def guess(self, urls: Iterable[str]) -> None:
        """Count these as bare domains, which may answer by HTTP or under `www.`."""
        for url in urls:
            self.bare_seeds.add(url)
            self._bare_homes.add(_bare(host_of(url)))

    def is_guess(self, host: str) -> bool:
        """Whether it is one of the hosts at which a bare domain is looked for."""
        return _bare(host) in self._bare_homes

    def host_refusal(self, host: str) -> Reason | None:
        if self.is_excluded(host):
            return Reason("excluded")
        is_outside = self._stays_home and _bare(host) not in self._homes
        return Reason("out_of_scope") if is_outside else None

    def refusal(self, lead: Lead) -> Reason | None:
        path = lead.url.partition("?")[0].split("/")[3:]
        reason = self.host_refusal(host_of(lead.url))
        if reason and not (reason.code == "out_of_scope" and lead.discovered_by == WATCH):
            return reason
        if lead.hops > MAX_REDIRECTS:
            return Reason("too_many_redirects", str(MAX_REDIRECTS))
        if lead.via == "seed":
            return None
        if _is_file(path):
            return Reason("file")
        anchor = lead.link_text if lead.via in ("link", "menu", "result") else ""
        if has_side_effect(lead.url, anchor, is_search=lead.trial is not None):
            return Reason("side_effect")
        if len(path) > _MAX_REPEATS and _repeats(path) > _MAX_REPEATS:
            return Reason("trap")
        pairs = _PAIR.findall(lead.url.partition("?")[2])
        if len(pairs) > _MAX_REPEATS and _repeats(pairs) > _MAX_REPEATS:
            return Reason("trap")
        return None


def _is_file(path: list[str]) -> bool:
    *folders, name = path
    if not _NOT_A_PAGE.search(name) or name.endswith((".xml.gz", ".txt.gz")):
        return False
    if any(map(_ASSETS.fullmatch, folders)):
        return True
    is_subject = bool(folders) and folders[-1].lower() in _SUBJECTS
    # Pages link to articles on libraries far more often than to scripts.
    is_library = _LIBRARY.fullmatch(name) and (folders or name[0].isupper())
    return not (is_subject or is_library)


def _bare(host: str) -> str:
    return host.removeprefix("www.")


def _repeats(path: list[str]) -> int:
    return max(Counter(name for name in path if not name.isdigit()).values(), default=0)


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


class TrapFilter:
    """Endless URL spaces, told by their pages bringing nothing new.

    Links on a page with news are always followed. Those on a stale page are followed on credit,
    which each URL shape of a site has little of, and which only pages with news pay back.

    For each commit: `study` its pages, ask for each new lead's `refusal`, and then `settle`.
    """

    def __init__(self, topic: int, sites: SiteMemoryCache) -> None:
        self._topic, self._sites, self._novelty = topic, sites, Novelty()
        self._batch: dict[int, _Read] = {}
        self._leading_on: set[int] = set()  # the pages of the batch that gave new leads

    def study(self, lead: Lead, page: Page) -> int:
        """Gives the page's number of new words and lines."""
        site = site_of_url(page.url)
        self._batch[lead.id] = _Read(lead, page, site, self._novelty.of(site, page))
        return self._batch[lead.id].news

    def refusal(self, lead: Lead) -> Reason | None:
        """Asking about a link of a stale page uses up credit."""
        if lead.via not in ("link", "menu", "next") or not lead.referrers:
            return None
        site = site_of_url(lead.url)
        self._leading_on.update(lead.referrers)
        referrers = map(self._batch.get, lead.referrers)
        if not all(each and each.site == site and each.news < NEWS for each in referrers):
            return None
        counters = self._sites.of(lead.url).trap_counters
        shape = _account(counters, lead.url)
        if _has_credit(counters, shape):
            counters.owed[shape] = counters.owed.get(shape, 0) + 1
            return None
        counters.held.add(shape)
        return _reason(site, shape)

    def settle(self, tx: Transaction) -> None:
        """Pages with news pay back, and links that were held for want of credit go on."""
        reads = [
            a for a in self._batch.values() if a.news and self._sites.of(a.page.url).trap_counters
        ]
        parents = frontier.addresses(tx, [a.lead.parent for a in reads if a.lead.parent])
        for read in reads:
            counters = self._sites.of(read.page.url).trap_counters
            parent = parents.get(read.lead.parent or 0, read.page.url)
            for url in self._paying(read, parent):
                self._pay(tx, read.site, counters, _account(counters, url))
            if counters.held and read.news >= NEWS:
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

    def _pay(self, tx: Transaction, site: str, counters: TrapCounters, shape: str) -> None:
        owed = max(counters.owed.pop(shape, 0) - _PAID_BACK, 0)
        if shape in counters.held:
            freed = frontier.free_some(tx, self._topic, _reason(site, shape), _PAID_BACK)
            owed += freed
            if freed < _PAID_BACK:
                counters.held.remove(shape)
        if owed:
            counters.owed[shape] = owed


def shape_of(url: str) -> str:
    """Coarse, as a trap may vary all but the start of its addresses."""
    path, query, _ = url.split("/", 3)[3].partition("?")
    first, deeper, _ = path.partition("/")
    if _DIGIT.search(first):
        first = "N"
    elif not (deeper or query):
        first = "*"
    return f"/{first[:40]}{deeper and '/*'}{query and '?*'}"


def _account(counters: TrapCounters, url: str) -> str:
    shape = shape_of(url)
    return shape if shape in counters.owed or len(counters.owed) < _MOST_SHAPES else _OTHERS


def _has_credit(counters: TrapCounters, shape: str) -> bool:
    most = _FOR_SHAPE if sum(counters.owed.values()) < _FOR_SITE else _AT_LEAST
    return counters.owed.get(shape, 0) < most


def _reason(site: str, shape: str) -> Reason:
    return Reason("held", site + shape)


_WORD = re.compile(r"[一-鿿]{1,4}|[^\W_一-鿿]+")
NEWS = 3  # new words and lines that a page needs; a clock or a request number makes up to two
_PHRASES = 16  # new runs of three known words that count as one new word
_LONGEST_LINE = 2000  # characters in which those are looked for
_ENOUGH = 32  # new words and lines, after which the rest of a page need not be read
_MOST_LINES = 5000  # of one page
_REMEMBERED = 200_000  # hashes in each of two generations


class Novelty:
    """Forgetting only makes a page look new, so this memory may be short and need not be saved."""

    def __init__(self) -> None:
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def of(self, site: str, page: Page) -> int:
        """The number of new words and lines. What only repeats the page's address is not new."""
        if len(self._recent) > _REMEMBERED:
            self._recent, self._older = set(), self._recent
        echoes = set(_WORD.findall(unquote(page.url.split("/", 3)[3]).lower()))
        lines = [page.title, *page.text.split("\n")[-_MOST_LINES:]]
        news = phrases = 0
        marks = dict(zip(_marks(f"{site} lines", lines), lines, strict=True))
        unseen = self._learn(marks)
        for line in (line for mark, line in marks.items() if mark in unseen):
            news += len(self._learn(_marks(site, _parts(line, echoes))))
            if news >= _ENOUGH:
                break
            if news + phrases // _PHRASES < NEWS:
                phrases += len(self._learn(_marks(site, _phrases(line, echoes))))
        return news + phrases // _PHRASES

    def _learn(self, marks: Iterable[int]) -> set[int]:
        """Gives those that are new."""
        found = set(marks) - self._recent
        self._recent |= found
        return found - self._older


def _marks(place: str, parts: Iterable[object]) -> Iterator[int]:
    return map(hash, zip(repeat(place), parts))


def _parts(line: str, echoes: set[str]) -> set[str]:
    """Its words, and its wording: known words in a new order may describe a new thing."""
    words = _WORD.findall(line.lower())
    wording = [*filterfalse(str.isdigit, words)]
    whole = [" ".join(["", *wording])] if echoes.isdisjoint(wording) else []
    return {*words, *whole} - echoes


def _phrases(line: str, echoes: set[str]) -> Iterator[tuple[str, str, str]]:
    found = _WORD.findall(line[:_LONGEST_LINE].lower())
    words = [word for word in found if word.isalpha() and word not in echoes]
    return zip(words, words[1:], words[2:], strict=False)
