"""How pages and queries become the terms of the index. The two sides must agree.

A spaced word is its stem. An unspaced stretch is its first character, its overlapping pairs and
its last character: 手机壳 gives 手, 手机, 机壳, 壳. Pairs in a row find any substring, and the
single ends let a phrase cross into the next word. One-character queries have fields of their own.
Sure disguises are undone on both sides; weak ones are spelt out by the query.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, groupby
from operator import add

import tantivy
from tantivy import Occur

from deepsift.sites.spellings import in_links, in_text
from deepsift.text.fold import fold
from deepsift.text.masks import homophones, leet_spellings, pinyin_spellings, unmasked_runs
from deepsift.text.query import And, Lookalikes, Not, Or, PointQuery, Query, SiteQuery, Words
from deepsift.text.tokens import is_cjk, runs, stem
from deepsift.text.urls import domains_of, host_of, without_port

# Raise it when the fields, the terms, folding or stemming change: indexes are then rebuilt.
VERSION = 4
Terms = list[tuple[str, str]]  # each a field and its value
_WEIGHTS = {"title": 2.5, "text": 1.0}


@dataclass(frozen=True)
class IndexDocument:
    """A page to index. Its `url` is normalized, and its `tags` are exact values to filter by."""

    id: int
    topic: int
    url: str
    title: str
    text: str
    tags: tuple[str, ...] = ()
    time: int = 0
    links: tuple[str, ...] = ()


@dataclass(frozen=True)
class Among:
    """The documents that a search may find. They carry all of `tags`."""

    topic: int | None = None
    site: str | None = None
    tags: tuple[str, ...] = ()
    times: tuple[int, int] | None = None  # the first and the last


@cache
def schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", indexed=True, fast=True)
    builder.add_integer_field("time", indexed=True, fast=True)
    for name in ("topic", "site", "tag", "point"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    # Terms arrive ready-made: looking a stem up in a cache is faster than tantivy's stemmer.
    for name in _WEIGHTS:
        builder.add_text_field(name, tokenizer_name="whitespace")
        builder.add_text_field(
            f"{name}_characters", tokenizer_name="whitespace", index_option="freq"
        )
    return builder.build()


def encode(document: IndexDocument, terms: Terms) -> tantivy.Document:
    entry = tantivy.Document()
    entry.add_integer("id", document.id)
    entry.add_integer("time", document.time)
    entry.add_text("topic", str(document.topic))
    for site in _sites(document.url):
        entry.add_text("site", site)
    for tag in document.tags:
        entry.add_text("tag", tag)
    for field, value in terms:
        entry.add_text(field, value)
    return entry


def terms_of(document: IndexDocument) -> Terms:
    """The slow part of indexing it."""
    title, text = fold(document.title), fold(document.text)
    written = in_text(f"{document.title}\n{document.text}", f"{title}\n{text}")
    points = {("point", term) for term, _ in chain(written, in_links(document.links))}
    return [*_text_terms("title", title), *_text_terms("text", text), *points]


def _sites(url: str) -> list[str]:
    host = host_of(url)
    name = without_port(host)
    port = host.removeprefix(name) or (":443" if url.startswith("https") else ":80")
    return [domain + end for domain in domains_of(name) for end in ("", port)]


def _text_terms(field: str, folded: str) -> Iterator[tuple[str, str]]:
    words = unmasked_runs(folded)
    unspaced = "".join([run for run in words if not run.isascii() and is_cjk(run)])
    yield field, " ".join(_terms(words) if unspaced else map(stem, words))
    yield f"{field}_characters", " ".join(unspaced)


def _terms(words: list[str]) -> list[str]:
    terms: list[str] = []
    for run in words:
        if len(run) > 1 and is_cjk(run):
            terms += run[0], *map(add, run, run[1:]), run[-1]
        else:
            terms.append(stem(run))
    return terms


def translate(query: Query, among: Among) -> tantivy.Query:
    filters = [_filter("tag", tag) for tag in among.tags]
    if among.topic is not None:
        filters.append(_filter("topic", str(among.topic)))
    if among.site is not None:
        filters.append(_filter("site", among.site))
    if among.times is not None:
        within = tantivy.Query.range_query(
            schema(), "time", tantivy.FieldType.Integer, *among.times
        )
        filters.append(tantivy.Query.const_score_query(within, 0))
    return tantivy.Query.boolean_query([(Occur.Must, q) for q in (_translate(query), *filters)])


def _translate(query: Query) -> tantivy.Query:
    match query:
        case Words(text, _, weight):
            return _words(unmasked_runs(fold(text)), weight)
        case Lookalikes(word):
            return _any([query for field in _WEIGHTS for query in _lookalikes(field, word)])
        case PointQuery(terms, weight):
            found = tantivy.Query.term_set_query(schema(), "point", [*terms])
            return tantivy.Query.const_score_query(found, weight)
        case SiteQuery(domain):
            return _filter("site", domain)
        case Or(parts):
            return _any([_translate(part) for part in parts])
        case And(parts):
            return _all(parts)
        case Not():
            return _all([query])


def _any(queries: list[tantivy.Query]) -> tantivy.Query:
    return tantivy.Query.boolean_query([(Occur.Should, query) for query in queries])


def _all(parts: Sequence[Query]) -> tantivy.Query:
    clauses = [
        (Occur.MustNot, _translate(p.part)) if isinstance(p, Not) else (Occur.Must, _translate(p))
        for p in parts
    ]
    if parts and all(isinstance(part, Not) for part in parts):
        clauses.append((Occur.Must, tantivy.Query.const_score_query(tantivy.Query.all_query(), 0)))
    return tantivy.Query.boolean_query(clauses)


def _filter(field: str, value: str) -> tantivy.Query:
    term = tantivy.Query.term_query(schema(), field, value, "basic")
    return tantivy.Query.const_score_query(term, 0)


def _words(words: list[str], weight: float) -> tantivy.Query:
    # The phrase "高仿 手表" also finds 高仿手表, as such text is seldom written with the space.
    closed = [
        word
        for unspaced, group in groupby(words, is_cjk)
        for word in (["".join(group)] if unspaced else group)
    ]
    spellings = [words] if closed == words else [words, closed]
    return _any(
        [
            tantivy.Query.boost_query(_phrase(field, spelling), weight * field_weight)
            for field, field_weight in _WEIGHTS.items()
            for spelling in spellings
            if spelling
        ]
    )


def _lookalikes(field: str, word: str) -> Iterator[tantivy.Query]:
    if not is_cjk(word):
        yield tantivy.Query.term_set_query(schema(), field, list(map(stem, leet_spellings(word))))
        cuts = range(1, len(word)) if len(word) > 4 else ()
        yield from (_phrase(field, [word[:at], word[at:]]) for at in cuts)
        return
    yield from (_phrase(field, runs(spelling)) for spelling in pinyin_spellings(word))
    sounds = [f"[{homophones(char)}]" for char in word]
    if sounds[1:]:
        pairs = {sounds[0] + sounds[1], sounds[-2] + sounds[-1]}  # each costs a millisecond
        each = [(Occur.Must, tantivy.Query.regex_query(schema(), field, pair)) for pair in pairs]
        yield tantivy.Query.boolean_query(each)


def _phrase(field: str, words: list[str]) -> tantivy.Query:
    terms = _terms(words)
    # The page's stretch may go on beyond either end of the query.
    if len(words[0]) > 1 and is_cjk(words[0]):
        del terms[0]
    if len(words[-1]) > 1 and is_cjk(words[-1]):
        del terms[-1]
    if len(terms) > 1:
        return tantivy.Query.phrase_query(schema(), field, [*terms])
    if len(terms[0]) == 1 and is_cjk(terms[0]):
        field = f"{field}_characters"
    return tantivy.Query.term_query(schema(), field, terms[0], "freq")
