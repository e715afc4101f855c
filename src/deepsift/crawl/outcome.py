"""What a visit came to: a page, a list of URLs, a redirect, another try, or nothing."""

import time
from dataclasses import dataclass

from deepsift.crawl.conditions import still_holds
from deepsift.crawl.visitor import PASSING_STATUSES, Visit
from deepsift.net.bodies import MAX_BODY, too_large
from deepsift.net.client import redirect_target
from deepsift.net.messages import Response
from deepsift.page.controls import Form
from deepsift.page.declared import read_description
from deepsift.page.feeds import Feed, read_feed
from deepsift.page.parse import looks_binary, refresh_in
from deepsift.page.tree import Dom, is_markup, read_dom, read_served
from deepsift.store.frontier import REDIRECTS_TO, Settled, State

MAX_ATTEMPTS = 3
MAX_TAGS = 500_000  # start and end tags; the time to read a page goes by their number


@dataclass(frozen=True, slots=True)
class Outcome:
    visit: Visit
    state: State
    reason: str = ""
    dom: Dom | None = None
    feed: Feed | None = None
    redirect: str | None = None
    refresh: str | None = None  # where a Refresh header leads
    declared: Form | None = None  # by an OpenSearch description

    def settled(self) -> Settled:
        lead, sent = self.visit.lead, self.visit.sent_at is not None
        attempts = lead.attempts + (sent and bool(self.reason))
        wait = 0.5 * 3**lead.attempts if self.state == "queued" and self.reason else 0
        return Settled(lead.id, self.state, self.reason, attempts, time.time() + wait)


def interpret(visit: Visit) -> Outcome:
    response, error = visit.response, visit.error
    if error and visit.sent_at is None:
        return Outcome(visit, "skipped", str(error))
    if error:
        return _failure(visit, str(error), passing=error.transient)
    if response is None:
        return Outcome(visit, "queued")  # it was put off, or the crawl was stopped
    if target := redirect_target(response):
        return _redirect(visit, response, target)
    if still_holds(visit.request, response):
        return Outcome(visit, "fetched")
    if not 200 <= response.status < 300 or response.status in (204, 205):
        passing = response.status in PASSING_STATUSES
        return _failure(visit, f"HTTP {response.status}", passing=passing)
    return _content(visit, response)


def unreadable(visit: Visit, error: Exception) -> Outcome:
    return Outcome(visit, "failed", f"the page could not be read ({type(error).__name__})")


def _failure(visit: Visit, reason: str, *, passing: bool) -> Outcome:
    again = passing and visit.lead.attempts + 1 < MAX_ATTEMPTS
    return Outcome(visit, "queued" if again else "failed", reason)


def _redirect(visit: Visit, response: Response, target: str) -> Outcome:
    if (
        target == visit.lead.url and visit.request.method == "GET"
    ):  # some sites set a cookie that way
        return _failure(visit, "redirects to itself", passing=bool(response.header("set-cookie")))
    return Outcome(visit, "redirected", REDIRECTS_TO + target, redirect=target)


def _content(visit: Visit, response: Response) -> Outcome:
    if feed := read_feed(response.body, response.url):
        return Outcome(visit, "fetched", feed=feed)
    if len(response.body) > MAX_BODY:  # it only began like a list
        return Outcome(visit, "failed", str(too_large()))
    if form := read_description(response.body, response.url):
        return Outcome(visit, "fetched", declared=form)
    kind = response.media_type
    if kind != "text/plain" and not is_markup(kind, response.body):
        return Outcome(visit, "failed", f"not a web page but {kind[:80]}")
    if looks_binary(response.body):
        return Outcome(visit, "failed", "not a web page but binary data")
    if len(response.body) > MAX_TAGS and response.body.count(b"<") > MAX_TAGS:
        return Outcome(visit, "failed", f"the page has more than {MAX_TAGS:,} tags")
    dom = dom_of(visit, response)
    return Outcome(visit, "fetched", dom=dom, refresh=refresh_in(response.header("refresh"), dom))


def dom_of(visit: Visit, response: Response) -> Dom:
    if visit.rendered:
        return read_dom(visit.rendered.html, response.url)
    return read_served(response.body, response.url, response.media_type, response.charset)
