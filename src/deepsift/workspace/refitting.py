"""Learning while no crawl runs: a fit reads a snapshot, and only saving it takes the write lock."""

import logging
from threading import Lock
from typing import TYPE_CHECKING

from deepsift.errors import DeepsiftError
from deepsift.options import CrawlOptions
from deepsift.store import counts, pages, subjects, topics, verdicts, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.workspace.lookup import reading, writing

if TYPE_CHECKING:
    from deepsift.crawl.learning.features import FeatureCache

log = logging.getLogger(__name__)
_TRIES = 3  # then it is left to the next verdict or crawl


class Refitter:
    """It keeps the latest features, as extracting them again would slow every verdict."""

    def __init__(self) -> None:
        self._cached: tuple[object, FeatureCache] | None = None
        self._lock = Lock()  # the features serve one thread at a time

    def refit(self, store: Store, topic: str, *, rejudge: bool, may_lag: bool = False) -> bool:
        """What called for it is saved already, so a failure is only a warning, and gives False.

        With `may_lag`, verdicts that come meanwhile are left to the next fit. Otherwise a steady
        stream of them would keep the judge from ever learning.
        """
        try:
            with self._lock:
                return any(self._try(store, topic, rejudge, may_lag) for _ in range(_TRIES))
        except DeepsiftError as error:
            log.warning("That is saved, but the judge has not learned from it yet. %s", error)
            return False

    def _try(self, store: Store, name: str, rejudge: bool, may_lag: bool) -> bool:
        """False if the fit went stale before it could be saved."""
        from deepsift.crawl.learning.features import FeatureCache
        from deepsift.crawl.learning.learner import Learner
        from deepsift.crawl.learning.rejudging import rejudge_later

        with reading(store, name) as (tx, topic):
            if writers.is_crawling(tx, store, topic.id):
                return True  # the crawl will learn
            options, basis = CrawlOptions(**topic.settings), _basis(tx, topic)
            revision = topics.revision(tx, topic.id)
            key = _subject(tx, topic), pages.last_fetch(tx)
            if not self._cached or self._cached[0] != key:
                self._cached = key, FeatureCache(tx, topic.id, options)
            learner = Learner(tx, topic.id, options, self._cached[1])
            learner.feature_cache.read_library(tx)  # its first keyword may be new
            fit = learner.fit(tx) if learner.has_subject else None
        if fit:
            with writing(store, name) as (tx, topic):
                lags = topics.revision(tx, topic.id) != revision
                is_stale = _basis(tx, topic) != basis or (lags and not may_lag)
                if is_stale or writers.is_crawling(tx, store, topic.id):
                    return False
                learner.apply_fit(tx, fit)
                if rejudge:
                    rejudge_later(tx, learner, fit)
                if lags:  # the fit must not overrule what it has not seen
                    sites = frozenset(each.site for each in verdicts.pending(tx, topic.id))
                    verdicts.changed(tx, topic.id, sites)
        return True


def _subject(tx: Transaction, topic: Topic) -> object:
    """What a `FeatureCache` reads only once."""
    return topic, subjects.examples(tx, topic.id), topics.file(tx, topic.id, "bank")


def _basis(tx: Transaction, topic: Topic) -> object:
    """What a fit rests on, beside verdicts. A page that was stored anew is only not rejudged."""
    id = topic.id
    decided = _subject(tx, topic), subjects.keywords(tx, id)
    totals = counts.of(tx, id)
    return decided, topics.newer_model(tx, id, 0), totals.kept, totals.discarded
