"""What one writer's scheduler, pipeline and committer share."""

import re
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from threading import Lock

from cachetools import FIFOCache

from deepsift.crawl.extras import ExtraRequests
from deepsift.crawl.fetcher import Visit
from deepsift.crawl.filters import TrapFilter, UrlFilter
from deepsift.crawl.icons import IconFetcher
from deepsift.crawl.learning.learner import Learner
from deepsift.crawl.pictures import PictureReader
from deepsift.crawl.prioritizer import Prioritizer
from deepsift.crawl.signals import SignalReader
from deepsift.crawl.site_memory import SiteMemoryCache
from deepsift.crawl.sources.forms import FormSource
from deepsift.crawl.views import ViewFilter
from deepsift.net.pacer import Pacer
from deepsift.options import CrawlOptions
from deepsift.store import counts, frontier, runs, sources, verdicts
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.writers import LEASE_SECONDS, Writer

_ROOM = 64_000_000  # bytes
_MANY_FOUND = 32
_BARE_FRONT = re.compile(r"https://[^/:]+/")


class CrawlContext:
    def __init__(self, store: Store, writer: Writer, options: CrawlOptions, run: int) -> None:
        self.store, self.writer, self.options, self.run = store, writer, options, run
        self.topic = topic = writer.topic
        self._turn = Lock()  # SQLite's own lock is polled, which would starve one of the threads
        self.renewed_at = time.time()
        with store.database.read() as tx:
            self.learner = Learner(tx, topic, options)
            self.forms = FormSource(tx, topic, run, self.learner)
            self.fetched = counts.of(tx, topic).pages
        self.pacer = Pacer(options.delay, self._is_leased)
        self.url_filter = UrlFilter(options)
        self.prioritizer = Prioritizer(topic, options, self.learner, self.url_filter)
        self.sites = SiteMemoryCache(store.database, topic)
        self.traps = TrapFilter(topic, self.sites)
        self.views = ViewFilter(topic, self.sites)
        extras = ExtraRequests(self.url_filter, self._spare_budget)
        self.pictures = PictureReader(options, extras)
        self.icons = IconFetcher(topic, extras, self.pacer, partial(self.transaction, beside=True))
        self.signals = SignalReader(options)
        self.discards = DiscardCache()
        self.failures: dict[str, str] = {}  # of plug-ins, by name
        self.found: set[str] = set()  # the URLs that sources have given, for this run to visit
        if options.sources:
            self.expect_found()

    def expect_found(self) -> None:
        """Readies the crawl for what sources have queued: much of it is dead, or has no HTTPS."""
        with self.store.database.read() as tx:
            waiting = sources.waiting(tx, self.topic)
        self.found.update(waiting)
        self.url_filter.guess(filter(_BARE_FRONT.fullmatch, waiting))
        self.prioritizer.has_many_seeds |= len(waiting) >= _MANY_FOUND

    @contextmanager
    def transaction(self, *, beside: bool = False) -> Iterator[Transaction]:
        """It renews the writer's lease. For `beside`, see `Database.write_beside`."""
        database = self.store.database
        beside = beside and database.is_shared and not self.writer.must_reap
        with self._turn, database.write_beside() if beside else database.write() as tx:
            started = time.time()
            self.writer.renew(tx, beside=beside)
            yield tx
        self.renewed_at = started

    @contextmanager
    def writing(self, site_ids: Collection[int] | None = None) -> Iterator[Transaction]:
        """For pages, of these sites or of any, in a turn of its own."""
        with self.transaction() as tx:
            yield tx
            self.finish_pages(tx, site_ids)

    def finish_pages(self, tx: Transaction, site_ids: Collection[int] | None) -> None:
        """The archive reaches the disk before the rows that point to it."""
        if self.learner.reload_verdicts(tx):  # a verdict came while these pages were judged
            verdicts.enforce(tx, self.topic, site_ids)
        self.writer.archive.sync()

    def borrow(self, host: str) -> float | None:
        with self.transaction(beside=True) as tx:
            return self.writer.hosts.borrow(tx, host, self.pacer)

    def _spare_budget(self) -> int:
        with self.store.database.read() as tx:
            return runs.get(tx, self.run).left - frontier.count_urgent(tx, self.topic)

    def _is_leased(self) -> bool:
        """After a stall, nothing is sent until it is certain that the hosts are still ours."""
        return time.time() - self.renewed_at < LEASE_SECONDS / 2


class DiscardCache(FIFOCache[int, Visit]):
    """Discarded pages, held for a while in case a better judge wants them after all."""

    def __init__(self) -> None:
        super().__init__(_ROOM, _size)

    def put(self, visit: Visit) -> None:
        self[visit.lead.id] = visit


def _size(visit: Visit) -> int:
    views = len(visit.rendered.html) + len(visit.rendered.screenshot) if visit.rendered else 0
    return min(_ROOM, 4000 + views + len(visit.response.body if visit.response else b""))
