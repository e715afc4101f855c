"""A run's start and end, and one worker's work in between."""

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
from deepsift.crawl.visitor import Purser, Visitor
from deepsift.engines.meta import MetaSearch
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.store import pages, runs
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.writers import Writer
from deepsift.topic.authority import authority

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    from uvloop import new_event_loop

Report = Callable[[], None]


class Local:
    """Runs a whole crawl in this process."""

    _clerk = Clerk

    def writer(self, tx: Transaction, store: Store, topic: int, settings: Settings) -> Writer:
        return Writer(tx, store, topic, settings.delay)

    def crawl(
        self,
        store: Store,
        writer: Writer,
        settings: Settings,
        stop: Event,
        report: Report,
        *,
        recheck: bool = False,
    ) -> None:
        """With `recheck` it is part of a watch's round, which the caller concludes."""
        with closing(writer):
            clerk = self._begin(store, writer, settings, recheck=recheck)
            ending = self._fetch(clerk, stop, report)
            if ending:
                _rank_pages(store, writer.topic)
            with clerk.writing() as tx:
                if recheck:
                    rounds.mark_new(tx, writer.topic)
                else:
                    rounds.conclude(tx, writer.topic)  # rechecks that a stopped round left
                runs.update(tx, clerk.run, ending=ending)
            store.update_index(wait=True)  # while the writer lives, the status is "running"

    def _begin(self, store: Store, writer: Writer, settings: Settings, *, recheck: bool) -> Clerk:
        with store.database.write() as tx:
            rounds.conclude(tx, writer.topic)  # a round that was killed
            run = runs.start(tx, writer.topic, settings.budget, settings.engine_budget)
        clerk = self._clerk(store, writer, settings, run.id)
        clerk.sow()
        clerk.learn()  # examples, or keywords that are new since the last run
        if recheck:
            with clerk.writing() as tx:
                rounds.begin(tx, writer.topic, run.left)
        return clerk

    def _fetch(self, clerk: Clerk, stop: Event, report: Report) -> str | None:
        return work(clerk, stop, report)


def work(clerk: Clerk, stop: Event, report: Report) -> str | None:
    """Returns why the run is finished, or None if it was stopped."""
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        ending = runner.run(_loop(clerk, stop, report))
    clerk.claim(0, Counter())  # leaves each host's rest for the next crawl
    return ending


async def _loop(clerk: Clerk, stop: Event, report: Report) -> str | None:
    def charge() -> bool:
        with clerk.store.database.write() as tx:
            return runs.charge_engine(tx, clerk.run)

    def charge_site() -> bool:
        with clerk.store.database.write() as tx:
            return runs.charge_one(tx, clerk.run)

    settings, bounds = clerk.settings, clerk.scout.bounds
    timeout, proxy = settings.timeout, settings.proxy
    purser = Purser(charge_site, clerk.borrow, clerk.writer.hosts.borrowed)
    async with (
        Client(Guard(settings.allow_net), timeout=timeout, proxy=proxy) as client,
        MetaSearch(
            settings.engines, timeout=timeout, delay=settings.delay, proxy=proxy, charge=charge
        ) as meta,
        Renderer(settings, bounds) as renderer,
        aclosing(Visitor(client, clerk.pacer, bounds, renderer, purser)) as visitor,
    ):
        return await Loop(clerk, Prospector(clerk, meta), visitor).run(stop, report)


def _rank_pages(store: Store, topic: int) -> None:
    with store.database.read() as tx:
        ids = pages.kept_urls(tx, topic)
        links = ((url, targets) for _, url, targets in pages.links(tx, ids.values()))
        ranks = authority({url: number for number, url in enumerate(ids)}, links)
    with store.database.write() as tx:
        pages.set_authority(tx, dict(zip(ids.values(), ranks.tolist(), strict=True)))
