"""What a visit came to: a page, a list of URLs, a redirect, another try, or nothing."""

import time
from dataclasses import dataclass

from deepsift.crawl.conditions import still_holds
from deepsift.crawl.visitor import PASSING_STATUSES, Visit
from deepsift.net.client import redirect_target
from deepsift.net.messages import Response
from deepsift.page.controls import Form
from deepsift.page.declared import read_description
from deepsift.page.feeds import Feed, read_feed
from deepsift.page.parse import looks_binary
from deepsift.page.tree import Dom, read_dom
from deepsift.store.frontier import REDIRECTS_TO, Settled, State

MAX_ATTEMPTS = 3
_MARKUP = ("", "text/html", "application/xhtml+xml")


@dataclass(frozen=True, slots=True)
class Outcome:
    visit: Visit
    state: State
    reason: str = ""
    dom: Dom | None = None
    feed: Feed | None = None
    redirect: str | None = None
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
    if not 200 <= response.status < 300:
        passing = response.status in PASSING_STATUSES
        return _failure(visit, f"HTTP {response.status}", passing=passing)
    return _content(visit, response)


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
    if form := read_description(response.body, response.url):
        return Outcome(visit, "fetched", declared=form)
    kind = response.media_type
    if kind not in (*_MARKUP, "text/plain"):
        return Outcome(visit, "failed", f"not a web page but {kind[:80]}")
    if looks_binary(response.body):
        return Outcome(visit, "failed", "not a web page but binary data")
    return Outcome(visit, "fetched", dom=dom_of(visit, response))


def dom_of(visit: Visit, response: Response) -> Dom:
    if visit.rendered:
        return read_dom(visit.rendered.html, response.url)
    plain = b"" if response.media_type in _MARKUP else b"<plaintext>"
    return read_dom(plain + response.body, response.url, response.charset)
