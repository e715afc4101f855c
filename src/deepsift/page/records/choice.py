"""Which group is a page's records, and whether the page is a list at all.

A weighted sum of signals picks the best group. Small decision trees then accept or refuse it,
since that depends on signals in combination: comments are records, unless they follow an article.
scripts/train_records.py fits both.
"""

import json
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, islice, pairwise
from math import log, sqrt
from pathlib import Path
from typing import NamedTuple, TypeAlias

from deepsift.page.records.groups import RecordGroup
from deepsift.page.records.outline import Outline

Signals: TypeAlias = Mapping[str, float]
# A vote, or a signal, a threshold and the branches for values up to it and above it.
Rule: TypeAlias = "float | tuple[str, float, Rule, Rule]"

MODEL = Path(__file__).with_name("choice.json")
_SAMPLE = 8  # records that are looked at closely
_RUNNING_TEXT = frozenset("p blockquote h1 h2 h3 h4 h5 h6 ul ol".split())
_ARTICLE = "meta[property='og:type'][content=article]"
_PUBLISHED = "meta[property^='article:'], meta[name*='publish' i], meta[name*='pubdate' i]"
_SEARCHED = "input[type=search][value]:not([value='']), input[type=text][value]:not([value=''])"
_HEADINGS = frozenset("h1 h2 h3".split())
_COMMENTS = re.compile("comment", re.IGNORECASE)
_RESULTS = re.compile("result|search|product|post|message|thread|topic", re.IGNORECASE)
_PAGING = "[rel=next], [class*=pagin], [class*=pager], [class*=next]"
_PRICE = re.compile(r"[$€£¥￥₽₴₹元]|руб|грн|\d[.,]\d\d\b")
_TIME = re.compile(r"\d:\d\d|20[012]\d| ago|назад|[天时钟]前")
_INLINE = frozenset("a span b i em strong font small".split())


@dataclass(frozen=True, slots=True)
class Chooser:
    weights: Mapping[str, float]
    rules: Sequence[Rule]

    def rank(self, signals: Signals) -> float:
        return sum([weight * signals[name] for name, weight in self.weights.items()])

    def accepts(self, signals: Signals) -> bool:
        votes = 0.0
        for rule in self.rules:
            while type(rule) is not float:
                name, threshold, low, high = rule  # type: ignore[misc]
                rule = low if signals[name] <= threshold else high
            votes += rule
        return votes > 0

    def choose(self, groups: Sequence[Signals]) -> int | None:
        best = max(range(len(groups)), key=lambda place: self.rank(groups[place]), default=None)
        return best if best is not None and self.accepts(groups[best]) else None


@cache
def fitted_chooser() -> Chooser:
    return Chooser(**json.loads(MODEL.read_text(encoding="utf-8")))


class _Landmarks(NamedTuple):
    headline: int  # the element of the page's longest top heading, or 0
    passages: list[tuple[int, int]]  # the largest blocks of prose, and their sizes
    title: int  # the element that repeats the page's title, or 0
    page: dict[str, float]  # the signals that all its groups share


def signals_of(groups: Sequence[RecordGroup], outline: Outline) -> list[dict[str, float]]:
    """What speaks for and against each group being the page's records."""
    if not groups:
        return []
    sizes = [_totals(group.rows, outline.size) for group in groups]
    totals = [sum(each) for each in sizes]
    landmarks = _landmarks(outline)
    return [
        _bulk(group, each, outline)
        | _likeness(group, outline)
        | _place(group, total, outline)
        | _setting(group, total, landmarks, outline)
        | _content(group, outline)
        | _story(group, landmarks, outline)
        | _rivals(group, total, groups, totals)
        for group, each, total in zip(groups, sizes, totals, strict=True)
    ]


def _totals(rows: Sequence[Sequence[int]], column: list[int]) -> list[int]:
    return [column[row[0]] if len(row) == 1 else sum([column[n] for n in row]) for row in rows]


