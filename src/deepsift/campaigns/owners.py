"""Whose a point is: the site's, an advertiser's on it, or that of the platform beneath it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from deepsift.campaigns.commonplace import is_placeholder
from deepsift.campaigns.points import Key, Point
from deepsift.campaigns.traces import Sighting

_FRONT = re.compile(r"[^/]+//[^/]+/(?:(?:index|default)\.\w+)?")
# The share of its pages that a site must have kept, by whether its front page is (if known).
_LEAST_SHARE = {True: 0.2, None: 0.5, False: 0.7}
_WALLETS = ("bitcoin", "litecoin", "tron", "ethereum", "monero")


@dataclass(frozen=True, slots=True)
class Site:
    name: str
    kept: Sequence[Sighting]
    mentions: Sequence[tuple[Point, str]]  # what it advertises, and at which URL
    own: Mapping[Key, str]  # the points that speak for the site itself, each with a URL
    furniture: Set[Key]  # the points that it shows whatever the subject
    is_board: bool  # others write what it has on the topic


def is_front(url: str) -> bool:
    return bool(_FRONT.fullmatch(url))


def study(sightings: Iterable[Sighting], discarded: Mapping[str, int]) -> list[Site]:
    """`discarded` counts each site's discarded pages, of which a few sightings are enough."""
    by_site = defaultdict(list)
    for page in sightings:
        by_site[page.site].append(page)
    sites = [_site(name, by_site[name], discarded.get(name, 0)) for name in sorted(by_site)]
    common = _of_platforms(sites)
    return [_without(site, common) for site in sites]


def _site(name: str, pages: Sequence[Sighting], discarded: int) -> Site:
    kept = [page for page in pages if page.kept]
    front = max((page.kept for page in pages if is_front(page.url)), default=None)
    is_devoted = len(kept) > _LEAST_SHARE[front] * (len(kept) + discarded)
    furniture = set() if is_devoted else _frame([page for page in pages if not page.kept])
    frame = _frame(kept)
    is_board = not is_devoted or _advertisers(kept, frame) >= (4 if front else 2)
    own = {
        point.key: page.url
        for page in reversed(kept if is_devoted else [])
        for point in page.trace.points
        if (point.key in frame or not is_board) and not is_placeholder(point.key)
    }
    mentions = [
        (point, page.url)
        for page in pages
        for point in _advertised(page, is_board)
        if point.key not in furniture
    ]
    return Site(name, kept, mentions, own, furniture, is_board)


def _frame(pages: Sequence[Sighting]) -> set[Key]:
    """The points on the front page or on most pages."""
    counts = Counter(key for page in pages for key in {a.key for a in page.trace.points})
    front = {point.key for page in pages if is_front(page.url) for point in page.trace.points}
    return front | {key for key, count in counts.items() if count > max(1, len(pages) / 2)}


def _advertisers(pages: Sequence[Sighting], frame: Set[Key]) -> int:
    """How many pages or records name somebody new to contact. A shop has few, a board many."""
    seen, count = set(frame), 0
    for page in pages:
        for points in (page.trace.points, *page.trace.adverts.values()):
            keys = {point.key for point in points if point.kind not in _WALLETS} - frame
            count += bool(keys) and seen.isdisjoint(keys)
            seen |= keys
    return count


def _advertised(page: Sighting, is_board: bool) -> Iterator[Point]:
    """On a board, the neighbours of an advert are bystanders."""
    if page.kept:
        yield from page.trace.points
    is_all_one = page.kept and not (is_board and page.kept_records)
    for record, points in page.trace.adverts.items():
        if is_all_one or record in page.kept_records:
            yield from points


def _of_platforms(sites: Sequence[Site]) -> set[Key]:
    """The points that enough sites off the topic show too.

    One such site must not undo a large campaign: it may be a member that was judged wrongly.
    """
    owners = Counter(key for site in sites for key in site.own)
    others: defaultdict[Key, float] = defaultdict(float)
    for site in sites:
        for key in site.furniture:
            others[key] += 0.5 if site.kept else 1
    return {key for key, weight in others.items() if 0 < owners[key] <= 2 * weight**2}


def _without(site: Site, common: Set[Key]) -> Site:
    def is_theirs(key: Key) -> bool:
        is_landlords = key[0] == "email" and site.name.endswith("." + key[1].partition("@")[2])
        return key not in common and not is_landlords

    mentions = [(point, url) for point, url in site.mentions if is_theirs(point.key)]
    own = {key: url for key, url in site.own.items() if is_theirs(key)}
    return Site(site.name, site.kept, mentions, own, site.furniture, site.is_board)
