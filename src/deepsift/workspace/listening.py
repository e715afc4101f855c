"""Which streams a watch listens to, in a thread beside its rounds."""

import asyncio
import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event

from deepsift.crawl.listening import Listener, Subscription
from deepsift.errors import InputError
from deepsift.options import CrawlOptions
from deepsift.store import topics
from deepsift.store.folder import Store
from deepsift.workspace.credentials import in_use
from deepsift.workspace.options import plan

log = logging.getLogger(__name__)


@contextmanager
def listening(
    store: Store, names: Sequence[str], on_problem: Callable[[str], None] | None
) -> Iterator[None]:
    listener = Listener(store.database, partial(_wanted, store, names), on_problem or log.warning)
    stop = Event()
    with ThreadPoolExecutor(1, "listener") as thread:
        running = thread.submit(asyncio.run, listener.run(stop))
        try:
            yield
        finally:
            stop.set()
        running.result()


def _wanted(store: Store, names: Sequence[str]) -> dict[Subscription, CrawlOptions]:
    wanted = {}
    with store.database.read() as tx:
        for name in names or topics.every(tx):
            with suppress(InputError):  # a topic that is gone or cannot run: its round says so
                topic = topics.find(tx, name)
                for source in topic.settings.get("sources", ()):
                    if source.partition("=")[0] == "certstream":
                        options = in_use(plan(name, topic.settings, {}).settings)
                        wanted[Subscription(topic.id, topic.name, source, options.proxy)] = options
    return wanted
