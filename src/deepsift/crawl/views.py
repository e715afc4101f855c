"""Parameters and paths that only give another view of a known page: a diff, a print version.

A *trait* is a part of an address that many may share, such as `?sort`, `?tab=log`, `/print/*` or
`/*/print`. Each fetched page speaks for or against its traits, and links with a trait that has
given mostly views, and never content, are skipped. A *twin* is a view that shows the page itself,
as `?ref=list` does. It may be the only way to its page, so it is skipped only once that is read.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote

from cachetools import LRUCache

from deepsift.crawl.filters import NEWS
from deepsift.crawl.site_memory import SiteMemoryCache
from deepsift.errors import Reason
from deepsift.page.parse import Page
from deepsift.page.standing import says_noindex, standing_of, words_of
from deepsift.page.templates import repeated_links
from deepsift.page.tree import Dom
from deepsift.store import frontier
from deepsift.store.db.database import Transaction
from deepsift.text.urls import host_of, site_of_url
from deepsift.topic.leads import Lead

_LEAST_VIEWS = 2  # of a trait, before it is skipped
_LEAST_OWNED = 3  # pages offered to an index, before a site's word on the others counts
_MUCH_NEWS = 30  # new words, which make a page worth its request whatever it is called
_LEAST_LISTED = 2  # new links to content, which do so too
_MOST_SITES, _MOST_MARKS, _MOST_RULES = 200, 20_000, 200
_MOST_LINES = 300  # of one page
_LINKS = ("link", "menu")  # what a user, an engine or a form gave is always fetched
_NAMESPACE = re.compile(r"[^\W\d]+:(?=\w)")
_PAGING = re.compile(
    r"(?:^|[?&;/_-])(?:p|pg|pn|\w*page\w*|start|offset|skip|from)[=/_-]?\d{1,6}(?:$|[&;/.])", re.I
)


@dataclass(frozen=True, slots=True)
class UrlParts:
    folders: tuple[str, ...]  # the path's names, with the last
    pairs: tuple[str, ...]

    @classmethod
    def of(cls, url: str) -> "UrlParts":
        path, _, query = url.split("/", 3)[3].partition("?")
        names, pairs = path.split("/"), re.split("[&;]", query)
        return cls(*(tuple(unquote(a) for a in each if a) for each in (names, sorted(pairs))))

    @property
    def pattern(self) -> tuple[object, ...]:
        names = (pair.partition("=")[0] for pair in self.pairs)
        return self.folders[:-1][:1], len(self.folders), *names

    @property
    def name(self) -> str | None:
        """What other addresses would call this page. A bare number could mean anything."""
        if len(self.pairs) > 1 or not (self.pairs or self.folders):
            return None
        name = self.pairs[0].partition("=")[2] if self.pairs else self.folders[-1]
        return "/".join(self.folders[-2:] + self.pairs) if name.isdigit() else name

    def mentions(self) -> Iterator["UrlParts | str"]:
        """The pages that it may be a view of, the likeliest first."""
        for place in range(min(len(self.pairs), 8) if len(self.pairs) > 1 else 0):
            yield UrlParts(self.folders, self.pairs[:place] + self.pairs[place + 1 :])
        yield from (pair.partition("=")[2].rpartition("/")[2] for pair in self.pairs)
        yield UrlParts(self.folders, ()) if self.pairs else UrlParts(self.folders[:-1], ())
        if not self.pairs:
            yield from self.folders[-1:]

    def traits(self) -> set[str]:
        found = {f"/{'/'.join(self.folders[:end])}/*" for end in range(1, len(self.folders))[:3]}
        if len(self.folders) > 1:
            found.add(f"/*/{self.folders[-1]}")
        return found.union(self.namespaces(), *map(_traits_of, self.pairs))

    def namespaces(self) -> set[str]:
        """A name's prefix, as in `Tools:Log`, whether the path or the query has it."""
        names = [*self.folders, *(pair.partition("=")[2] for pair in self.pairs[:8])]
        return {f"/*{space[0]}*" for name in names if (space := _NAMESPACE.match(name))}

    @property
    def keys(self) -> set["UrlParts | str"]:
        return {self, self.name or self}

    def without(self, traits: set[str]) -> set["UrlParts | str"]:
        """What the page would be known as, if these traits meant nothing."""
        pairs = tuple(pair for pair in self.pairs if traits.isdisjoint(_traits_of(pair)))
        if pairs != self.pairs:
            stem = UrlParts(self.folders, pairs)
            return stem.keys if pairs else {stem}
        is_ending = any(each.startswith("/*/") for each in traits)
        return {UrlParts(self.folders[:-1], pairs) if is_ending else self.name or self}

    def rule_in(self, rules: set[str]) -> str | None:
        """Alone, a pair may be the name of the very page whose views gave it a bad name."""
        own = {f"?{self.pairs[0]}"} if len(self.pairs) == 1 and "=" in self.pairs[0] else set()
        return min((self.traits() - own) & rules, key=lambda a: (len(a), a), default=None)


