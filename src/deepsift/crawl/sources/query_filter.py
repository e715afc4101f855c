"""Keeps out of a site's search form whatever could warn a suspect."""

import re
from collections import Counter
from collections.abc import Sequence

from deepsift.crawl.learning.learner import Learner
from deepsift.forms import echo
from deepsift.forms.discretion import Glossary
from deepsift.sites.contacts import find_points
from deepsift.store import pages
from deepsift.store.db.database import Transaction
from deepsift.text.urls import host_of, site_of_url
from deepsift.topic.keywords import TopicKeyword

_MOST_OF_SITE, _MOST = 30, 600  # kept pages that are read


class QueryFilter:
    def __init__(self, topic: int, learner: Learner) -> None:
        self._topic, self._learner = topic, learner
        self._glossary = Glossary()
        self._read: set[int] = set()
        self._of_site: Counter[str] = Counter()
        self._version = -1

    def permits_word(self, tx: Transaction, word: str, site: str) -> bool:
        """For a word that the crawl has learned."""
        self._catch_up(tx)
        return self._glossary.permits(word, site)

    def permits(
        self, tx: Transaction, query: str, site: str, library: Sequence[TopicKeyword]
    ) -> bool:
        """For a whole query, which may hold the user's keywords too."""
        own = [each.word for each in library if each.state == "accepted"]
        if " " in query and query not in own and any(each.word == query for each in library):
            return False  # a learned phrase
        for word in sorted((each for each in own if each in query), key=len, reverse=True):
            query = re.sub(rf"(?<!\S){re.escape(word)}(?!\S)", " ", query)
        return all(self.permits_word(tx, word, site) for word in query.split())

    def _catch_up(self, tx: Transaction) -> None:
        """New words come with a new model, so pages are read only then."""
        if self._version == self._learner.version or len(self._read) == _MOST:
            return
        self._version, new = self._learner.version, []
        for url, id in pages.kept_urls(tx, self._topic).items():
            site = site_of_url(url)
            has_room = self._of_site[site] < _MOST_OF_SITE and len(self._read) < _MOST
            if has_room and id not in self._read and not echo.asked_in(url):
                self._of_site[site] += 1
                self._read.add(id)
                new.append(id)
        stored = pages.by_id(tx, new)
        for id, url, links in pages.links(tx, new):
            text, host = f"{stored[id].title}\n{stored[id].text}", host_of(url)
            contacts = [point.value for point in find_points(text, links, host)]
            self._glossary.read(site_of_url(url), text, [host, *contacts])
