"""Learning from verdicts while no crawl runs."""

from typing import TYPE_CHECKING

from deepsift.options import CrawlOptions
from deepsift.store import pages, writers
from deepsift.store.folder import Store
from deepsift.workspace.lookup import writing

if TYPE_CHECKING:
    from deepsift.crawl.learning.learner import Learner


class Refitter:
    """It keeps the latest learner: reading its pages again would slow every verdict."""

    def __init__(self) -> None:
        self._learners: dict[object, Learner] = {}

    def refit(self, store: Store, name: str) -> None:
        from deepsift.crawl.learning.learner import Learner
        from deepsift.crawl.learning.rejudging import retrain

        with writing(store, name) as (tx, topic):
            if writers.is_crawling(tx, store, topic.id):
                return  # the crawl will
            state = topic.id, repr(topic.settings), pages.last_fetch(tx)
            if state not in self._learners:
                self._learners = {state: Learner(tx, topic.id, CrawlOptions(**topic.settings))}
            retrain(tx, self._learners[state])
