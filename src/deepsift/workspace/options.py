"""From what a user gives for a crawl to a topic's settings, keywords and examples."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, cast

from deepsift.compress.bank import Bank
from deepsift.crawl.learning.sentences import model_folder
from deepsift.errors import InputError
from deepsift.forms.recognition import Recognizer
from deepsift.inputs.documents import held, read_documents
from deepsift.inputs.planner import read_planner
from deepsift.net import chromium
from deepsift.net.lookups import parse_resolver
from deepsift.options import CrawlOptions
from deepsift.page.plain import as_page
from deepsift.plugins import check_source
from deepsift.store import audit, brand, frontier, subjects, topics, verdicts
from deepsift.store import runs as stored_runs
from deepsift.store.db.database import Transaction
from deepsift.store.subjects import TopicExample
from deepsift.text.tokens import runs
from deepsift.text.urls import normalize
from deepsift.topic.banks import OFF_TOPIC, wanted_labels
from deepsift.topic.keywords import TopicKeyword, key_of
from deepsift.workspace import credentials, permissions

T = TypeVar("T")
_UNDECODED = re.compile("[\ud800-\udfff]")
_FOLDER = re.compile(r"https?://[^\s@?#]+(?<!\.json)", re.IGNORECASE)
_LONGEST_NAME = 200
_PLANNER_IDEAS = 10
_RULING = ("exclude", "official", "partner")  # options that decide the fate of pages


@dataclass(frozen=True)
class Plan:
    """Checked in full before any of it is saved."""

    name: str
    written: CrawlOptions
    keywords: list[TopicKeyword]
    brands: list[TopicKeyword]
    ideas: list[TopicKeyword]
    examples: list[TopicExample]
    files: Mapping[topics.FileKind, bytes]

    @property
    def settings(self) -> CrawlOptions:
        """To run with. The variables that they name must be set."""
        return credentials.in_use(self.written)

    def with_some_source(self) -> "Plan":
        """A brand's domain is enough to start from."""
        if self.written.sources or not self.written.official:
            return self
        return replace(self, written=self.written.model_copy(update={"sources": ["lookalikes"]}))

    def check_start(self, *, has_subject: bool) -> None:
        settings = self.written
        if not (
            has_subject or self.keywords or self.brands or self.examples or settings.bank_labels
        ):
            if settings.keep != "all":
                raise InputError(
                    "Say what to look for with -k WORD, --brand NAME, --examples PATH or "
                    "--bank BANK, or use --keep all."
                )
            if not settings.seeds:
                raise InputError("Without keywords there is nothing to search for. Add --seed URL.")
        if not (settings.seeds or settings.engines or settings.sources or settings.official):
            raise InputError(
                "There is nowhere to start. Add a page with --seed URL, the brand's own domain "
                "with --official, a --source, or a search engine with "
                "--engine searxng=URL (docs/engines.md has a SearXNG set-up to paste) or "
                "--engine brave (with a key in BRAVE_API_KEY)."
            )
        if settings.scope == "seeds" and not settings.seeds:
            raise InputError("--scope seeds needs a --seed URL to stay with. Or use --scope any.")

    def save(self, tx: Transaction) -> topics.Topic:
        before = topics.every(tx).get(self.name)
        stored = credentials.to_store(self.written, before.settings if before else {})
        topic = topics.save(tx, self.name, stored)
        self._record(tx, before, topic)
        if before and (run := stored_runs.latest(tx, topic.id)):  # while its keys are still known
            failures = credentials.shown_failures(run.engine_failures, before.settings)
            stored_runs.update(tx, run.id, engine_failures=failures)
        if before and run:
            subjects.ask_first(tx, topic.id, [*self.keywords, *self.brands])
        subjects.save_keywords(tx, topic.id, self.keywords, "state")
        subjects.save_keywords(tx, topic.id, self.ideas, "volume")
        subjects.save_examples(tx, topic.id, self.examples)
        topics.save_files(tx, topic.id, self.files)
        old = CrawlOptions().stored() | dict(before.settings if before else {})
        frontier.withdraw(tx, topic.id, old["seeds"].keys() - self.written.seeds.keys())
        if old["brand"] != self.written.brand:
            subjects.save_brands(tx, topic.id, self.brands)
        if any({*old[name]} - {*topic.settings[name]} for name in ("brand", "official")):
            brand.forget_traces(tx, topic.id)  # the next fit finds those that still hold
        if before and any(old[name] != topic.settings[name] for name in _RULING):
            topics.revise(tx, topic.id)
            verdicts.enforce(tx, topic.id)
        return topic

    def _record(self, tx: Transaction, before: topics.Topic | None, after: topics.Topic) -> None:
        old, new = (credentials.shown(each.settings if each else {}) for each in (before, after))
        changes = {name: value for name, value in new.items() if value != old.get(name)}
        if "seeds" in changes:
            changes["seeds"] = list(changes["seeds"])
        words = [each.word for each in (*self.keywords, *self.ideas)]
        added = {"keywords": words, "examples": len(self.examples), "files": list(self.files)}
        changes |= {name: value for name, value in added.items() if value}
        if changes or not before:
            audit.record(tx, "configure" if before else "create", self.name, **changes)


