"""One page's way, from its response to what the committer stores.

The steps run in the order of this file, outside the write lock. They write no rows, and each skips
what does not apply.
"""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from deepsift.crawl import leads, sighting
from deepsift.crawl.archiving import make_copy
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.fetcher import PASSING_STATUSES, Visit
from deepsift.crawl.recheck import still_holds
from deepsift.crawl.screening import is_followed, why_not_content
from deepsift.crawl.signals import SignalReading
from deepsift.crawl.telling import telling_leads
from deepsift.errors import DeepsiftError, Reason
from deepsift.forms import echo
from deepsift.forms.side_effects import buttons
from deepsift.net.bodies import MAX_BODY, too_large
from deepsift.net.client import redirect_target
from deepsift.net.messages import Response
from deepsift.page.controls import Form
from deepsift.page.declared import declared_searches, description_links, read_description
from deepsift.page.feeds import Feed, read_feed
from deepsift.page.forms import read_forms
from deepsift.page.forwarding import refresh_in
from deepsift.page.paging import next_page
from deepsift.page.parse import Page, looks_binary, page_of
from deepsift.page.pictures import with_pictures
from deepsift.page.records import Record
from deepsift.page.shell import is_shell
from deepsift.page.templates import repeated_links
from deepsift.page.tree import Dom, is_markup
from deepsift.sites.difference import difference, is_rewritten
from deepsift.sites.state import Sighting
from deepsift.store.frontier import State
from deepsift.store.records import ScoredRecord
from deepsift.store.saving import DISCARDED_TEXT, Content
from deepsift.text.urls import host_of
from deepsift.topic.leads import WATCH, Lead, Via
from deepsift.topic.overrides import is_on_topic

log = logging.getLogger(__name__)
MAX_ATTEMPTS = 3
MAX_TAGS = 500_000  # start and end tags; the time to read a page goes by their number
_LONGEST_QUOTE = 80


@dataclass(frozen=True, slots=True)
class PageResult:
    visit: Visit
    state: State = "fetched"
    reason: Reason | None = None
    redirect_to: str | None = None
    dom: Dom | None = None  # dropped after the last step, as a batch of them could be huge
    page: Page | None = None
    feed: Feed | None = None
    forms: Sequence[Form] = ()  # if the response is the description of a search
    change: str = ""  # since the previous version
    content: Content | None = None  # the page with its score, records, fate and copy
    is_skimmed: bool = False
    keeps_previous: bool = False  # the content must not take the stored version's place
    leads: Sequence[Lead] = ()
    buttons: Collection[str] = ()  # links that must not be followed
    next_page: str | None = None  # of a form's results
    sighting: Sighting | None = None  # what it shows of its whole site
    awaited: Sequence[str] = ()  # pictures to read, after which it is processed again
    reading: SignalReading | None = None


def process(visit: Visit, context: CrawlContext) -> PageResult:
    """A page that trips up our own code must not end this crawl, and then each resumed one."""
    result = PageResult(visit)
    try:
        for step in STEPS:
            if (result := step(result, context)).awaited:
                break
    except (OSError, DeepsiftError):
        raise  # the workspace's trouble, not the page's
    except Exception as error:
        log.debug("%s could not be read.", visit.lead.url, exc_info=True)
        return PageResult(visit, "failed", Reason("unreadable", type(error).__name__))
    return replace(result, dom=None)


def classify(result: PageResult, context: CrawlContext) -> PageResult:
    """An answer to read, a redirect, another try, or nothing."""
    visit, response, error = result.visit, result.visit.response, result.visit.error
    if error and visit.sent_at is None:
        return PageResult(visit, "skipped", error.reason)
    if error:
        return _failure(visit, error.reason, transient=error.transient)
    if response is None:
        return PageResult(visit, "queued")  # it was put off, or the crawl was stopped
    target, status = redirect_target(response), response.status
    if target == visit.lead.url and visit.request.method == "GET":
        sets_cookie = bool(response.header("set-cookie"))
        return _failure(visit, Reason("redirect_loop", "to itself"), transient=sets_cookie)
    if target:
        return PageResult(visit, "redirected", Reason("redirect", target), redirect_to=target)
    if still_holds(visit.request, response) or (200 <= status < 300 and status not in (204, 205)):
        return result
    reason = Reason("http_status", status=status)
    return _failure(visit, reason, transient=status in PASSING_STATUSES)


def _failure(visit: Visit, reason: Reason, *, transient: bool = False) -> PageResult:
    most = MAX_ATTEMPTS - (visit.lead.for_triage and reason.code == "timeout")
    again = transient and visit.lead.attempts + 1 < most
    return PageResult(visit, "queued" if again else "failed", reason)


