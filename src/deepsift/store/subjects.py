"""What a topic is after: its keywords, how far they have been asked for, and its examples."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, fields

from sqlalchemy import select

from deepsift.page.source import PageSource
from deepsift.store.db import schema
from deepsift.store.db.database import Transaction, upsert
from deepsift.store.page_sources import dump_source, load_source
from deepsift.store.topics import digest
from deepsift.topic.keywords import TopicKeyword
from deepsift.topic.questions import JUST_ACCEPTED, Asked

_LONGEST_KEY = 1000  # bytes. PostgreSQL cannot index just any length, and a page may offer it


@dataclass(frozen=True, slots=True)
class TopicExample:
    """Only one that was given as a page has a title and a source."""

    title: str
    text: str
    source: PageSource
    relevant: bool


def keywords(tx: Transaction, topic: int) -> list[TopicKeyword]:
    """The library: accepted words first, then by weight."""
    table = schema.keywords
    columns = [table.c[field.name] for field in fields(TopicKeyword)]
    query = select(*columns).where(table.c.topic_id == topic)
    rows = tx.execute(query.order_by(table.c.state, table.c.weight.desc(), table.c.key))
    return [TopicKeyword(*row) for row in rows]


def save_keywords(
    tx: Transaction, topic: int, words: Iterable[TopicKeyword], *updated: str
) -> None:
    """Add keywords. Those already in the library change only in the `updated` fields."""
    rows = [{"topic_id": topic, "key": word.key, **asdict(word)} for word in words]
    rows = [row for row in rows if len(row["key"].encode()) <= _LONGEST_KEY]
    upsert(tx, schema.keywords, rows, *updated)


def remove_keywords(tx: Transaction, topic: int, words: Iterable[TopicKeyword]) -> None:
    """The words that they led to stay, but are no longer asked for together with them."""
    table = schema.keywords
    for each in words:
        tx.execute(table.delete().filter_by(topic_id=topic, key=each.key))
        children = table.update().filter_by(topic_id=topic, parent=each.word)
        tx.execute(children.values(parent=None, w_ij=None))


def ask_first(tx: Transaction, topic: int, words: Iterable[TopicKeyword]) -> None:
    """Call it before these are saved. Those that become accepted go ahead of all other queries."""
    before = {each.key for each in keywords(tx, topic) if each.state == "accepted"}
    for each in words:
        is_new = each.state == "accepted" and each.key not in before
        if is_new and len(each.key.encode()) <= _LONGEST_KEY:
            save_asked(tx, topic, each.key, JUST_ACCEPTED)


def save_brands(tx: Transaction, topic: int, names: Sequence[TopicKeyword]) -> None:
    """A name is a keyword for as long as it is the brand's, unless the user gave it as one too."""
    table = schema.keywords
    ours = table.delete().filter_by(topic_id=topic, source="brand")
    tx.execute(ours.where(table.c.key.not_in([each.key for each in names])))
    save_keywords(tx, topic, names, "state")


def asked(tx: Transaction, topic: int) -> dict[str, Asked]:
    table = schema.queries
    columns = [table.c[field.name] for field in fields(Asked)]
    query = select(table.c.key, *columns).where(table.c.topic_id == topic)
    return {key: Asked(*rest) for key, *rest in tx.execute(query.order_by(table.c.key))}


def save_asked(tx: Transaction, topic: int, key: str, state: Asked) -> None:
    values = asdict(state)
    upsert(tx, schema.queries, [{"topic_id": topic, "key": key, **values}], *values)


def examples(tx: Transaction, topic: int) -> list[TopicExample]:
    table = schema.examples
    rows = tx.execute(select(table).where(table.c.topic_id == topic).order_by(table.c.digest))
    return [TopicExample(a.title or "", a.text, load_source(a.source), a.relevant) for a in rows]


def save_examples(tx: Transaction, topic: int, given: Iterable[TopicExample]) -> None:
    """The first format kept a page's title as its first line, so the digest is of both."""
    rows = [
        {
            "topic_id": topic,
            "digest": digest(f"{each.title}\n{each.text}".strip() if each.title else each.text),
            "title": each.title,
            "text": each.text,
            "source": dump_source(each.source),
            "relevant": each.relevant,
        }
        for each in given
    ]
    upsert(tx, schema.examples, rows, "title", "text", "source", "relevant")


def has_subject(tx: Transaction, topic: int) -> bool:
    """Whether there is an accepted keyword or an example to judge pages by."""
    example = select(schema.examples.c.digest).where(schema.examples.c.topic_id == topic).limit(1)
    return bool(tx.scalar(example)) or any(each.state == "accepted" for each in keywords(tx, topic))
