"""The stretch of a text that best shows why it was found."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import NamedTuple

from deepsift.text.fold import fold, original_spans
from deepsift.text.tokens import RUN, is_cjk, runs, stem

# A piece ends with its word, so that folding piece by piece keeps accents on their letters.
_PIECE = re.compile(r".{1,160}\S{0,40}", re.DOTALL)
# Control characters and direction overrides would act on a terminal.
_BLANKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")
_MOST_HITS = 50  # of one word, in choosing the place
_REACH = 200  # how far to look for a word's end or for the next word


@dataclass(frozen=True)
class Snippet:
    """One line of a text, and the spans of that line which match, in order and apart."""

    text: str
    highlights: tuple[tuple[int, int], ...]


class _Hit(NamedTuple):
    start: int
    end: int
    word: int


def snippet(text: str, words: Sequence[str], width: int = 200) -> Snippet:
    """At most `width` characters around the most of `words`; the beginning if none occurs."""
    phrases = [phrase for word in dict.fromkeys(map(fold, words)) if (phrase := runs(word))]
    line = _BLANKS.sub(" ", _neighbourhood(text, phrases, width)).strip()
    hits = _original_hits(line, phrases)
    start, end = _window(line, *_densest(hits, width), width)
    spans = [(max(hit.start, start) - start, min(hit.end, end) - start) for hit in hits]
    return Snippet(line[start:end], _merged([span for span in spans if span[0] < span[1]]))


def _neighbourhood(text: str, phrases: list[list[str]], width: int) -> str:
    """The few pieces around the best place: only they are worth tracing letter by letter."""
    pieces = _PIECE.findall(text.lstrip())
    folded = [fold(piece) for piece in pieces]
    ends = list(accumulate(map(len, folded)))
    start, end = _densest(_hits("".join(folded), phrases, _MOST_HITS), width)
    first = bisect_right(ends, start - width // 2)
    last = bisect_left(ends, max(end, start + width))
    return "".join(pieces[first : last + 1])


def _original_hits(line: str, phrases: list[list[str]]) -> list[_Hit]:
    hits = _hits(fold(line), phrases, len(line))
    spans = original_spans(line, [hit[:2] for hit in hits])
    return [_Hit(*span, hit.word) for span, hit in zip(spans, hits, strict=True)]


def _hits(folded: str, phrases: list[list[str]], most: int) -> list[_Hit]:
    return sorted(
        _Hit(start, end, word)
        for word, phrase in enumerate(phrases)
        for start, end in islice(_find(folded, phrase), most)
    )


def _find(folded: str, phrase: list[str]) -> Iterator[tuple[int, int]]:
    unspaced = is_cjk(phrase[0])
    # These are the letters that stemming may put at the end: happy, hoping, dying, possibility.
    needle = phrase[0] if unspaced else stem(phrase[0]).rstrip("eily") or phrase[0][0]
    at = -1
    while (at := folded.find(needle, at + 1)) >= 0:
        if (unspaced or _starts_word(folded, at)) and (end := _phrase_end(folded, at, phrase)):
            yield at, end


def _starts_word(folded: str, at: int) -> bool:
    return at == 0 or not RUN.match(folded[at - 1]) or is_cjk(folded[at - 1])


def _phrase_end(folded: str, at: int, phrase: list[str]) -> int | None:
    for run in phrase:
        found = RUN.search(folded, at, at + len(run) + _REACH)
        if found and is_cjk(run) and found[0].startswith(run):
            at = found.start() + len(run)
        elif found and not is_cjk(run) and stem(found[0]) == stem(run):
            at = found.end()
        else:
            return None
    return at


def _densest(hits: list[_Hit], width: int) -> tuple[int, int]:
    """The span with the most different words; then with the rarest, then with the most hits."""
    counts = Counter(hit.word for hit in hits)
    ends = [hit.end for hit in hits]

    def worth(group: list[_Hit]) -> tuple[int, int, int]:
        words = {hit.word for hit in group}
        return len(words), -sum(counts[word] for word in words), len(group)

    groups = (
        hits[at : bisect_right(ends, hit.start + width, at + 1)] for at, hit in enumerate(hits)
    )
    best = max(groups, key=worth, default=None)
    return (best[0].start, best[-1].end) if best else (0, 0)


def _window(line: str, first: int, last: int, width: int) -> tuple[int, int]:
    """Widen a span to `width`, breaking at spaces where there are any nearby."""
    lead = max(0, width - (last - first)) // 3
    start = max(0, min(first - lead, len(line) - width))
    end = min(len(line), start + width)
    if start and (space := line.find(" ", start - 1, min(first, start + 20))) >= 0:
        start = space + 1
    if end < len(line) and (space := line.rfind(" ", max(last, end - 20), end + 1)) >= 0:
        end = space
    return start, end


def _merged(spans: list[tuple[int, int]]) -> tuple[tuple[int, int], ...]:
    merged: list[tuple[int, int]] = []
    for start, end in spans:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return tuple(merged)
