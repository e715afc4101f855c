"""When pages are kept faster than one core can read them, the other cores read them meanwhile.

A page that is discarded costs so little that sending it back and forth would gain nothing.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from deepsift.crawl.context import CrawlContext
from deepsift.crawl.fetcher import Visit
from deepsift.crawl.helpers import Helpers
from deepsift.crawl.pipeline import why_no_page
from deepsift.forms.side_effects import buttons
from deepsift.net.bodies import MAX_BODY
from deepsift.page.ahead import Errand
from deepsift.page.declared import declared_searches, description_links
from deepsift.page.forms import read_forms
from deepsift.page.main_text import main_text
from deepsift.page.parse import page_of
from deepsift.page.pictures import pictures_of
from deepsift.page.standing import standing_of
from deepsift.page.templates import fingerprint
from deepsift.page.tree import Dom
from deepsift.page.wiring import declared_icon, wiring_of

_SPELL, _BUSY = 0.5, 0.3  # seconds spent on pages, and the share of the time that calls for help
_READERS = (
    *(page_of, fingerprint, main_text, pictures_of, wiring_of, declared_icon),
    *(read_forms, declared_searches, description_links, standing_of, buttons),
)


class ReadAhead:
    """It changes only where `Dom.read` does its work. Use it from one thread."""

    def __init__(self, context: CrawlContext, helpers: Helpers) -> None:
        self._context, self._helpers = context, helpers
        self._since, self._spent = time.monotonic(), 0.0
        self._pending: dict[int, Callable[[], Dom]] = {}  # by lead

    def through(self, finished: Sequence[Visit], count: int) -> Iterator[Visit]:
        """The first visits of a list that may grow meanwhile. Each has its page `parsed` until the
        next is asked for.
        """
        seen = 0
        for at, visit in enumerate(finished[:count]):
            if self._helpers.are_running:
                new = finished[(start := max(at, seen)) :]
                self._hand_out(new)
                seen = start + len(new)
            if result := self._pending.pop(visit.lead.id, None):
                with suppress(Exception):  # the steps try it too, and give the page its reason
                    visit.parsed = result()
            before = time.thread_time()
            yield visit
            visit.parsed = None
            if not self._helpers.are_running and self._is_worth_it(visit):
                self._note(time.thread_time() - before)

    def _note(self, seconds: float) -> None:
        """A polite crawl mostly waits, and never gets helpers."""
        self._spent += seconds
        if self._spent > _SPELL:
            if self._spent > _BUSY * (time.monotonic() - self._since):
                self._helpers.start()
            self._since, self._spent = time.monotonic(), 0.0

    def _hand_out(self, visits: Sequence[Visit]) -> None:
        new = [a for a in visits if a.lead.id not in self._pending and self._is_worth_it(a)]
        sites = self._context.sites
        errands = [Errand(a.parser(), _READERS, sites.of(a.lead.url).record_paths) for a in new]
        results = self._helpers.submit(Errand.run, errands)
        self._pending.update(zip((each.lead.id for each in new), results, strict=True))

    def _is_worth_it(self, visit: Visit) -> bool:
        response = visit.response
        if visit.error or not (response and response.status == 200):
            return False
        is_likely_kept = self._context.sites.mostly_keeps(visit.lead.url)
        return is_likely_kept and len(response.body) <= MAX_BODY and not why_no_page(response)
