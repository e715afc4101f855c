"""The search language: what a user types, as a small tree."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TypeAlias

from deepsift.text.fold import fold
from deepsift.text.tokens import RUN
from deepsift.text.urls import host_of, normalize


@dataclass(frozen=True)
class Words:
    """A word, or words that must stand together in this order."""

    text: str
    quoted: bool = False
    weight: float = 1.0


@dataclass(frozen=True)
class Lookalikes:
    """What may be a weak disguise of a folded word. It cannot be typed."""

    word: str


@dataclass(frozen=True)
class Site:
    """Pages of an ASCII domain and its subdomains; on one port only if it names one."""

    domain: str


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class And:
    """With no parts it is the empty query, which finds nothing."""

    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Or:
    parts: tuple["Query", ...]


Query: TypeAlias = Words | Lookalikes | Site | Not | And | Or
Related: TypeAlias = Mapping[str, Sequence[tuple[str, float]]]

_QUOTES = '"“”„«»「」『』＂'
_BARE = f"[^\\s(){_QUOTES}（），、；]+"
_MINUS = r"[-－](?=[^-－\s)）])"
_TOKEN = re.compile(f"[{_QUOTES}][^{_QUOTES}]*[{_QUOTES}]|[(){_QUOTES}（）]|({_MINUS})|{_BARE}")
_WIDE = {"（": "(", "）": ")"}
_OPERATORS = ("AND", "OR", "NOT")
_SITE = re.compile(r"site[:：](?:https?://)?[*.]*(.+)", re.IGNORECASE)
_DEEPEST = 20
_LONGEST_KEY = 6  # in words


class _MalformedError(Exception):
    pass


def parse_query(text: str) -> Query:
    """The tree of a query. One that is malformed is read as plain words."""
    tokens = deque(_tokens(text))
    try:
        query = _either(tokens, 0)
    except _MalformedError:
        return _plain(text)
    return _plain(text) if tokens else query


def _tokens(text: str) -> Iterator[str]:
    for match in _TOKEN.finditer(text):
        yield "NOT" if match[1] else _WIDE.get(match[0], match[0])


def _plain(text: str) -> Query:
    words = re.findall(_BARE, text)
    return _join(And, map(_leaf, [word for word in words if word not in _OPERATORS] or words))


def _either(tokens: deque[str], depth: int) -> Query:
    parts = [_both(tokens, depth)]
    while _take(tokens, "OR"):
        parts.append(_both(tokens, depth))
    return _join(Or, parts)


def _both(tokens: deque[str], depth: int) -> Query:
    parts = [_single(tokens, depth)]
    while _take(tokens, "AND") or (tokens and tokens[0] not in ("OR", ")")):
        parts.append(_single(tokens, depth))
    return _join(And, parts)


def _single(tokens: deque[str], depth: int) -> Query:
    if not tokens or depth > _DEEPEST or tokens[0] in ("AND", "OR", ")", *_QUOTES):
        raise _MalformedError
    if _take(tokens, "NOT"):
        return _negate(_single(tokens, depth + 1))
    if not _take(tokens, "("):
        return _leaf(tokens.popleft())
    group = _either(tokens, depth + 1)
    if not _take(tokens, ")"):
        raise _MalformedError
    return group


def _take(tokens: deque[str], token: str) -> bool:
    return bool(tokens and tokens[0] == token and tokens.popleft())


def _negate(query: Query) -> Query:
    if isinstance(query, Not):
        return query.part
    return query if query == And(()) else Not(query)


def _leaf(token: str) -> Query:
    if (site := _SITE.fullmatch(token)) and (domain := _domain(site[1])):
        return Site(domain)
    if not RUN.search(fold(token)):
        return And(())  # punctuation is not indexed, so it cannot be asked for
    return Words(token[1:-1].strip(), quoted=True) if token[0] in _QUOTES else Words(token)


def _domain(typed: str) -> str:
    # Each scheme drops its own default port, so the longer host has the port that was typed.
    urls = [normalize(f"{scheme}://{typed}") for scheme in ("http", "https")]
    host = max((host_of(url) for url in urls if url), key=len, default="")
    return host.replace(".:", ":").rstrip(".")


def _join(kind: type[And] | type[Or], parts: Iterable[Query]) -> Query:
    kept = tuple(part for part in parts if part != And(()))
    if len(kept) > 1:
        return kind(kept)
    return kept[0] if kept else And(())


def wanted(query: Query) -> list[str]:
    """The words and phrases that are not negated, as typed."""
    if isinstance(query, And | Or):
        return list(dict.fromkeys(text for part in query.parts for text in wanted(part)))
    return [query.text] if isinstance(query, Words) else []


def expandable(query: Query) -> list[str]:
    """The keys that `expand` looks up."""
    if not isinstance(query, And | Or):
        return _keys([query])
    keys = [key for part in query.parts for key in expandable(part)]
    if isinstance(query, And):
        for at in range(len(query.parts)):
            keys += _keys(query.parts[at : at + _LONGEST_KEY])
    return list(dict.fromkeys(keys))


def expand(query: Query, related: Related) -> Query:
    """Let related words stand in for the words that are neither quoted nor negated.

    `related` maps a folded word, or several joined by spaces, to words and their weights.
    """
    if isinstance(query, Or):
        return Or(tuple(expand(part, related) for part in query.parts))
    if isinstance(query, And):
        return _join(And, _expand_adjacent(query.parts, related))
    keys = _keys([query])
    return _widen(query, keys[0], related) if keys else query


def _expand_adjacent(parts: Sequence[Query], related: Related) -> Iterator[Query]:
    at = 0
    while at < len(parts):
        keys = _keys(parts[at : at + _LONGEST_KEY])
        size = max((size for size, key in enumerate(keys, 1) if related.get(key)), default=1)
        run = _join(And, (expand(part, related) for part in parts[at : at + size]))
        yield _widen(run, keys[size - 1], related) if size > 1 else run
        at += size


def _keys(parts: Sequence[Query]) -> list[str]:
    """The key of the first word, of the first two, and so on while the words are bare."""
    texts = (fold(p.text) if isinstance(p, Words) and not p.quoted else "" for p in parts)
    words = list(takewhile(bool, texts))
    return [" ".join(words[: at + 1]) for at in range(len(words))]


def _widen(query: Query, key: str, related: Related) -> Query:
    others = [
        Words(word, quoted=True, weight=weight)
        for word, weight in related.get(key, ())
        if fold(word) != key
    ]
    return _join(Or, [query, *others])
