"""What a visit gave: its outcome, the page to store, and where it leads."""

import logging
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from deepsift.crawl import trails
from deepsift.crawl.keeper import Keeper
from deepsift.crawl.outcome import Outcome, interpret, unreadable
from deepsift.crawl.rechecker import Rechecker
from deepsift.crawl.settings import Settings
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.surfacer import Surfacer
from deepsift.crawl.traps import Traps
from deepsift.crawl.visitor import Visit
from deepsift.errors import DeepsiftError
from deepsift.forms.deeds import buttons
from deepsift.page.paging import next_page
from deepsift.page.repeats import repeated_links
from deepsift.store.saving import Content, Fetch
from deepsift.topic.leads import Lead, Via

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Reading:
    outcome: Outcome  # without its tree, as a whole batch of those could be huge
    fetch: Fetch | None
    content: Content | None = None
    leads: Sequence[Lead] = ()
    next_page: str | None = None  # of a form's results
    buttons: Collection[str] = ()  # links that must not be followed


@dataclass(frozen=True)
class Examiner:
    settings: Settings
    is_ranked: bool
    keeper: Keeper
    rechecker: Rechecker
    surfacer: Surfacer
    traps: Traps
    sites: SiteBook

    def read(self, visit: Visit) -> Reading:
        """A page that trips up our own code must not end this crawl, and then each resumed one."""
        try:
            return self._read(visit)
        except (OSError, DeepsiftError):
            raise  # the workspace's trouble, not the page's
        except Exception as error:
            log.debug("%s could not be read.", visit.lead.url, exc_info=True)
            outcome = unreadable(visit, error)
            return Reading(outcome, self.keeper.judge(outcome))

    def _read(self, visit: Visit) -> Reading:
        outcome, fetch, content = self.rechecker.judge(interpret(visit))
        leads = list(self._leads(outcome, content)) if fetch else []
        if content and not visit.lead.trial:
            self.traps.study(visit.lead, content.page)
        following = next_page(outcome.dom) if visit.lead.trial and outcome.dom else None
        pressed = buttons(outcome.dom) if outcome.dom else ()
        return Reading(replace(outcome, dom=None), fetch, content, leads, following, pressed)

    def _leads(self, outcome: Outcome, content: Content | None) -> Iterable[Lead]:
        lead, settings = outcome.visit.lead, self.settings
        if outcome.redirect:
            yield trails.from_redirect(lead, outcome.redirect)
        if content and (refresh := outcome.refresh or content.page.refresh):
            yield trails.from_redirect(replace(lead, trial=None), refresh)
        if settings.uses_forms:
            yield from self.surfacer.look(outcome, content)
        if outcome.feed:
            yield from trails.from_feed(lead, outcome.feed)
        if content is None or lead.trial:
            return  # the surfacer picks the results from among a result page's links
        page, is_notable = content.page, content.kept or lead.is_urgent
        if is_notable or settings.strategy != "paper":
            yield from trails.from_page(lead, content, self._vias(outcome, content))
        if is_notable:
            upward = content.kept and settings.keep != "all"
            yield from trails.around_kept_page(outcome.visit, page, upward=upward)

    def _vias(self, outcome: Outcome, content: Content) -> dict[str, Via]:
        """Menus, and the next page of an off-topic list, say nothing of where they lead."""
        if not self.is_ranked:
            return {}
        marks = self.sites.of(content.page.url).repeats.marks
        vias: dict[str, Via] = dict.fromkeys(repeated_links(content.page, marks), "menu")
        is_hub = outcome.visit.lead.via in ("menu", "next", "parent") and not content.kept
        if is_hub and outcome.dom and (following := next_page(outcome.dom)):
            vias[following] = "next"
        return vias
