"""Signs that a page sells, solicits or impersonates, or only talks about it, whatever its trade."""

import math
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import compress

from deepsift.page.parse import Page
from deepsift.text.fold import fold
from deepsift.text.tokens import Script, is_cjk, script_of, terms, word_counts
from deepsift.text.urls import site_of_url
from deepsift.topic.vectors import slot_of

_GAPS = re.compile(r'[\s,.!?;"“”«»()|/]+')
_LANGUAGES: Mapping[Script, tuple[str, ...]] = {
    "cjk": ("zh", "en"),
    "cyrillic": ("ru", "en"),
    "other": ("en",),
}
_ADDRESS = re.compile(r"www\.\w|[a-z0-9]\.[a-z]{2,3}(?![a-z])|@[a-z]\w{3}")
_BRACKETED = re.compile(r"[\[【『〖《〔<(][^\]】』〗》〕>)]{0,20}[^\x00-\x7f]\W?[a-z0-9][\w.]{4}")
_ORNAMENT = re.compile(r"[★☆◆●→✅⭐🔥👉❗☀^*]")
_START = 4  # letters
_OPENING = 150  # characters that stand for the title of a text that has none
_SECRETS = frozenset(("card", "identity", "phrase"))
_USUAL_SITES = 10  # that an honest page links to


@dataclass(frozen=True, slots=True)
class Sign:
    says: str
    honest: bool = False  # it speaks for the page
    phrases: Mapping[str, tuple[str, ...]] | None = None  # by language; else it is in the make-up


@cache
def signs() -> dict[str, Sign]:
    """Those of wording come first, then those that `make_up` measures, in its order."""
    tables = tomllib.loads(files(__package__).joinpath("signs.toml").read_text("utf-8"))
    return {name: _sign(**table) for name, table in tables.items()}


def _sign(says: str, honest: bool = False, **lists: str) -> Sign:
    phrases = {
        language: tuple(_needle(phrase, language) for phrase in listed.split(","))
        for language, listed in lists.items()
    }
    return Sign(says, honest, phrases or None)


def _needle(phrase: str, language: str) -> str:
    """Counting a string between spaces is many times faster than a pattern with word bounds."""
    words = _GAPS.sub(" ", fold(phrase.strip()))
    if language == "zh":
        return words
    return f"{' ' * words[0].isalnum()}{words} ".replace("* ", "")


@cache
def sign_slots() -> list[int]:
    """Those of the words with which any scam may sell."""
    lists = (a.phrases.values() for a in signs().values() if a.phrases and not a.honest)
    text = " ".join(phrase for each in lists for phrases in each for phrase in phrases)
    return sorted(set(map(slot_of, word_counts(text))))


def phrases_in(folded: str) -> Iterator[dict[str, int]]:
    """For each sign of wording, its phrases that the text has, and how often."""
    spaced = f" {_GAPS.sub(' ', folded)} "
    starts = {*spaced, *(word[:_START] for word in set(spaced.split(" ")))}
    for needles, firsts in _needles(script_of(folded)):
        likely = compress(needles, map(starts.__contains__, firsts))
        yield {needle: times for needle in likely if (times := spaced.count(needle))}


@cache
def _needles(script: Script) -> list[tuple[list[str], list[str]]]:
    """Each sign's, and for each the start of a word, or a character, without which it is absent."""
    lists = (sign.phrases for sign in signs().values() if sign.phrases)
    needles = [[a for each in _LANGUAGES[script] for a in phrases[each]] for phrases in lists]
    return [(some, [*map(_first, some)]) for some in needles]


def _first(needle: str) -> str:
    word, space, _ = needle[1:].partition(" ")
    is_told = needle[0] == " " and (space or len(word) >= _START)
    return word[:_START] if is_told else needle.strip()[0]


def as_written(needle: str, folded: str) -> str:
    """A phrase that is only the start of a word, with the rest of it."""
    rest = "" if needle.endswith(" ") or is_cjk(needle) else r"\w*"
    match = re.search(
        r"\b" * needle.startswith(" ") + re.escape(needle.strip()).replace(r"\ ", r"\W") + rest,
        folded,
    )
    return match[0] if match else needle.strip()


def wording(folded: str) -> list[float]:
    """Each sign's strength, from 0 to 1. A long text needs more phrases."""
    needed = 1 + words_in(folded) / 120
    amounts = (sum(1 + math.log(n) for n in found.values()) for found in phrases_in(folded))
    return [amount / (amount + needed) for amount in amounts]


def words_in(folded: str) -> float:
    """About how many."""
    return len(folded) / (2 if script_of(folded) == "cjk" else 6)


def make_up(page: Page) -> list[float]:
    """The strengths of the other signs."""
    heading, asks = fold(page.title or page.text[:_OPENING]), page.source.asks
    named = terms(heading)
    links = [a.url for a in (*page.links, *page.contacts) if a.url.startswith("http")]
    is_dead_end = math.exp(-len(links) / 10) * 300 / (300 + words_in(page.text))
    sites = set(map(site_of_url, links))
    return [
        not _SECRETS.isdisjoint(asks),
        bool(asks) * is_dead_end,
        min((len(named) - len(set(named))) / 6, 1),
        bool(_ADDRESS.search(heading)),
        not page.title and bool(_BRACKETED.search(heading)),
        min(len(_ORNAMENT.findall(heading)) / 2, 1),
        bool(page.source.planted),
        min(max(len(sites) - _USUAL_SITES, 0) / 30, 1),
    ]
