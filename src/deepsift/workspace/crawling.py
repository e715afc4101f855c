"""Setting a topic up, and starting its crawl."""

import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, Any, get_args

from deepsift.errors import InputError
from deepsift.inputs.lists import split_keywords
from deepsift.store import topics
from deepsift.store.folder import Store
from deepsift.topic.keywords import State, key_of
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
            has_subject = stored is not None and topics.has_subject(tx, stored.id)
    checked = plan(name, stored.settings if stored else {}, options)
    checked.check_start(has_subject=has_subject)
    return checked


def set_keywords(store: Store, topic: str, words: Iterable[str], state: State) -> None:
    if state not in get_args(State):
        raise InputError(f"A keyword's state is one of: {', '.join(get_args(State))}.")
    with writing(store, topic) as (tx, found):
        # A phrase that an engine proposed may hold a separator, and is still one keyword.
        known = {each.key for each in topics.keywords(tx, found.id)}
        parts = ([a] if key_of(a) in known else split_keywords([a]) for a in several(words))
        entries = [replace(keyword(word), state=state) for word in chain.from_iterable(parts)]
        topics.save_keywords(tx, found.id, entries, "state")
        topics.revise(tx, found.id)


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
