"""Writes a batch of results: first the archive reaches the disk, then one transaction."""

import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from deepsift.crawl import sighting
from deepsift.crawl.archiving import languages
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.pipeline import PageResult
from deepsift.crawl.recheck import change_event, conditions_for
from deepsift.crawl.screening import is_followed
from deepsift.crawl.telling import is_promising
from deepsift.errors import Reason
from deepsift.sites.state import Force
from deepsift.store import (
    checks,
    frontier,
    marks,
    moves,
    pages,
    paths,
    runs,
    saving,
    site_signals,
    site_states,
    sites,
)
from deepsift.store.db.database import Transaction
from deepsift.store.frontier import UrlUpdate
from deepsift.store.saving import Fetch
from deepsift.store.site_signals import Showing

_SIDE_EFFECT, _UNPROMISING = Reason("side_effect"), Reason("unpromising")


class Committer:
    def __init__(self, context: CrawlContext) -> None:
        self._context = context

    def commit(self, results: Sequence[PageResult]) -> None:
        context = self._context
        fetches = [fetch_of(each) for each in results if each.visit.sent_at is not None]
        contents = {each.url_id: each.content for each in fetches if each.content}
        # What is slow is done before other writers may have to wait.
        codes = languages(contents)
        context.writer.archive.sync()
        with context.transaction(beside=True) as tx:
            for_index = saving.save(tx, context.topic, context.run, fetches)
            pages.set_languages(tx, codes)
            frontier.settle(tx, map(_url_update, results))
            context.prioritizer.put_back(tx, [a.visit.lead for a in results if _is_retried(a)])
            self._note_sites(tx, results)
            self._note_signals(tx, results)
            context.learner.feature_cache.brand.save(tx)
            self._note_changes(tx, results)
            self._close_loops(tx, results)
            self._return_from_gates(tx, results)
            self._follow_moves(tx, results)
            self._enqueue(tx, results)
            context.finish_pages(tx, {each.visit.lead.site_id for each in results})
            pages.tell_index(tx, for_index)
            runs.charge(tx, context.run, len(fetches) - len(results))  # gives back the unsent
            context.fetched += len(contents)

    def _note_sites(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        sightings = filter(None, (each.sighting for each in results))
        site_states.note(tx, self._context.topic, self._context.run, sightings)
        alive = (a.visit for a in results if a.sighting and a.sighting.force == Force.PAGE)
        sites.note_seen(tx, [(visit.lead.site_id, visit.sent_at) for visit in alive])

    def _note_signals(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        read = [(a.visit.lead, a.visit.sent_at or 0, a.reading) for a in results if a.reading]
        shown = (Showing(lead.site_id, lead.id, at, found.signals) for lead, at, found in read)
        site_signals.note(tx, self._context.topic, shown)
        self._context.icons.want(tx, (found.icon for _, _, found in read if found.icon))
        same = (a.visit for a in results if a.visit.response and a.visit.response.status == 304)
        site_signals.confirm(tx, {visit.lead.id: visit.sent_at or 0 for visit in same})

    def _note_changes(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        alive = [each for each in results if each.visit.previous and each.state == "fetched"]
        checks.close(tx, [each.visit.lead.id for each in alive], down=False)
        events = (change_event(a.visit.lead.id, a.visit.previous, a.change) for a in alive)
        marks.add(tx, self._context.topic, filter(None, events))

    def _close_loops(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        """A ring of redirects gets one more request, as it may have handed over a cookie."""
        for lead in (each.visit.lead for each in results if each.state == "redirected"):
            ring = frontier.loop_through(tx, self._context.topic, lead.url)
            if any(each.attempts > 1 for each in ring):
                reason = Reason("redirect_loop", "in a loop")
                frontier.settle(tx, [UrlUpdate(lead.id, "failed", reason)])
                seen = filter(None, [sighting.of_loop(lead, reason)])
                site_states.note(tx, self._context.topic, self._context.run, seen)
            else:
                frontier.revisit(tx, [target.id for target in ring[1:2]])

    def _return_from_gates(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        """A page that sends us back to where we were redirected from may have set a cookie."""
        for each in results:
            lead, back = each.visit.lead, each.page and each.page.refresh
            if back and lead.hops and not each.visit.previous:
                way = islice(paths.ancestry(tx, lead), 1, lead.hops + 1)
                known = frontier.look_up(tx, self._context.topic, [back]).get(back)
                if known and known[1] == "redirected":
                    frontier.revisit(tx, [hop.id for hop in way if hop.url == back])

    def _follow_moves(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        if targets := [a.redirect_to for a in results if a.redirect_to and is_followed(a.visit)]:
            moves.ask_again(tx, self._context.topic, self._context.run, targets)

    def _enqueue_for_triage(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        """The telling pages of other sites are noted too, as the judge may think again."""
        promising = {a.visit.lead.id for a in results if a.content and is_promising(a.content)}
        self._context.prioritizer.take(
            tx,
            (lead for each in results for lead in each.leads),
            lambda lead: None if lead.via != "link" or lead.parent in promising else _UNPROMISING,
        )

    def _enqueue(self, tx: Transaction, results: Sequence[PageResult]) -> None:
        """The pages' links, then the forms' results and their next queries."""
        context = self._context
        take, traps, forms = context.prioritizer.take, context.traps, context.forms
        buttons = {url: _SIDE_EFFECT for each in results for url in each.buttons}
        self._enqueue_for_triage(tx, [each for each in results if each.visit.lead.for_triage])
        found = (lead for each in results for lead in each.leads if not lead.for_triage)
        views = context.views
        take(tx, found, lambda a: buttons.get(a.url) or views.refusal(a) or traps.refusal(a))
        views.settle(tx)
        traps.settle(tx)
        asked = [
            lead
            for each in results
            if each.visit.lead.trial and each.state not in ("queued", "redirected")
            for lead in forms.answered(tx, each.visit.lead, each.content, each.next_page)
        ]
        take(tx, [*asked, *forms.open_new(tx)], lambda lead: buttons.get(lead.url))


def fetch_of(result: PageResult) -> Fetch:
    visit, response = result.visit, result.visit.response
    id, at = visit.lead.id, visit.sent_at or 0
    if response is None:
        reason = result.reason or Reason("other", "stopped")
        return Fetch(id, at, reason.status if reason.code == "bot_wall" else None, reason)
    content = None if result.keeps_previous else result.content
    # A script may draw something new into a shell that has not changed.
    conditions = () if visit.rendered else conditions_for(response)
    status, address = response.status, response.address
    fetch = Fetch(id, at, status, result.reason, result.redirect_to, address, content, conditions)
    return replace(fetch, certificate=response.certificate, tls_fault=response.tls_fault)


def _is_retried(result: PageResult) -> bool:
    return result.state == "queued" and (result.reason is not None or result.visit.gave_way)


def _url_update(result: PageResult) -> UrlUpdate:
    lead, reason = result.visit.lead, result.reason
    attempts = lead.attempts + (result.visit.sent_at is not None and reason is not None)
    attempts += result.visit.gave_way
    wait = 0.5 * 3**lead.attempts if result.state == "queued" and reason else 0
    due = time.time() + wait
    return UrlUpdate(lead.id, result.state, reason, result.redirect_to, attempts, due)
