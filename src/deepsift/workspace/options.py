"""From what a user gives for a crawl to a topic's settings, keywords and examples."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, TypeVar, cast

from deepsift.compress.bank import Bank
from deepsift.crawl.learning.sentences import model_folder
from deepsift.errors import InputError
from deepsift.forms.recognition import Recognizer
from deepsift.inputs import limits
from deepsift.inputs.documents import held, read_documents
from deepsift.inputs.lists import parse_domain, parse_seed, split_keywords
from deepsift.inputs.planner import read_planner
from deepsift.net import chromium
from deepsift.options import CrawlOptions, Keep, Render, Scope, Strategy
from deepsift.page.plain import plain_text
from deepsift.store import runs as stored_runs
from deepsift.store import topics, verdicts
from deepsift.store.db.database import Transaction
from deepsift.text.tokens import runs
from deepsift.text.urls import normalize, site_of_url
from deepsift.topic.banks import OFF_TOPIC, wanted_labels
from deepsift.topic.keywords import TopicKeyword, key_of
from deepsift.workspace import credentials

T = TypeVar("T")
AnyPath = str | PathLike[str]
Seeds = Iterable[str] | Mapping[str, float | None]  # None leaves the site's weight as it is
_UNDECODED = re.compile("[\ud800-\udfff]")
_LONGEST_NAME = 200
_PLANNER_IDEAS = 10


class Options(TypedDict, total=False):
    """The first five add to what the topic has; the others replace it."""

    keywords: Iterable[str]
    seeds: Seeds
    examples: Iterable[AnyPath]
    planner: Iterable[AnyPath]
    exclude: Iterable[str]
    engines: Iterable[str]
    allow_net: Iterable[str]
    budget: int
    engine_budget: int
    scope: Scope
    delay: float
    timeout: float
    proxy: str | None
    keep: Keep
    strategy: Strategy
    render: Render
    forms: bool
    semantic: bool
    form_model: AnyPath | None
    bank: AnyPath | None
    bank_labels: Iterable[str]
    sources: Iterable[str]


@dataclass(frozen=True)
class Plan:
    """Checked in full before any of it is saved."""

    name: str
    written: CrawlOptions
    keywords: list[TopicKeyword]
    ideas: list[TopicKeyword]
    examples: list[tuple[str, bool]]
    files: Mapping[topics.FileKind, bytes]

    @property
    def settings(self) -> CrawlOptions:
        """To run with. The variables that they name must be set."""
        return credentials.in_use(self.written)

    def check_start(self, *, has_subject: bool) -> None:
        settings = self.written
        if not (has_subject or self.keywords or self.examples or settings.bank_labels):
            if settings.keep != "all":
                raise InputError(
                    "Say what to look for with -k WORD, --examples PATH or --bank BANK, "
                    "or use --keep all."
                )
            if not settings.seeds:
                raise InputError("Without keywords there is nothing to search for. Add --seed URL.")
        if not (settings.seeds or settings.engines or settings.sources):
            raise InputError(
                "There is nowhere to start. Add a page with --seed URL, or a search engine with "
                "--engine searxng=URL (docs/engines.md has a SearXNG set-up to paste) or "
                "--engine brave (with a key in BRAVE_API_KEY)."
            )
        if settings.scope == "seeds" and not settings.seeds:
            raise InputError("--scope seeds needs a --seed URL to stay with. Or use --scope any.")

    def save(self, tx: Transaction) -> topics.Topic:
        before = topics.every(tx).get(self.name)
        stored = credentials.to_store(self.written, before.settings if before else {})
        topic = topics.save(tx, self.name, stored)
        if before and (run := stored_runs.latest(tx, topic.id)):  # while its keys are still known
            failures = credentials.shown_failures(run.engine_failures, before.settings)
            stored_runs.update(tx, run.id, engine_failures=failures)
        topics.save_keywords(tx, topic.id, self.keywords, "state")
        topics.save_keywords(tx, topic.id, self.ideas, "volume")
        topics.save_examples(tx, topic.id, self.examples)
        topics.save_files(tx, topic.id, self.files)
        if before and before.settings["exclude"] != topic.settings["exclude"]:
            verdicts.enforce(tx, topic.id)
        return topic


def plan(name: str, stored: Mapping[str, Any], options: Options) -> Plan:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"crawl() got an unexpected keyword argument {min(unknown)!r}")
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InputError(f"A topic's name needs 1 to {_LONGEST_NAME} printable characters.")
    words = split_keywords(several(options.get("keywords", ())))
    _check_count(words, limits.MOST_KEYWORDS, "keywords")
    keywords = [keyword(word) for word in words]
    ideas = [
        idea for path in several(options.get("planner", ())) for idea in _ideas(path, keywords)
    ]
    examples = [each for path in several(options.get("examples", ())) for each in _examples(path)]
    bank = Bank.load(path) if (path := options.get("bank")) else None
    old = CrawlOptions(**stored)
    labels = _bank_labels(bank, options, name, keywords)
    settings = replace(
        _settings(old, options), bank_labels=old.bank_labels if labels is None else labels
    )
    return Plan(name, settings, keywords, ideas, examples, _files(bank, options))


def _check_count(entries: Sized, most: int, what: str) -> None:
    if len(entries) > most:
        raise InputError(
            f"{len(entries):,} {what} are more than the limit of {most:,}. Use several topics."
        )


def _files(bank: Bank | None, options: Options) -> dict[topics.FileKind, bytes]:
    files: dict[topics.FileKind, bytes] = {"bank": bank.to_bytes()} if bank else {}
    if "form_model" in options:
        path = options["form_model"]
        files["form model"] = Recognizer.load(Path(path)).to_bytes() if path else b""
    return files


def _bank_labels(
    bank: Bank | None, options: Options, topic: str, keywords: list[TopicKeyword]
) -> list[str] | None:
    """The labels that are on topic; none to go without a bank; None to change nothing."""
    given = several(options.get("bank_labels", ()))
    if bank:
        return wanted_labels(bank, given, topic, [each.word for each in keywords])
    if given:
        raise InputError("--bank-label goes with --bank. Give the bank too.")
    return [] if "bank" in options else None


def several(values: Iterable[T]) -> list[T]:
    """A lone string or path counts as a list of one, not of its characters."""
    return [cast(T, values)] if isinstance(values, str | PathLike) else list(values)


def check_decoded(text: str, what: str) -> None:
    """Python passes on an argument's undecodable bytes as lone surrogates."""
    if _UNDECODED.search(text):
        raise InputError(f"{what} is not valid text. Set your terminal to UTF-8 and type it again.")


