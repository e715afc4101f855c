"""Whose a point is: the site's, an advertiser's on it, or that of the platform beneath it."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace

from deepsift.campaigns.commonplace import is_placeholder
from deepsift.campaigns.points import Key, Point
from deepsift.campaigns.traces import Sighting

_FRONT = re.compile(r"[^/]+//[^/]+/(?:(?:index|default)\.\w+)?")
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
    owners = Counter(key for site in sites for key in site.own)
    common = _of_platforms(sites, owners)
    return [_without(site, common, owners) for site in sites]


def _site(name: str, pages: Sequence[Sighting], discarded: int) -> Site:
    kept, rest = [a for a in pages if a.kept], [a for a in pages if not a.kept]
    share = len(kept) / (len(kept) + discarded)
    front = max((page.kept for page in pages if is_front(page.url)), default=None)
    is_devoted = share > (0.25 if front else 0.5)
    is_board = _is_board(kept, share, front)
    own = _own(kept, rest, is_board) if is_devoted else {}
    furniture = _frame(rest) if share < 0.5 and not is_devoted else set()
    mentions = [(point, page.url) for page in pages for point in _advertised(page, is_board)]
    return Site(name, kept, mentions, own, furniture, is_board)


def _is_board(kept: Sequence[Sighting], share: float, front: bool | None) -> bool:
    """`front` is whether its front page is kept, if that was fetched."""
    if share <= (0.7 if front is False else 0.5):
        return True
    return _advertisers(kept) >= (4 if front and share > 0.7 else 2)


def _own(kept: Sequence[Sighting], rest: Sequence[Sighting], is_board: bool) -> dict[Key, str]:
    """On a board, only what its frame has: that shows on the discarded pages too."""
    urls = {point.key: page.url for page in reversed(kept) for point in page.trace.points}
    keys = set(urls)
    if is_board:
        keys = _frame(kept) & (_keys(rest) if rest else keys)
    return {key: url for key, url in urls.items() if key in keys and not is_placeholder(key)}


def _keys(pages: Iterable[Sighting]) -> set[Key]:
    return {point.key for page in pages for point in page.trace.points}


def _frame(pages: Sequence[Sighting]) -> set[Key]:
    """The points on the front page or on most pages."""
    counts = Counter(key for page in pages for key in _keys([page]))
    front = _keys(page for page in pages if is_front(page.url))
    return front | {key for key, count in counts.items() if count > max(1, len(pages) / 2)}


def _advertisers(pages: Sequence[Sighting]) -> int:
    """How many pages or records name somebody new to contact. A shop has few, a board many."""
    frame, seen, count = _frame(pages), set[Key](), 0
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


def _of_platforms(sites: Sequence[Site], owners: Counter[Key]) -> set[Key]:
    """The points that enough sites off the topic show too.

    One such site must not undo a large campaign: it may be a member that was judged wrongly.
    """
    others: defaultdict[Key, float] = defaultdict(float)
    for site in sites:
        for key in site.furniture:
            others[key] += 0.5 if site.kept else 1
    return {key for key, weight in others.items() if 0 < owners[key] <= 2 * weight**2}


def _without(site: Site, common: Set[Key], owned: Container[Key]) -> Site:
    def is_theirs(key: Key) -> bool:
        is_landlords = key[0] == "email" and site.name.endswith("." + key[1].partition("@")[2])
        is_furniture = key in site.furniture and key not in owned
        return not (key in common or is_landlords or is_furniture)

    mentions = [(point, url) for point, url in site.mentions if is_theirs(point.key)]
    own = {key: url for key, url in site.own.items() if is_theirs(key)}
    return replace(site, mentions=mentions, own=own)