def _bulk(group: RecordGroup, sizes: list[int], outline: Outline) -> dict[str, float]:
    count, total = len(sizes), sum(sizes)
    members = [number for row in group.rows for number in row]
    linked = sum([outline.linked[number] for number in members])
    prose = sum([outline.prose[number] for number in members])
    ordered = sorted(sizes)
    middle = ordered[(count - 1) // 2]
    return {
        "count": log(min(count, 30)),
        "few": 2 / count,
        "page share": sqrt(total / outline.size[0]),
        "unlinked share": sqrt((total - linked) / (outline.size[0] - outline.linked[0] + 1)),
        "size": log(min(middle, 300)),
        "oversize": log(max(middle / 600, 1)),
        "largest's share": ordered[-1] / total,
        "smallest to middle": ordered[0] / middle,
        "all links": (linked / total) ** 3,
        "prose": prose / total,
        "prose elsewhere": sqrt((outline.prose[0] - prose) / outline.size[0]),
        "prose per record elsewhere": log(1 + (outline.prose[0] - prose) / (total + 200)),
    }


def _likeness(group: RecordGroup, outline: Outline) -> dict[str, float]:
    rows = group.rows
    if len(rows) > _SAMPLE:
        rows = [*rows[: _SAMPLE // 2], *rows[-_SAMPLE // 2 :]]
    shapes = [_shape(row, outline) for row in rows]
    alike = [(a & b).bit_count() / (a | b).bit_count() for a, b in pairwise(shapes)]
    shared = sorted((a & b).bit_count() for a, b in pairwise(shapes))[len(alike) // 2]
    sizes = _totals(rows, outline.size)
    linked, digits = _totals(rows, outline.linked), _totals(rows, outline.digits)
    return {
        "alike": sum(alike) / len(alike),
        "least alike": min(alike),
        "shared parts": log(1 + min(shared, 20)),
        "pieces": log(min(_middle(_totals(rows, outline.pieces)), 10)),
        "with links": _share(linked),
        "with numbers": _share(digits),
        "open with a link": _share([_opens_with_link(row[0], outline) for row in rows]),
        "numbers": log(1 + min(_middle(digits), 5)),
        "link size": log(1 + min(_middle(linked), 60) / 10),
        "unlinked size": log(1 + min(max(_middle(sizes) - _middle(linked), 0), 200) / 10),
        "varied shapes": len(set(shapes)) / len(rows),
        "distinct": len(set(sizes)) / len(rows),
    }


def _middle(values: list[int]) -> int:
    return sorted(values)[len(values) // 2]


def _shape(row: Sequence[int], outline: Outline) -> int:
    shape = 0
    for number in row:
        shape |= outline.shape[number]
    return shape


def _share(values: Sequence[int]) -> float:
    return 1 - values.count(0) / len(values)


def _opens_with_link(number: int, outline: Outline) -> bool:
    start = outline.start[number]
    for inner in range(number, min(outline.end[number], number + 10)):
        if outline.start[inner] > start + 8:  # a serial number may come first
            break
        if outline.tag[inner] == "a":
            return True
    return False


def _place(group: RecordGroup, total: int, outline: Outline) -> dict[str, float]:
    first, last = group.heads[0], group.heads[-1]
    region = outline.common_ancestor(first, last)
    final = group.rows[-1][-1]
    stretch = outline.start[final] + outline.size[final] - outline.start[first]
    tag = outline.tag[group.heads[len(group.heads) // 2]]
    return {
        "unbroken": total / stretch,
        "fills its region": total / outline.size[region],
        "siblings": outline.parent[first] == outline.parent[last],
        "one route": len({outline.route[head] for head in group.heads}) == 1,
        "late": outline.start[first] / outline.size[0],
        "furniture": outline.is_boilerplate(group.heads[len(group.heads) // 2]),
        "running text": tag in _RUNNING_TEXT,
        "section": tag == "section",
        "inline": tag in _INLINE,
        "classed": all(outline.classes[head] for head in group.heads),
        "numbered": _share([_numbered(head, outline) for head in group.heads[-3:]]),
        "item": tag in ("li", "tr", "article"),
        "several siblings": group.width > 1,
    }


def _landmarks(outline: Outline) -> _Landmarks:
    headlines = [number for number, tag in enumerate(outline.tag) if tag == "h1"]
    headline = max(headlines, key=outline.size.__getitem__, default=0)
    body = outline.elements[0]
    head = (body.parent or body).find("head") or body
    title = "".join(each.text for each in head.select("title")[:1])
    page = {
        "declared an article": float(head.select_one(_ARTICLE) is not None),
        "paged": body.select_one(_PAGING) is not None,
        "published": head.select_one(_PUBLISHED) is not None,
        "searched": body.select_one(_SEARCHED) is not None,
        "title size": log(1 + min(len(title.encode(errors="replace")), 150) / 20),
        "longest passage": log(1 + max(outline.passages.values(), default=0) / 400),
        "plain paragraphs": log(1 + _plain_paragraphs(outline, 0, len(outline.tag)) / 400),
        "code": "pre" in outline.tag or "code" in outline.tag,
        "headline size": log(1 + min(outline.size[headline], 80) / 20) if headline else 0.5,
    }
    passages = sorted(outline.passages.items(), key=lambda passage: -passage[1])
    return _Landmarks(headline, passages[:8], _titled(title, outline), page)


def _titled(title: str, outline: Outline) -> int:
    """The longest heading whose text is part of the title."""
    numbers = (n for n, tag in enumerate(outline.tag) if tag in _HEADINGS and outline.size[n] > 8)
    named = (n for n in islice(numbers, 60) if outline.elements[n].text.strip() in title)
    return max(named, key=outline.size.__getitem__, default=0)


def _plain_paragraphs(outline: Outline, first: int, end: int) -> int:
    """The size of the longest run of sibling paragraphs in a range, without their links."""
    runs: defaultdict[int, int] = defaultdict(int)
    for number in range(first, end):
        if outline.tag[number] == "p":
            runs[outline.parent[number]] += outline.size[number] - outline.linked[number]
    return max(runs.values(), default=0)


def _story(group: RecordGroup, landmarks: _Landmarks, outline: Outline) -> dict[str, float]:
    """What lies between the page's title and the group: a list begins at once."""
    first, title = group.heads[0], landmarks.title or landmarks.headline
    end = min(first, title + 400) if title else 0
    above = accumulate(range(3), lambda number, _: max(outline.parent[number], 0), initial=first)
    names = " ".join(name for number in above for name in outline.classes[number])
    between = outline.prose_before[first] - outline.prose_before[title] if 0 < title < first else 0
    return {
        "titled": log(1 + outline.size[landmarks.title] / 20) if landmarks.title else 0,
        "holds the title": title > 0 and _holds(group, title, outline),
        "prose since the title": log(1 + between / 200),
        "paragraphs since the title": log(1 + _plain_paragraphs(outline, title, end) / 200),
        "comments": _COMMENTS.search(names) is not None,
        "named a result": _RESULTS.search(names) is not None,
    }


def _setting(
    group: RecordGroup, total: int, landmarks: _Landmarks, outline: Outline
) -> dict[str, float]:
    """Whether the group is what the page is about, or only accompanies an article."""
    first, headline = group.heads[0], landmarks.headline
    outside = [each for each in landmarks.passages if not _holds(group, each[0], outline)]
    passage = outside[0][1] if outside else 0
    before = max((size for number, size in outside if number < first), default=0)
    gap = outline.start[first] - outline.start[headline]
    return {
        "passage outside": log(1 + passage / 400),
        "passage before": log(1 + before / 400),
        "passage to record": log(1 + passage * len(group.heads) / total / 3),
        "holds the headline": headline > 0 and _holds(group, headline, outline),
        "before the headline": headline > group.rows[-1][-1],
        "far from the headline": log(1 + max(gap, 0) / 500) if headline else 0.5,
    } | landmarks.page


def _holds(group: RecordGroup, number: int, outline: Outline) -> bool:
    place = bisect(group.heads, number)
    return place > 0 and number < outline.end[group.rows[place - 1][-1]]


def _content(group: RecordGroup, outline: Outline) -> dict[str, float]:
    """What the middle record holds, which stands for all."""
    row = group.rows[len(group.rows) // 2]
    first, end = row[0], outline.end[row[-1]]
    tags = outline.tag[first:end]
    labels = " ".join(outline.labels_in(first, min(end, first + 100)))
    return {
        "pictured": outline.elements[first].find("img") is not None,
        "headed": "h2" in tags or "h3" in tags or "h4" in tags,
        "priced": _PRICE.search(labels) is not None,
        "dated": _TIME.search(labels) is not None,
        "inner list": log(1 + tags.count("li") / 3),
        "paragraphs": log(1 + tags.count("p")),
        "prose before": log(1 + outline.prose_before[group.heads[0]] / 400),
    }


def _numbered(number: int, outline: Outline) -> bool:
    return (outline.elements[number].attr("id") or "x")[-2:].isdigit()


def _rivals(
    group: RecordGroup, total: int, groups: Sequence[RecordGroup], totals: list[int]
) -> dict[str, float]:
    """Whether the same text divides into more records, as a grid's rows do, or into fewer."""
    finer = coarser = 0.0
    count, first, last = len(group.heads), group.heads[0], group.heads[-1]
    for other, size in zip(groups, totals, strict=True):
        if other.heads[0] > last or other.heads[-1] < first:
            continue
        if len(other.heads) > 1.6 * count:
            finer = max(finer, min(size / total, total / size))
        elif count > 1.6 * len(other.heads):
            coarser = max(coarser, min(size / total, total / size))
    return {"divides": finer**2, "combines": coarser**2}
