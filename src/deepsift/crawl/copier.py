"""Fetches the pages that a verdict has kept: as politely as a crawl, and following no link."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from threading import Event

from deepsift.crawl.archiving import languages
from deepsift.crawl.committer import fetch_of
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.fetcher import Fetcher, Visit
from deepsift.crawl.loop import open_fetcher
from deepsift.crawl.pipeline import MAX_ATTEMPTS, PageResult, process
from deepsift.errors import Reason
from deepsift.net.messages import Request
from deepsift.options import CrawlOptions
from deepsift.sites.difference import is_rewritten
from deepsift.store import backfill, frontier, pages, runs, saving, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.saving import Fetch
from deepsift.store.writers import Writer
from deepsift.text.urls import host_of

_TICK = 0.25
_HEAD_START = 1.5  # seconds for a running crawl, which may still hold the very bytes
_LONGEST_WAIT = 120  # for a host's turn


def fetch_copies(
    store: Store, topic: int, options: CrawlOptions, ids: Sequence[int], stop: Event
) -> None:
    """It is a writer of its own, so it runs beside any crawl and spends no budget."""
    with store.database.write() as tx:
        run = latest.id if (latest := runs.latest(tx, topic)) else 0
        is_crawling = writers.is_crawling(tx, store, topic)
        writer = Writer(tx, store, topic, options.delay, writers.COPYING)
    with closing(writer):
        if not stop.wait(_HEAD_START * is_crawling):
            asyncio.run(_Copier(CrawlContext(store, writer, options, run)).run(ids, stop))
    store.update_index(wait=False)


class _Copier:
    def __init__(self, context: CrawlContext) -> None:
        self._context, self._writer, self._pacer = context, context.writer, context.pacer

    async def run(self, ids: Sequence[int], stop: Event) -> None:
        task = asyncio.create_task(self._copy_all(ids))
        while not (stop.is_set() or self._writer.must_stop):
            if (await asyncio.wait([task], timeout=_TICK))[0]:
                return task.result()
            if time.time() - self._context.renewed_at > 1:
                with self._context.transaction():
                    pass  # which renews the lease, and tells of a stop
        return None  # and the task is cancelled

    async def _copy_all(self, ids: Sequence[int]) -> None:
        async with open_fetcher(self._context, lambda: True) as fetcher:
            for id in ids:
                await self._copy(id, fetcher)

    async def _copy(self, id: int, fetcher: Fetcher) -> None:
        for attempt in range(MAX_ATTEMPTS):
            if (visit := await self._in_turn(id)) is None:
                return
            visit.is_for_copy = True
            await fetcher.visit(visit)
            if self._commit(visit).state != "queued":
                return
            await asyncio.sleep(_TICK * 2**attempt)

    async def _in_turn(self, id: int) -> Visit | None:
        """Once the page's host is leased and rested. None if it need not, or cannot, be asked."""
        deadline = time.time() + _LONGEST_WAIT
        while time.time() < deadline:
            with self._context.transaction() as tx:
                if (page := backfill.owed(tx, id)) is None:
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
        return self._context.forms.visit(tx, lead)

    def _commit(self, visit: Visit) -> PageResult:
        """Under the lock, or the archive could gain a copy that a crawl has made meanwhile."""
        with self._context.transaction() as tx:
            self._writer.hosts.hold(tx, [], self._pacer)
            if (page := backfill.owed(tx, visit.lead.id)) is None:
                return PageResult(visit, "skipped")
            self._context.learner.reload_verdicts(tx)
            result = process(visit, self._context)
            self._save(tx, page, fetch_of(result), is_sent=visit.sent_at is not None)
            self._writer.archive.sync()
            return result

    def _save(
        self, tx: Transaction, page: pages.StoredPage, fetch: Fetch, *, is_sent: bool
    ) -> None:
        if (content := fetch.content) is None:
            saving.save(tx, page.topic_id, self._context.run, [fetch] * is_sent)
            backfill.settle(tx, [page.id], "queued", fetch.reason or Reason("no_longer_a_page"))
        elif is_rewritten(page.text, content.page.text):
            # What stands there now is archived, but the verdict was not given on it.
            saving.save_aside(tx, self._context.run, fetch)
            backfill.settle(tx, [page.id], "failed", Reason("other", "replaced by another page"))
        else:
            content = replace(content, score=page.score)  # so that the verdict can be undone
            saved = saving.save(
                tx, page.topic_id, self._context.run, [replace(fetch, content=content)]
            )
            pages.tell_index(tx, saved)
            pages.set_languages(tx, languages({page.id: content}))
            backfill.settle(tx, [page.id], "fetched")
