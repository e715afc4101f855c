"""Whether a page has really changed. Prices, contact points and payment links always count."""

import re
from collections import Counter
from collections.abc import Iterator

from deepsift.page.parse import Link, Page
from deepsift.sites.noise import MONEY, has_stakes, steady_line, steady_url
from deepsift.text.urls import site_of_url

_Line = tuple[str, str]  # after its label, if it needs one
_WORD = re.compile(r"(?<!\w)[^\W\d]{2,}(?!\w)|[\u3400-\u9fff]{2}")
_LONGEST_LABEL = 200


def difference(old: Page, new: Page) -> str:
    """What has changed, in a few words. Empty if only clocks, counters, tokens or the order."""
    before, after = Counter(_lines(old)), Counter(_lines(new))
    removed, added = _unmatched(*(Counter(_steady(a)) for a in (before - after, after - before)))
    if added or removed:
        return f"{_counted(added, 'line')} added, {removed} removed"
    gone, come = _links(old) - _links(new), _links(new) - _links(old)
    removed, added = _unmatched(*(Counter(_target(a, new) for a in b) for b in (gone, come)))
    return f"{_counted(added, 'link')} added, {removed} removed" if added or removed else ""


def is_rewritten(old: str, new: str) -> bool:
    """Whether less than half of the old text is left."""
    before, after = _triples(old), _triples(new)
    return 2 * len(before & after) < len(before)


def _lines(page: Page) -> Iterator[_Line]:
    """A bare value goes with the words above it, so that two prices cannot change places unseen."""
    label = ""
    for line in filter(None, (" ".join(a.split()) for a in [page.title, *page.text.split("\n")])):
        if any(map(str.isdigit, line)) and not _WORD.search(MONEY.sub(" ", line)):
            yield label, line
        else:
            yield "", line
            label = line[-_LONGEST_LABEL:]


def _steady(lines: Counter[_Line]) -> Iterator[_Line]:
    for label, line in lines.elements():
        steady = steady_line(line, with_stakes=has_stakes(f"{label}\n{line}"))
        if steady.strip("\0"):
            yield steady_line(label, with_stakes=False), steady


def _links(page: Page) -> set[Link]:
    """Without the anchors of links that call or write, which older versions were stored without."""
    links = (*page.links, *page.contacts)
    return {each if each.url.startswith("http") else Link(each.url) for each in links}


def _target(link: Link, page: Page) -> tuple[str, str]:
    is_own = link.url.startswith(("http://", "https://")) and (
        site_of_url(link.url) == site_of_url(page.url)
    )
    stakes = not is_own or has_stakes(f"{link.anchor} {link.url.replace('%', '')}")
    return steady_line(link.anchor, with_stakes=False), steady_url(link.url, with_stakes=stakes)


def _unmatched(
    before: Counter[tuple[str, str]], after: Counter[tuple[str, str]]
) -> tuple[int, int]:
    return (before - after).total(), (after - before).total()


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _triples(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\u3400-\u9fff]|\w+", text)
    return set(zip(words, words[1:], words[2:], strict=False))