def keyword(word: str) -> TopicKeyword:
    check_decoded(word, "A keyword")
    word = " ".join("".join(char if char.isprintable() else " " for char in word).split())
    if not runs(key_of(word)) or len(word) > _LONGEST_NAME:
        raise InputError(
            f"The keyword {word[:50]!r} needs a letter or a digit, "
            f"and at most {_LONGEST_NAME} characters."
        )
    return TopicKeyword(word)


def _settings(old: CrawlOptions, options: Options) -> CrawlOptions:
    names = {field.name for field in fields(CrawlOptions)}
    changes: dict[str, Any] = {name: value for name, value in options.items() if name in names}
    changes["seeds"] = _seeds(options.get("seeds", ()), old.seeds)
    changes["exclude"] = sorted(
        {*old.exclude, *map(parse_domain, several(changes.get("exclude", ())))}
    )
    for name in ("engines", "sources", "allow_net"):
        changes[name] = list(filter(None, several(changes.get(name, getattr(old, name)))))
    changes["engines"] = credentials.restored(changes["engines"], old.engines)
    changes["proxy"] = changes.get("proxy", old.proxy) or None
    settings = replace(old, **changes)
    _check_count(settings.seeds, limits.MOST_SEEDS, "seeds")
    _check_count(settings.exclude, limits.MOST_DOMAINS, "excluded domains")
    check_decoded(settings.proxy or "", "--proxy")
    credentials.check(settings)
    if settings.semantic:
        model_folder(settings.proxy)
    if settings.render == "always":
        chromium.locate()
    return settings


def _seeds(given: Seeds, old: Mapping[str, float]) -> dict[str, float]:
    """A weight belongs to the site, so all the seeds of a site share it."""
    pairs = given.items() if isinstance(given, Mapping) else dict.fromkeys(several(given)).items()
    new = [(_seed_url(text, weight), weight) for text, weight in pairs]
    # A file gives 1 to a line without a weight, so any other weight beside it wins.
    stated = sorted(((url, w) for url, w in new if w is not None), key=lambda pair: pair[1] != 1)
    weights = {site_of_url(url): weight for url, weight in [*old.items(), *stated]}
    return {url: weights.get(site_of_url(url), 1.0) for url in [*old, *dict(new)]}


def _seed_url(text: str, weight: float | None) -> str:
    if (url := normalize(parse_seed(text).url)) is None:
        raise InputError(f"The seed {text[:80]!r} is not a web address.")
    if weight is not None and not 0 < weight < float("inf"):
        raise InputError(f"The weight of the seed {url} must be a number above 0.")
    return url


def _ideas(path: AnyPath, keywords: list[TopicKeyword]) -> list[TopicKeyword]:
    """The export lists the words that it was asked about too, so one of ours is the parent."""
    volumes, own = read_planner(Path(path)), {each.key: each.word for each in keywords}
    listed = [own[key_of(word)] for word, _ in volumes if key_of(word) in own]
    parent = next(iter([*listed, *own.values()]), None)
    ideas = [(word, volume) for word, volume in volumes if key_of(word) not in own]
    return [
        TopicKeyword(keyword(word).word, "proposed", "planner", parent, 0.6, volume=volume)
        for word, volume in ideas[:_PLANNER_IDEAS]
    ]


def _examples(path: AnyPath) -> list[tuple[str, bool]]:
    examples = list(_texts(Path(path)))
    if not examples:
        raise InputError(f"{path} holds no text. Examples are text or HTML files, or a table.")
    return examples


def _texts(path: Path) -> Iterator[tuple[str, bool]]:
    for document in held(read_documents(path), path):
        text = plain_text(document)
        if text.strip():
            relevant = (document.label or "").casefold() not in OFF_TOPIC
            yield text.encode(errors="replace").decode(), relevant
