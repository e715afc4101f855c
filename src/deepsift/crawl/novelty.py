"""How much a page says that its site has not said before."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from deepsift.page.parse import Page

_WORD = re.compile(r"[一-鿿]{1,4}|[^\W_一-鿿]+")
NEWS = 3  # new words and lines that a page needs; a clock or a request number makes up to two
_PHRASES = 16  # new runs of three known words that count as one new word
_LONGEST_LINE = 2000  # characters in which those are looked for
_ENOUGH = 64  # new words and lines, after which the rest of a page need not be read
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
        for line in lines:
            if self._learn({hash((site, "", line))}) and news < _ENOUGH:
                news += self._learn({hash((site, each)) for each in _parts(line, echoes)})
                if news + phrases // _PHRASES < NEWS:
                    phrases += self._learn({hash((site, each)) for each in _phrases(line, echoes)})
        return news + phrases // _PHRASES

    def _learn(self, marks: set[int]) -> int:
        marks = marks - self._recent
        self._recent |= marks
        return len(marks - self._older)


def _parts(line: str, echoes: set[str]) -> set[str]:
    """Its words, and its wording: known words in a new order may describe a new thing."""
    words = _WORD.findall(line.lower())
    wording = [word for word in words if not word.isdigit()]
    whole = [" ".join(["", *wording])] if echoes.isdisjoint(wording) else []
    return {*words, *whole} - echoes


def _phrases(line: str, echoes: set[str]) -> Iterator[tuple[str, str, str]]:
    found = _WORD.findall(line[:_LONGEST_LINE].lower())
    words = [word for word in found if word.isalpha() and word not in echoes]
    return zip(words, words[1:], words[2:], strict=False)
