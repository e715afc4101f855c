"""Sites joined into groups, with the reason for each tie."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from deepsift.campaigns.copies import Copy, find_copies
from deepsift.campaigns.owners import Site, is_front
from deepsift.campaigns.points import Key
from deepsift.page.templates import likeness

Templates = Mapping[str, Set[int]]  # each site's fingerprint
_SAME_TEXT, _SAME_TEMPLATE = 0.7, 0.8
_ENOUGH_COPIES = 3
_LEAST_SHAPES = 8  # bare pages all look alike
_MOST_MODELS = 20  # templates of one group with which a site is compared


@dataclass(frozen=True, slots=True)
class Bond:
    sites: tuple[str, ...]
    kind: str
    reason: str
    urls: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Group:
    sites: tuple[str, ...]
    bonds: tuple[Bond, ...]


def group(sites: Sequence[Site], templates: Templates) -> list[Group]:
    """The groups of two sites or more, the largest first."""
    bonds = [*_by_contact(sites), *_by_text(sites, templates)]
    joined = DisjointSet(name for bond in bonds for name in bond.sites)
    for bond in bonds:
        for name in bond.sites[1:]:
            joined.merge(bond.sites[0], name)
    within = defaultdict(list)
    for bond in bonds:
        within[joined[bond.sites[0]]].append(bond)
    groups = []
    for root, found in within.items():
        names = tuple(sorted(joined.subset(root)))
        groups.append(Group(names, (*found, *_by_template(names, templates))))
    return sorted(groups, key=lambda each: (-len(each.sites), each.sites))


def _by_contact(sites: Sequence[Site]) -> Iterator[Bond]:
    owners: defaultdict[Key, dict[str, str]] = defaultdict(dict)
    for site in sites:
        for key, url in site.own.items():
            owners[key][site.name] = url
    for (kind, value), urls in sorted(owners.items(), key=lambda item: (-len(item[1]), item[0])):
        if len(urls) > 1:
            reason = f"{len(urls)} sites give the same contact: {kind} {value}."
            yield Bond(tuple(urls), "contact", reason, tuple(urls.values()))


def _by_text(sites: Sequence[Site], templates: Templates) -> Iterator[Bond]:
    pages = [a for site in sites if not site.is_board for a in site.kept if a.trace.sketch]
    pages = [page for page in pages if not page.trace.adverts or page.trace.points]
    sizes = Counter(page.site for page in pages)
    for (a, b), copies in sorted(find_copies(pages).items()):
        if _suffice(copies, max(sizes[a], sizes[b])) or (copies[1:] and _alike(a, b, templates)):
            best = max(copies, key=lambda copy: copy.similarity)
            count = "A text is" if len(copies) == 1 else f"{len(copies)} texts are"
            reason = f"{count} nearly the same on both sites (up to {best.similarity:.0%} alike)."
            yield Bond((a, b), "text", reason, best.urls)


def _suffice(copies: Sequence[Copy], texts: int) -> bool:
    """One borrowed article proves little. It takes several, much of a site, or its front page."""
    close = [copy for copy in copies if copy.similarity >= _SAME_TEXT]
    is_clone = any(all(map(is_front, copy.urls)) for copy in close)
    return is_clone or len(close) >= min(_ENOUGH_COPIES, texts / 2)


def _by_template(names: Sequence[str], templates: Templates) -> Iterator[Bond]:
    """Only among sites that are joined already, as strangers use the same themes."""
    users: dict[str, list[str]] = {}
    for name in names:
        if model := next((each for each in users if _alike(each, name, templates)), None):
            users[model].append(name)
        elif len(users) < _MOST_MODELS:
            users[name] = [name]
    for alike in users.values():
        if len(alike) > 1:
            yield Bond(tuple(alike), "template", f"{len(alike)} sites also share a template.", ())


def _alike(a: str, b: str, templates: Templates) -> bool:
    first, second = templates.get(a, frozenset()), templates.get(b, frozenset())
    return len(first) >= _LEAST_SHAPES and likeness(first, second) >= _SAME_TEMPLATE