def plan(name: str, stored: Mapping[str, Any], options: Mapping[str, Any]) -> Plan:
    old = CrawlOptions(**stored)
    new = credentials.restored(old.changed(options), old)
    permissions.check_change(old, new)
    if not name.strip() or not name.isprintable() or len(name) > _LONGEST_NAME:
        raise InputError(f"A topic's name needs 1 to {_LONGEST_NAME} printable characters.")
    keywords = [keyword(word) for word in new.keywords]
    brands = [replace(keyword(word), source="brand") for word in new.brand]
    ideas = [idea for path in new.planner for idea in _ideas(path, keywords)]
    examples = [each for path in new.examples for each in _examples(path)]
    files: dict[topics.FileKind, bytes] = {}
    labels = new.bank_labels if "bank_labels" in options else []
    if new.bank:
        bank = Bank.load(new.bank)
        files["bank"] = bank.to_bytes()
        labels = wanted_labels(bank, labels, name, [each.word for each in keywords])
    elif labels:
        raise InputError("--bank-label goes with --bank. Give the bank too.")
    elif "bank" not in options:
        labels = old.bank_labels
    if "form_model" in options:
        path = new.form_model
        files["form model"] = Recognizer.load(Path(path)).to_bytes() if path else b""
    _check_usable(new)
    if "sources" in options:  # one since removed fails alone
        new = new.model_copy(update={"sources": list(map(check_source, new.sources))})
    written = new.model_copy(update={"bank_labels": labels})
    return Plan(name, written, keywords, brands, ideas, examples, files)


def visit_settings(topic: topics.Topic, options: Mapping[str, Any]) -> CrawlOptions:
    """For fetching known pages. No engine or source is run, so none of their keys is needed."""
    unused: dict[str, list[str]] = {"engines": [], "sources": []}
    return plan(topic.name, {**topic.settings, **unused}, {**options, **unused}).settings


def check_network(settings: CrawlOptions) -> None:
    check_decoded(settings.proxy or "", "--proxy")
    for source in settings.sources:
        check_decoded(source, "--source")
    credentials.check(settings)
    if settings.resolver:
        parse_resolver(settings.resolver)
    _check_rdap(settings.rdap)


def _check_usable(settings: CrawlOptions) -> None:
    check_network(settings)
    if settings.semantic:
        model_folder(settings.proxy)
    if settings.render == "always":
        chromium.locate()


def _check_rdap(folder: str | None) -> None:
    """The error does not quote it, as it may hold a password."""
    if folder and not (_FOLDER.fullmatch(folder) and folder.isprintable() and normalize(folder)):
        raise InputError(
            "--rdap takes the URL of the folder that holds dns.json, with no password or query, "
            "such as https://data.iana.org/rdap/."
        )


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


def _ideas(path: str, keywords: list[TopicKeyword]) -> list[TopicKeyword]:
    """The export lists the words that it was asked about too, so one of ours is the parent."""
    volumes, own = read_planner(Path(path)), {each.key: each.word for each in keywords}
    listed = [own[key_of(word)] for word, _ in volumes if key_of(word) in own]
    parent = next(iter([*listed, *own.values()]), None)
    ideas = [(word, volume) for word, volume in volumes if key_of(word) not in own]
    return [
        TopicKeyword(keyword(word).word, "proposed", "planner", parent, 0.6, volume=volume)
        for word, volume in ideas[:_PLANNER_IDEAS]
    ]


def _examples(path: str) -> list[TopicExample]:
    examples = list(_texts(Path(path)))
    if not examples:
        raise InputError(f"{path} holds no text. Examples are text or HTML files, or a table.")
    return examples


def _texts(path: Path) -> Iterator[TopicExample]:
    for document in held(read_documents(path), path):
        page = as_page(document)
        if page.title or page.text.strip():
            relevant = (document.label or "").casefold() not in OFF_TOPIC
            yield TopicExample(page.title, page.text, page.source, relevant)