def parse(result: PageResult, context: CrawlContext) -> PageResult:
    """A list of URLs, the description of a search, or a page."""
    visit, response = result.visit, result.visit.response
    if result.state != "fetched" or response is None or response.status == 304:
        return result
    if feed := read_feed(response.body, response.url):
        return replace(result, feed=feed)
    if len(response.body) > MAX_BODY:  # it only began like a list
        return _failure(visit, too_large().reason)
    if form := read_description(response.body, response.url):
        return replace(result, forms=[form])
    if not visit.transcript and (reason := why_no_page(response)):
        return _failure(visit, reason)
    dom = visit.dom()
    return replace(result, dom=dom, page=dom.read(page_of))


def why_no_page(response: Response) -> Reason | None:
    kind, body = response.media_type, response.body
    if kind != "text/plain" and not is_markup(kind, body):
        return Reason("not_a_page", kind[:_LONGEST_QUOTE])
    if looks_binary(body):
        return Reason("not_a_page", "binary data")
    if len(body) > MAX_TAGS and body.count(b"<") > MAX_TAGS:
        return Reason("too_large", f"the page has more than {MAX_TAGS:,} tags")
    return None


def screen(result: PageResult, context: CrawlContext) -> PageResult:
    """What only stands in for the content is neither judged nor stored, whatever words it has."""
    visit, dom, page = result.visit, result.dom, result.page
    if not (dom and page and (reason := why_not_content(visit, dom, page, context.store))):
        return result
    if reason.code == "forwards":
        return PageResult(visit, "redirected", reason, redirect_to=reason.detail)
    return _failure(visit, reason)


def sight(result: PageResult, context: CrawlContext) -> PageResult:
    """The state of its site. A host's notice in the place of a site is not judged either."""
    visit, dom, page = result.visit, result.dom, result.page
    if not (dom and page):
        seen = sighting.of_failure(visit, result.reason, is_final=result.state != "queued")
        return replace(result, sighting=seen)
    seen = sighting.of_page(visit, dom, page)
    is_wanted = visit.previous or visit.is_for_copy or context.options.keep == "all"
    if seen and seen.reason and not (is_wanted or seen.reason.code in ("soft_404", "forwards")):
        result = _failure(visit, seen.reason)
    return replace(result, sighting=seen)


def compare(result: PageResult, context: CrawlContext) -> PageResult:
    """A page that has not changed since its stored version is neither judged nor stored again."""
    visit, page, previous = result.visit, result.page, result.visit.previous
    if previous and previous.is_held and (result.feed or result.forms):
        return replace(result, state="failed", reason=Reason("no_longer_a_page"))
    if not (previous and (old := previous.version) and page and visit.response):
        return result
    same = replace(result, content=Content(page, old.score, old.kept), keeps_previous=True)
    is_read = visit.rendered or page.refresh
    if previous.was_rendered and not is_read and is_shell(visit.response.body):
        return replace(same, state="skipped", reason=Reason("not_rendered"))
    text = page.text[:DISCARDED_TEXT] if len(old.text) == DISCARDED_TEXT else page.text
    stored = Page(old.url, old.title, old.text, previous.links)
    change = difference(stored, replace(page, text=text))
    return replace(result, change=change) if change else same


def judge(result: PageResult, context: CrawlContext) -> PageResult:
    """Every page gets a score. Records cost more, so they must be earned."""
    lead, dom, page, learner = result.visit.lead, result.dom, result.page, context.learner
    if not (dom and page) or result.keeps_previous:
        return result
    learner.feature_cache.brand.study_source(lead.id, dom)
    site = context.sites.of(page.url)
    site.repeats.study(page.text)
    if site.harvest.may_skim(lead.id) and (dull := learner.skim(lead, page)) is not None:
        site.harvest.add(kept=False)
        return replace(
            result, content=Content(page, dull, False, site.last_template), is_skimmed=True
        )
    score, is_suspect = learner.feature_cache.quick_score(lead, page, learner.ranker.judge)
    if context.pictures.is_earned(page, score, is_kept=learner.keeps_page(lead, score)):
        if (unread := context.pictures.look(result.visit, dom)) and result.visit.may_wait:
            return replace(result, awaited=unread)
        if result.visit.pictures:
            page = with_pictures(page, result.visit.pictures)
            score, is_suspect = learner.feature_cache.quick_score(lead, page, learner.ranker.judge)
    template = site.template_of(dom)
    records: list[ScoredRecord] = []
    if is_suspect or learner.keeps(score) or learner.overrides.of(lead) == "relevant":
        found: Sequence[Record] = site.records_of(dom, template)
        if learner.feature_cache.echoes(lead):
            asked = echo.asked_in(page.url) or result.visit.words
            found = echo.true_results(found, page.text, asked)
        score, records = learner.full_score(lead.id, page, found) if found else (score, [])
    site.harvest.add(kept=learner.keeps_page(lead, score))
    return replace(result, content=Content(page, score, learner.keeps(score), template, records))


