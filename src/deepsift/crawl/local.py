"""A whole run in this process."""

import asyncio
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing, closing
from threading import Event

from deepsift.crawl import rounds
from deepsift.crawl.clerk import Clerk
from deepsift.crawl.loop import Loop
from deepsift.crawl.prospector import Prospector
from deepsift.crawl.rendering import Renderer
from deepsift.crawl.settings import Settings
from deepsift.crawl.visitor import Visitor
from deepsift.engines.meta import MetaSearch
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.pacer import Pacer
from deepsift.store import pages, runs
from deepsift.store.folder import Store
from deepsift.store.writers import Writer
from deepsift.topic.authority import authority

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop


def crawl(
    store: Store,
    writer: Writer,
    settings: Settings,
    stop: Event,
    report: Callable[[], None],
    *,
    recheck: bool = False,
) -> None:
    """With `recheck` it is part of a watch's round, which the caller concludes."""
    topic = writer.topic
    with closing(writer):
        with store.database.write() as tx:
            rounds.conclude(tx, topic)  # a round that was killed
        clerk, pacer = Clerk(store, writer, topic, settings), Pacer(settings.delay)
        clerk.learn()  # examples, or keywords that are new since the last run
        if recheck:
            with clerk.writing() as tx:
                rounds.begin(tx, topic, runs.get(tx, clerk.run).left)
        with asyncio.Runner(loop_factory=new_event_loop) as runner:
            ending = runner.run(_fetch(store, clerk, pacer, settings, stop, report))
        clerk.claim(0, Counter(), pacer)  # leaves each host's rest for the next crawl
        if ending:
            _rank_pages(store, topic)
        with clerk.writing() as tx:
            if recheck:
                rounds.mark_new(tx, topic)
            else:
                rounds.conclude(tx, topic)  # rechecks that a stopped round left
            runs.update(tx, clerk.run, ending=ending)
        store.update_index(wait=True)  # while the writer lives, the status is "running"


async def _fetch(
    store: Store,
    clerk: Clerk,
    pacer: Pacer,
    settings: Settings,
    stop: Event,
    report: Callable[[], None],
) -> str | None:
    def charge() -> bool:
        with store.database.write() as tx:
            return runs.charge_engine(tx, clerk.run)

    def charge_site() -> bool:
        with store.database.write() as tx:
            return runs.charge_one(tx, clerk.run)

    timeout, proxy = settings.timeout, settings.proxy
    async with (
        Client(Guard(settings.allow_net), timeout=timeout, proxy=proxy) as client,
        MetaSearch(
            settings.engines, timeout=timeout, delay=settings.delay, proxy=proxy, charge=charge
        ) as meta,
        Renderer(settings, clerk.scout.bounds) as renderer,
        aclosing(Visitor(client, pacer, clerk.scout.bounds, renderer, charge_site)) as visitor,
    ):
        prospector = Prospector(store.database, clerk, meta)
        return await Loop(store, clerk, prospector, visitor, pacer).run(stop, report)


def _rank_pages(store: Store, topic: int) -> None:
    with store.database.read() as tx:
        ids = pages.kept_urls(tx, topic)
        links = ((url, targets) for _, url, targets in pages.links(tx, ids.values()))
        ranks = authority({url: number for number, url in enumerate(ids)}, links)
    with store.database.write() as tx:
        pages.set_authority(tx, dict(zip(ids.values(), ranks.tolist(), strict=True)))