def _traits_of(pair: str) -> set[str]:
    folder = {f"?{pair.partition('/')[0]}/*"} if "/" in pair else set()
    name = pair.partition("=")[0]
    return set() if _PAGING.fullmatch(f"{name}=1") else {f"?{name}", f"?{pair}", *folder}


@dataclass(frozen=True, slots=True)
class _Base:
    """A page that others may be views of."""

    address: UrlParts
    subject: frozenset[str]
    is_read: bool = True  # or only to be expected, from a view's address


@dataclass(slots=True)
class _Observed:
    url: str
    address: UrlParts
    subject: frozenset[str]
    lines: set[int]
    nofollow: set[str]
    is_noindex: bool
    is_disowned: bool  # by that, or by a canonical link
    news: int
    menu_spaces: set[str]  # of a noindex page: its namespaces that the site's menu uses too
    listed: int = 0  # new links that look like those of the site's content


@dataclass(slots=True)
class _Evidence:
    """What one site's pages have shown. Forgetting it costs a few requests, so it is not saved."""

    pages: dict[UrlParts | str, _Base] = field(default_factory=dict)
    subjects: set[int] = field(default_factory=set)
    lines: set[int] = field(default_factory=set)
    nofollow: set[int] = field(default_factory=set)
    # The patterns of content's addresses, with the words that all their subjects share.
    patterns: dict[tuple[object, ...], frozenset[str]] = field(default_factory=dict)
    cleared: set[str] = field(default_factory=set)  # traits that have given content
    views: Counter[str] = field(default_factory=Counter)
    others: Counter[str] = field(default_factory=Counter)  # neither views nor plainly content
    tools: set[str] = field(default_factory=set)  # traits whose views were not all twins
    lone: set[int] = field(default_factory=set)  # parameters that alone gave a view, by path
    twin_rules: set[str] = field(default_factory=set)
    owned: int = 0

    def weigh(self, read: _Observed) -> set[str]:
        """Learn from a page, and give the traits that it has condemned."""
        return self._weigh_namespace(read) | self._weigh_traits(read)

    def _weigh_namespace(self, read: _Observed) -> set[str]:
        """Noindex pages that are named like those in a site's menu are its tools."""
        spaces = read.menu_spaces - self.cleared if self.owned else set()
        self.views.update(spaces)
        self.tools |= spaces
        return {each for each in spaces if self.views[each] >= _LEAST_VIEWS}

    def _weigh_traits(self, read: _Observed) -> set[str]:
        address = read.address
        base = self._base_of(address)
        is_known, is_copy = self._knows_subject(read, base), self._knows_lines(read)
        is_retitled = base is not None and is_known and base.subject < read.subject
        is_listing = read.listed >= _LEAST_LISTED and not is_retitled
        is_paging = is_listing or _PAGING.search(read.url.split("/", 3)[3])
        if base and not is_paging and self._is_view(read, base, is_known=is_known, is_copy=is_copy):
            return self._blame(read, base)
        if read.is_disowned or (base and base.is_read and read.news < _MUCH_NEWS):
            self.others.update(address.traits())
        else:
            self.cleared |= address.traits()
        self._remember(address, read)
        return set()

    def _blame(self, read: _Observed, base: _Base) -> set[str]:
        address = read.address
        blamed = _differences(address, base.address) - self.cleared
        if len(address.pairs) == 1:  # it may be an id, and the views only its dead ones
            name = f"?{address.pairs[0].partition('=')[0]}"
            blamed -= {name} if hash((name, address.folders)) in self.lone else set()
            self.lone.add(hash((name, address.folders)))
        self.views.update(blamed)
        # A site that keeps a twin out of an index has other links to the page.
        if not read.subject <= base.subject or (read.is_noindex and len(address.pairs) > 1):
            self.tools |= blamed
        return {each for each in blamed if self._is_proven(each, address)}

    def twin_rule(self, address: UrlParts, referrer: UrlParts | None = None) -> str | None:
        """The rule that makes it a twin of a page that has been read."""
        rules = address.traits() & self.twin_rules
        fresh = referrer.keys if referrer and rules else set()
        for some in [*({each} for each in sorted(rules)), rules] if rules else ():
            if any(key in self.pages or key in fresh for key in address.without(some)):
                return min(some)
        return None

    def _is_proven(self, trait: str, address: UrlParts) -> bool:
        """One value does not condemn its parameter: `lang=en` may be a copy, and `lang=zh` not."""
        least = max(_LEAST_VIEWS, self.others[trait])
        if len(address.pairs) > 1 or trait not in self.tools:
            pairs = (f"?{pair}" for pair in address.pairs if pair.startswith(f"{trait[1:]}="))
            least = max([least, *(self.views[pair] + 1 for pair in pairs)])
        return self.views[trait] >= least

    def _base_of(self, address: UrlParts) -> _Base | None:
        found = [*filter(None, map(self.pages.get, address.mentions()))]
        if found and (found[0].address.pairs or len(address.pairs) < 2):
            return found[0]
        for pair in address.pairs if len(address.pairs) > 1 else ():
            stem = UrlParts(address.folders, (pair,))
            if (shared := self.patterns.get(stem.pattern)) is not None:
                return _Base(stem, shared | words_of(stem.name or ""), is_read=False)
        return found[0] if found else None

    def _knows_subject(self, read: _Observed, base: _Base | None) -> bool:
        """A view has none of its own: "History of X" adds to X what "History of Y" did to Y."""
        added = read.subject - base.subject if base else read.subject
        marks = {hash(read.subject), hash(added)}
        is_known = not (added and marks.isdisjoint(self.subjects))
        self.subjects |= marks
        return is_known

    def _knows_lines(self, read: _Observed) -> bool:
        is_known = read.lines <= self.lines
        if len(self.lines) > _MOST_MARKS:
            self.lines.clear()
        self.lines |= read.lines
        return is_known

    def _is_view(self, read: _Observed, base: _Base, *, is_known: bool, is_copy: bool) -> bool:
        """A site's own word counts only so far as it tells its pages apart."""
        if is_known and is_copy:
            return True
        if not read.is_disowned:
            return False
        is_extension = bool(base.address.pairs)
        if is_extension and hash(read.url) in self.nofollow:  # one of a page's tools
            return is_known or (read.news < _MUCH_NEWS and base.subject <= read.subject)
        if not self.owned:
            return False
        if is_known and (base.subject < read.subject or not base.is_read):
            return True  # its news is that of the page, or about it
        if self.owned < _LEAST_OWNED:
            return is_extension and is_known and read.news < NEWS
        return is_known and read.news < _MUCH_NEWS

    def _remember(self, address: UrlParts, read: _Observed) -> None:
        self.owned += not read.is_disowned
        if read.is_disowned and (self.owned or len(address.pairs) > 1):
            return
        shared = read.subject - words_of(address.name or "")
        self.patterns[address.pattern] = shared & self.patterns.get(address.pattern, shared)
        self.pages |= dict.fromkeys(address.keys, _Base(address, read.subject))

    @property
    def is_full(self) -> bool:
        marks = len(self.subjects) + len(self.nofollow) + len(self.cleared) + len(self.others)
        return marks + len(self.views) > _MOST_MARKS


