"""Fetches the pages that a verdict has kept: as politely as a crawl, and following no link."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import aclosing, closing, contextmanager
from dataclasses import replace
from threading import Event

from deepsift.crawl.bounds import Bounds
from deepsift.crawl.difference import is_rewritten
from deepsift.crawl.keeper import Keeper, languages
from deepsift.crawl.learner import Learner
from deepsift.crawl.outcome import MAX_ATTEMPTS, Outcome, interpret, unreadable
from deepsift.crawl.rendering import Renderer
from deepsift.crawl.settings import Settings
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.surfacer import Surfacer
from deepsift.crawl.visitor import Purser, Visit, Visitor
from deepsift.errors import DeepsiftError
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.messages import Request
from deepsift.net.pacer import Pacer
from deepsift.store import copies, frontier, pages, runs, saving, writers
from deepsift.store.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.saving import Fetch
from deepsift.store.writers import LEASE_SECONDS, Writer
from deepsift.text.urls import host_of

_TICK = 0.25
_HEAD_START = 1.5  # seconds for a running crawl, which may still hold the very bytes
_LONGEST_WAIT = 120  # for a host's turn


def fetch_copies(
    store: Store, topic: int, settings: Settings, ids: Sequence[int], stop: Event
) -> None:
    """It is a writer of its own, so it runs beside any crawl and spends no budget."""
    with store.database.write() as tx:
        is_crawling = writers.is_crawling(tx, store, topic)
        writer = Writer(tx, store, topic, settings.delay, writers.COPYING)
    with closing(writer):
        if not stop.wait(_HEAD_START * is_crawling):
            asyncio.run(_Copier(store, writer, settings).run(ids, stop))
    store.update_index(wait=False)


class _Copier:
    def __init__(self, store: Store, writer: Writer, settings: Settings) -> None:
        self._store, self._writer, self._settings = store, writer, settings
        self._renewed_at = time.time()
        self._pacer = Pacer(settings.delay, self._is_leased)
        with store.database.read() as tx:
            self._learner = Learner(tx, writer.topic, settings)
            self._run = run.id if (run := runs.latest(tx, writer.topic)) else 0
        self._keeper = Keeper(writer.archive, self._learner, SiteBook(store.database, writer.topic))

    async def run(self, ids: Sequence[int], stop: Event) -> None:
        task = asyncio.create_task(self._copy_all(ids))
        while not (stop.is_set() or self._writer.must_stop):
            if (await asyncio.wait([task], timeout=_TICK))[0]:
                return task.result()
            if time.time() - self._renewed_at > 1:
                with self._writing():
                    pass  # which renews the lease, and tells of a stop
        return None  # and the task is cancelled

    async def _copy_all(self, ids: Sequence[int]) -> None:
        settings, bounds = self._settings, Bounds(self._settings)
        purser = Purser(lambda: True, self._borrow, self._writer.hosts.borrowed)
        guard = Guard(settings.allow_net)
        async with (
            Client(guard, timeout=settings.timeout, proxy=settings.proxy) as client,
            Renderer(settings, bounds) as renderer,
            aclosing(Visitor(client, self._pacer, bounds, renderer, purser)) as visitor,
        ):
            for id in ids:
                await self._copy(id, visitor)

    async def _copy(self, id: int, visitor: Visitor) -> None:
        for attempt in range(MAX_ATTEMPTS):
            if (visit := await self._in_turn(id)) is None:
                return
            await visitor.visit(visit)
            if self._commit(visit).state != "queued":
                return
            await asyncio.sleep(_TICK * 2**attempt)

    async def _in_turn(self, id: int) -> Visit | None:
        """Once the page's host is leased and rested. None if it need not, or cannot, be asked."""
        deadline = time.time() + _LONGEST_WAIT
        while time.time() < deadline:
            with self._writing() as tx:
                if (page := copies.owed(tx, id)) is None:
                    return None
                host = host_of(page.url)
                if (rest := self._writer.hosts.borrow(tx, host, self._pacer)) is None:
                    self._writer.hosts.hold(tx, [], self._pacer)  # another may be waiting for it
                elif rest > deadline:
                    return None
                elif rest < time.time() + 1:
                    self._pacer.hold(host, rest)
                    return self._visit(tx, id)
            await asyncio.sleep(_TICK)
        return None

    def _visit(self, tx: Transaction, id: int) -> Visit:
        lead = replace(frontier.by_id(tx, [id])[0], attempts=0)
        if lead.trial is None:
            return Visit(lead, Request(lead.url))
        return Surfacer(tx, self._writer.topic, self._run, self._learner).visit(tx, lead)

    def _commit(self, visit: Visit) -> Outcome:
        outcome = Outcome(visit, "skipped")
        with self._writing() as tx:
            self._writer.hosts.hold(tx, [], self._pacer)
            if page := copies.owed(tx, visit.lead.id):
                self._learner.follow_people(tx)
                outcome, fetch = self._read(visit)
                self._save(tx, page, fetch, is_sent=visit.sent_at is not None)
                self._writer.archive.sync()
        return outcome

    def _read(self, visit: Visit) -> tuple[Outcome, Fetch]:
        try:
            outcome = interpret(visit)
            return outcome, self._keeper.judge(outcome)
        except (OSError, DeepsiftError):
            raise  # the workspace's trouble, not the page's
        except Exception as error:
            outcome = unreadable(visit, error)
            return outcome, self._keeper.judge(outcome)

    def _save(self, tx: Transaction, page: pages.Stored, fetch: Fetch, *, is_sent: bool) -> None:
        if (content := fetch.content) is None:
            saving.save(tx, page.topic_id, self._run, [fetch] * is_sent)
            copies.settle(tx, [page.id], "queued", fetch.reason or "no longer a web page")
        elif is_rewritten(page.text, content.page.text):
            # What stands there now is archived, but the verdict was not given on it.
            saving.save_aside(tx, self._run, fetch)
            copies.settle(tx, [page.id], "failed", "replaced by another page")
        else:
            content = replace(content, score=page.score)  # so that the verdict can be undone
            saving.save(tx, page.topic_id, self._run, [replace(fetch, content=content)])
            pages.set_languages(tx, languages({page.id: content}))
            copies.settle(tx, [page.id], "fetched")

    def _borrow(self, host: str) -> float | None:
        with self._writing() as tx:
            return self._writer.hosts.borrow(tx, host, self._pacer)

    def _is_leased(self) -> bool:
        return time.time() - self._renewed_at < LEASE_SECONDS / 2

    @contextmanager
    def _writing(self) -> Iterator[Transaction]:
        with self._store.database.write() as tx:
            started = time.time()
            self._writer.renew(tx)
            yield tx
        self._renewed_at = started
