"""Setting a topic up, and starting its crawl."""

import time
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, get_args

from deepsift.errors import InputError, NotFoundError
from deepsift.inputs.lists import split_keywords
from deepsift.store import audit, subjects, topics
from deepsift.store.folder import Store
from deepsift.topic.keywords import State, TopicKeyword, key_of
from deepsift.workspace.lookup import writing
from deepsift.workspace.options import Plan, keyword, plan, several

if TYPE_CHECKING:
    from deepsift.crawl.loop import LocalRunner


def checked_plan(store: Store | None, name: str, options: Mapping[str, Any]) -> Plan:
    """There is no `store` before the first crawl, and bad options must not make one."""
    stored, has_subject = None, False
    if store:
        with store.database.read() as tx:
            stored = topics.every(tx).get(name)
            has_subject = stored is not None and subjects.has_subject(tx, stored.id)
    checked = plan(name, stored.settings if stored else {}, options)
    checked.check_start(has_subject=has_subject)
    return checked


def set_keywords(store: Store, topic: str, words: Iterable[str], state: State) -> None:
    if state not in get_args(State):
        raise InputError(f"A keyword's state is one of: {', '.join(get_args(State))}.")
    with writing(store, topic) as (tx, found):
        known = {each.key for each in subjects.keywords(tx, found.id)}
        entries = [replace(each, state=state) for each in named_keywords(words, known)]
        subjects.ask_first(tx, found.id, entries)
        subjects.save_keywords(tx, found.id, entries, "state")
        audit.record(tx, "set_keywords", topic, state=state, words=[a.word for a in entries])
        topics.revise(tx, found.id)


def remove_keywords(store: Store, topic: str, words: Iterable[str]) -> None:
    with writing(store, topic) as (tx, found):
        known = {each.key: each for each in subjects.keywords(tx, found.id)}
        named = named_keywords(words, known)
        for each in named:
            if each.key not in known:
                raise NotFoundError(f"The topic has no keyword {each.word!r}.")
            if known[each.key].source == "brand":
                raise InputError(f"{each.word!r} is a brand name. Remove it from those instead.")
        subjects.remove_keywords(tx, found.id, [known[each.key] for each in named])
        audit.record(tx, "remove_keywords", topic, words=[each.word for each in named])
        topics.revise(tx, found.id)


def named_keywords(words: Iterable[str], known: Container[str]) -> list[TopicKeyword]:
    """A phrase that an engine proposed may hold a separator, and is still one keyword."""
    parts = ([a] if key_of(a) in known else split_keywords([a]) for a in several(words))
    return list(map(keyword, chain.from_iterable(parts)))


def open_runner(
    ray: str | None, workers: int | None, *, is_shared: bool
) -> AbstractContextManager["LocalRunner"]:
    from deepsift.crawl.cluster.runner import runner  # only a crawl should wait for it to load

    return runner(ray, workers, is_shared=is_shared)


def throttled(action: Callable[[], None]) -> Callable[[], None]:
    """At most four times a second, and never for more than a fiftieth of the time."""
    due = 0.0

    def call() -> None:
        nonlocal due
        if (started := time.monotonic()) >= due:
            action()
            due = started + max(0.25, 50 * (time.monotonic() - started))

    return call