def _differences(view: UrlParts, page: UrlParts) -> set[str]:
    """The traits that set a view apart from its page."""
    traits = view.traits() - view.namespaces() - page.traits()
    if not view.pairs:
        is_ending = page.folders == view.folders[:-1]
        return {each for each in traits if each.startswith("/*/") == is_ending}
    naming = [pair for pair in view.pairs if pair.partition("=")[2] == page.name]
    if len(view.pairs) > 1 and not (page.pairs or naming):  # any parameter may be the id
        return traits & {f"?{pair}" for pair in view.pairs}
    return {each for each in traits if each.startswith("?")}.difference(*map(_traits_of, naming))


class ViewFilter:
    """For each commit: `study` its pages, ask for each new lead's `refusal`, and then `settle`."""

    def __init__(self, topic: int, sites: SiteMemoryCache) -> None:
        self._topic, self._sites = topic, sites
        self._evidence: LRUCache[str, _Evidence] = LRUCache(_MOST_SITES)
        self._batch: dict[int, _Observed] = {}

    def study(self, lead: Lead, dom: Dom, page: Page, news: int, robots_header: str) -> None:
        lines = page.text.split("\n")
        marks = set(map(hash, lines if len(lines) <= _MOST_LINES else [page.text]))
        address, standing = UrlParts.of(page.url), dom.read(standing_of)
        noindex = standing.is_noindex or says_noindex(robots_header)
        self._batch[lead.id] = _Observed(
            page.url,
            address,
            standing.subject,
            marks,
            standing.nofollow,
            is_noindex=noindex,
            is_disowned=noindex or standing.is_variant,
            news=news,
            menu_spaces=self._menu_spaces(address, page) if noindex else set(),
        )

    def _menu_spaces(self, address: UrlParts, page: Page) -> set[str]:
        if not (spaces := address.namespaces()):
            return spaces
        menu = repeated_links(page, self._sites.of(page.url).repeats.marks)
        ours = (url for url in menu if host_of(url) == host_of(page.url))
        return spaces & {each for url in ours for each in UrlParts.of(url).namespaces()}

    def refusal(self, lead: Lead) -> Reason | None:
        read = self._batch.get(lead.parent or 0)
        if not read or lead.via not in _LINKS or host_of(lead.url) != host_of(read.url):
            return None
        evidence = self._evidence_of(read.url)
        if reason := self._reason_against(lead.url, read.address):
            return reason
        if lead.url in read.nofollow:
            evidence.nofollow.add(hash(lead.url))
        elif read.listed < _LEAST_LISTED:
            read.listed += UrlParts.of(lead.url).pattern in evidence.patterns
        return None

    def settle(self, tx: Transaction) -> None:
        """A new rule also holds for what is queued, and one page of content repeals it."""
        hosts = {host_of(read.url) for read in self._batch.values() if self._learn(tx, read)}
        for host in hosts:
            queued = frontier.never_fetched(tx, self._topic, host, _LINKS)
            found = ((id, self._reason_against(url)) for id, url in queued)
            frontier.settle(tx, [frontier.UrlUpdate(a, "skipped", b) for a, b in found if b])
        self._batch = {}

    def _learn(self, tx: Transaction, read: _Observed) -> bool:
        """Whether the page has changed its site's rules."""
        evidence, saved = self._evidence_of(read.url), self._sites.of(read.url).view_rules
        rules = saved | evidence.twin_rules
        proven = evidence.weigh(read) if len(rules) < _MOST_RULES else set()
        new = (proven & evidence.tools) - saved | proven - rules
        repealed = rules & evidence.cleared
        for rule in repealed:
            frontier.free_all(tx, self._topic, _reason(read.url, rule))
        evidence.twin_rules = evidence.twin_rules - repealed | new - evidence.tools
        saved -= repealed
        saved |= new & evidence.tools
        return bool(new or repealed)

    def _reason_against(self, url: str, referrer: UrlParts | None = None) -> Reason | None:
        evidence, saved = self._evidence_of(url), self._sites.of(url).view_rules
        if not (saved or evidence.twin_rules):
            return None
        address = UrlParts.of(url)
        rule = address.rule_in(saved) or evidence.twin_rule(address, referrer)
        return _reason(url, rule) if rule else None

    def _evidence_of(self, url: str) -> _Evidence:
        site = site_of_url(url)
        if site not in self._evidence or self._evidence[site].is_full:
            self._evidence[site] = _Evidence()
        return self._evidence[site]


def _reason(url: str, rule: str) -> Reason:
    return Reason("view", site_of_url(url) + rule)