def decide(result: PageResult, context: CrawlContext) -> PageResult:
    """Verdicts outrank the score, and nothing off topic may overwrite evidence."""
    lead, judged, learner = result.visit.lead, result.content, context.learner
    if judged is None or result.keeps_previous:
        return result
    kept, ruling = learner.keeps_page(lead, judged.score), learner.overrides.of(lead)
    result = replace(result, content=replace(judged, kept=kept, ruling=ruling))
    if not _replaces_evidence(result.visit, judged):
        return result
    learner.feature_cache.forget(lead.id)  # learning goes on from the stored version
    page = judged.page
    reason = Reason("replaced", page.title[:_LONGEST_QUOTE])
    reason = Reason("forwards", page.refresh) if page.refresh else reason
    return replace(result, state="failed", reason=reason, keeps_previous=True)


def _replaces_evidence(visit: Visit, judged: Content) -> bool:
    if not (visit.previous and visit.previous.is_held and (old := visit.previous.version)):
        return False
    # A verdict holds only for the text that it was given on.
    is_vouched = old.ruling == "relevant" and not is_rewritten(old.text, judged.page.text)
    return not (is_vouched or _is_on_topic(judged))


def _is_on_topic(content: Content) -> bool:
    return is_on_topic(content.kept, any(each.kept for each in content.records), content.ruling)


def archive(result: PageResult, context: CrawlContext) -> PageResult:
    """A page on topic gets its copy. Another is held for a while, as the judge may think again."""
    if not (result.dom and result.content) or result.keeps_previous:
        return result
    if not _is_on_topic(result.content):
        context.discards.put(result.visit)
        return result
    copy = make_copy(context.writer.archive, result.visit, result.dom)
    return replace(result, content=replace(result.content, copy=copy))


def find_signals(result: PageResult, context: CrawlContext) -> PageResult:
    """Also on a page whose text has not changed, as its source may have."""
    if not (result.dom and result.content and result.state == "fetched"):
        return result
    return replace(result, reading=context.signals.read(result.visit, result.dom, result.content))


def find_forms(result: PageResult, context: CrawlContext) -> PageResult:
    """A search that is only described elsewhere is worth a request if the site has no form."""
    lead, dom = result.visit.lead, result.dom
    is_wanted = context.options.uses_forms and not lead.for_triage
    if not is_wanted or context.learner.overrides.role(host_of(lead.url)):
        return result
    if result.is_skimmed and context.forms.can_search(lead.url):
        return result
    forms = [*dom.read(read_forms), *dom.read(declared_searches)] if dom else result.forms
    context.forms.note(lead, forms, result.page)
    if not (dom and result.content) or context.forms.can_search(lead.url):
        return result
    described = leads.from_descriptions(lead, dom.read(description_links), result.content.score)
    return replace(result, leads=described)


def find_leads(result: PageResult, context: CrawlContext) -> PageResult:
    visit, lead, dom, content = result.visit, result.visit.lead, result.dom, result.content
    if result.redirect_to:
        lead = replace(lead, discovered_by=WATCH) if is_followed(result.visit) else lead
        return replace(result, leads=[leads.from_redirect(lead, result.redirect_to)])
    if result.feed and not lead.for_triage:
        return replace(result, leads=list(leads.from_feed(lead, result.feed)))
    if not (dom and content and (response := result.visit.response)):
        return result
    by_header = refresh_in(response.header("refresh"), dom)
    found = [*leads.forwarded(lead, content.page, by_header), *result.leads]
    if lead.for_triage:  # a page that a link led to is a telling one itself
        if not lead.referrers:
            found += telling_leads(lead, content, buttons(dom), context.url_filter)
        return replace(result, leads=found)
    if lead.trial:  # the form source picks the results from among its links
        return replace(result, leads=found, buttons=buttons(dom), next_page=next_page(dom))
    news = context.traps.study(lead, content.page)
    context.views.study(lead, dom, content.page, news, response.header("x-robots-tag"))
    if content.kept or lead.is_urgent or context.options.strategy != "paper":
        found += leads.from_page(lead, *_open_links(lead, dom, content, context))
    if content.kept or lead.is_urgent:
        upward = content.kept and context.options.keep != "all"
        found += leads.around_kept_page(result.visit, content.page, upward=upward)
    if visit.parsed:
        return replace(result, leads=found, buttons=dom.read(buttons))
    new = context.prioritizer.unknown(found)
    return replace(result, leads=found, buttons=buttons(dom, new) if new else ())


def _open_links(
    lead: Lead, dom: Dom, content: Content, context: CrawlContext
) -> tuple[Content, dict[str, Via]]:
    """The page with only the links that may still be news, and which of them are no plain links.

    Menus, and the next page of an off-topic list, say nothing of where they lead.
    """
    page = replace(content.page, links=context.prioritizer.still_open(content.page.links))
    vias: dict[str, Via] = {}
    if page.links and context.prioritizer.is_ranked:
        vias |= dict.fromkeys(
            repeated_links(page, context.sites.of(page.url).repeats.marks), "menu"
        )
        is_list = lead.via in ("menu", "next", "parent") and not content.kept
        if is_list and (url := next_page(dom)):
            vias[url] = "next"
    return replace(content, page=page), vias


STEPS = (
    classify,
    parse,
    screen,
    sight,
    compare,
    judge,
    decide,
    archive,
    find_signals,
    find_forms,
    find_leads,
)
