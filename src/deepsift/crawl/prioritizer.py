"""Takes leads into the frontier, and keeps its order up to date."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from deepsift.crawl.filters import UrlFilter
from deepsift.crawl.learning.learner import Learner
from deepsift.errors import Reason
from deepsift.options import CrawlOptions
from deepsift.page.parse import Link
from deepsift.store import frontier, moves, topics, triage
from deepsift.store.db.database import Transaction
from deepsift.text.urls import host_of, site_of_url
from deepsift.topic.leads import Lead

_URGENT = 1e18  # above any other priority, and a microsecond clock too
_MANY_HOSTS = 32  # of seeds. So long a list is a feed, and much of a feed is dead
_RERANKED = 3000
_REMEMBERED = 200_000


class Prioritizer:
    def __init__(
        self, topic: int, options: CrawlOptions, learner: Learner, url_filter: UrlFilter
    ) -> None:
        self._topic, self._options, self._learner = topic, options, learner
        self._filter = url_filter
        self.is_ranked = options.strategy == "best" and learner.has_subject
        self._weights = {site_of_url(url): weight for url, weight in options.seeds.items()}
        self._clock = itertools.count(time.time_ns() // 1000)  # keeps rising across restarts
        self._closed: set[str] = set()  # URLs about which another link would change nothing
        self._known: set[str] = set()
        self._revision = -1
        self.has_many_seeds = len(set(map(host_of, options.seeds))) >= _MANY_HOSTS
        self.repeats = False  # a triage visits again what has been visited before
        self._triaged: set[str] = set()  # URLs that were queued for it in this run

    def follow_exclusions(self, tx: Transaction) -> None:
        """The user may exclude a site, or let it back in, while the crawl runs."""
        if (revision := topics.revision(tx, self._topic)) != self._revision:
            self._revision = revision
            self._filter.excluded = frozenset(topics.get(tx, self._topic).settings["exclude"])
            if self._options.scope == "seeds":
                self._filter.admit(moves.new_hosts(tx, self._topic))
                self._filter.admit(triage.submitted_hosts(tx, self._topic))
            frontier.reapply_scope(tx, self._topic, self._filter.host_refusal)

    def still_open(self, links: Iterable[Link]) -> tuple[Link, ...]:
        """Most of a page's links are those of every other page, and tell nothing more."""
        return tuple(link for link in links if link.url not in self._closed)

    def unknown(self, leads: Iterable[Lead]) -> set[str]:
        """The URLs of those that may not be in the frontier yet."""
        return {lead.url for lead in leads} - self._known

    def take(
        self,
        tx: Transaction,
        found: Iterable[Lead],
        doubt: Callable[[Lead], Reason | None] = lambda lead: None,
    ) -> None:
        """`doubt` may give a reason to skip a new lead that is within bounds."""
        leads: dict[str, Lead] = {}
        for lead in found:
            if lead.via not in ("link", "menu") or lead.url not in self._closed:
                leads[lead.key] = leads[lead.key].joined(lead) if lead.key in leads else lead
        known = frontier.look_up(tx, self._topic, leads)
        new = self._ranked([lead for url, lead in leads.items() if url not in known])
        added = [(lead, self._filter.refusal(lead) or doubt(lead)) for lead in new]
        _remember(self._known, (lead.key for lead in new if not lead.for_triage))
        frontier.add(tx, self._topic, added)
        found_anew = self._found_anew(tx, leads, known)
        taken = {a.key: a for a in found_anew if not (self._filter.refusal(a) or doubt(a))}
        frontier.take_over(tx, self._ranked(list(taken.values())))
        queued = [*taken.values(), *(lead for lead, reason in added if not reason)]
        self._triaged.update(lead.key for lead in queued if lead.for_triage)
        revised = []
        for url, (old, state) in known.items():
            if url in taken or leads[url].for_triage:
                continue
            if state == "queued" and (self.is_ranked or leads[url].is_urgent):
                revised.append(old.joined(leads[url]))
            if state != "queued" or old.is_saturated or not self.is_ranked:
                _remember(self._closed, [url])
        frontier.revise(tx, self._ranked(revised))

    def _found_anew(
        self, tx: Transaction, leads: dict[str, Lead], known: dict[str, tuple[Lead, frontier.State]]
    ) -> list[Lead]:
        """To a crawl, what only a triage has had is new, as its links were not followed.

        To a triage, what nobody has visited yet is new.
        """
        pairs = [(old, leads[url]) for url, (old, state) in known.items() if state != "claimed"]
        ours = [old for old, new in pairs if new.for_triage and old.key not in self._triaged]
        due = {old.id for old in ours} if self.repeats else triage.unasked(tx, ours)
        return [
            replace(new, id=old.id)
            for old, new in pairs
            if (old.id in due if new.for_triage else old.for_triage)
        ]

    def put_back(self, tx: Transaction, leads: Iterable[Lead]) -> None:
        """Urgent leads that are to be tried again come after all those that have not been tried."""
        again = (replace(lead, attempts=1) for lead in leads if self.is_swept(lead))
        frontier.reprioritize(tx, {lead.id: self._urgency(lead) for lead in again})

    def is_swept(self, lead: Lead) -> bool:
        """Whether it is one of a long list, or on the way from one."""
        return lead.for_triage or (self.has_many_seeds and lead.is_urgent)

    def rerank(self, tx: Transaction) -> None:
        """Bring the head of the frontier in line with what has been learned since."""
        leads = frontier.best(tx, self._topic, _RERANKED) if self.is_ranked else []
        known = self._learner.ranker.scores  # of pages that wait to be fetched again
        fresh = zip(leads, self._priorities(leads), strict=True)
        pairs = [(lead, max(priority, known.get(lead.id, 0))) for lead, priority in fresh]
        frontier.reprioritize(tx, {a.id: new for a, new in pairs if abs(new - a.priority) > 0.005})

    def _ranked(self, leads: Sequence[Lead]) -> list[Lead]:
        pairs = zip(leads, self._priorities(leads), strict=True)
        return [replace(lead, priority=priority) for lead, priority in pairs]

    def _priorities(self, leads: Sequence[Lead]) -> list[float]:
        if self.is_ranked and leads:
            learned = self._learner.ranker.priorities(leads, self._learner.vectorizer).tolist()
            usual = [
                _weighted(each, self._weight(a)) for a, each in zip(leads, learned, strict=True)
            ]
        else:
            direction = 1 if self._options.strategy == "dfs" else -1
            usual = [direction * next(self._clock) for _ in leads]
        return [self._urgency(a) if a.is_urgent else b for a, b in zip(leads, usual, strict=True)]

    def _urgency(self, lead: Lead) -> float:
        """In a long list, sites that have answered go first, and retries last."""
        rank = 1.0
        if self.is_swept(lead):
            rank = 0.5 if lead.attempts else 1 if lead.via == "seed" else 2
        return _URGENT * rank * (1 + math.log(self._weight(lead)) / 1000)

    def _weight(self, lead: Lead) -> float:
        return self._weights.get(site_of_url(lead.url), 1)


def _remember(urls: set[str], more: Iterable[str]) -> None:
    if len(urls) >= _REMEMBERED:
        urls.clear()
    urls.update(more)


def _weighted(chance: float, weight: float) -> float:
    """A site's weight multiplies the odds."""
    return chance * weight / (chance * weight + 1 - chance)
