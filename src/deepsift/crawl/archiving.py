"""A page's copy in the archive: made as it is read, or later if the judge thinks again."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from deepsift.compress.language import identify_languages
from deepsift.compress.prediction import UNKNOWN
from deepsift.crawl.context import CrawlContext
from deepsift.crawl.fetcher import Visit
from deepsift.crawl.learning.learner import FitResult
from deepsift.crawl.learning.rejudging import rejudge
from deepsift.errors import DeepsiftError
from deepsift.net.messages import Response
from deepsift.page.main_text import main_text
from deepsift.page.parse import page_of
from deepsift.page.pictures import with_pictures
from deepsift.page.records import find_records
from deepsift.page.tree import Dom
from deepsift.store import frontier, pages, records, saving, site_signals
from deepsift.store.archive import ArchivedRequest, ArchivedResponse, ArchiveWriter, Location
from deepsift.store.db.database import Transaction, chunks
from deepsift.store.frontier import UrlUpdate
from deepsift.store.pages import PageState
from deepsift.store.saving import Content, Copy
from deepsift.store.site_signals import Showing


def make_copy(archive: ArchiveWriter, visit: Visit, dom: Dom) -> Copy:
    response, text = visit.response, dom.read(main_text)
    assert response is not None
    url, at = response.url, datetime.fromtimestamp(visit.sent_at or 0, UTC)
    places = archive_exchange(archive, response, visit.sent_at or 0)
    if rendered := visit.rendered:
        places["dom"] = archive.write_view("dom", url, at, rendered.html.encode())
        places["screenshot"] = archive.write_view("screenshot", url, at, rendered.screenshot)
    return Copy(places, text)


def archive_exchange(archive: ArchiveWriter, response: Response, at: float) -> dict[str, Location]:
    """A response and, if it came over the wire, its request."""
    kept = ArchivedResponse(
        response.url,
        datetime.fromtimestamp(at, UTC),
        response.status,
        response.headers,
        response.body,
        response.address,
        response.certificate,
        response.tls_fault or "",
    )
    if (sent := response.sent) is None:
        return {"response": archive.write(kept)}
    return archive.write_exchange(
        ArchivedRequest(sent.method, sent.headers, sent.body or b""), kept
    )


def languages(contents: Mapping[int, Content]) -> dict[int, str]:
    """Of the pages that have a copy. They are far cheaper in a batch."""
    texts = {id: a.copy.main_text or a.page.text for id, a in contents.items() if a.copy}
    found = zip(texts, identify_languages(list(texts.values())) if texts else [], strict=True)
    return {id: each.label for id, each in found if each.label != UNKNOWN}


def rejudge_now(tx: Transaction, context: CrawlContext, fit: FitResult) -> None:
    """Pages that are now wanted get their copies from the discard cache."""
    completed: dict[int, Content] = {}

    def complete(page: PageState, bare: bool) -> bool:
        if content := _complete(tx, context, page, bare=bare):
            completed[page.lead.id] = content
        return content is not None

    for some in chunks(list(context.discards)):  # a verdict may be on a page beyond the fit
        supply(tx, context, [page for page in pages.awaiting_copy(tx, some) if page.ruling])
    rejudge(tx, context.learner, fit, complete)
    pages.set_languages(tx, languages(completed))


def supply(tx: Transaction, context: CrawlContext, wanted: Sequence[PageState]) -> None:
    """Give pages that are queued for a copy the one in the cache, which saves their fetch."""
    learner = context.learner
    learner.feature_cache.load(tx, wanted, clued=learner.ranker.judge.suspicion is not None)
    listed = records.scores(tx, [page.lead.id for page in wanted])
    found = {a.lead.id: _complete(tx, context, a, bare=a.lead.id not in listed) for a in wanted}
    completed = {id: content for id, content in found.items() if content}
    frontier.settle(tx, (UrlUpdate(id, "fetched") for id in completed))
    pages.rescore(tx, {}, {id: each.kept for id, each in completed.items()})  # for the index
    pages.set_languages(tx, languages(completed))


def _complete(
    tx: Transaction, context: CrawlContext, page: PageState, *, bare: bool
) -> Content | None:
    """Give a discarded page what a kept one has. If we no longer hold it, fetch it again."""
    visit = context.discards.pop(page.lead.id, None)
    try:
        content = _kept_after_all(tx, context, page, visit, bare=bare) if visit else None
    except (OSError, DeepsiftError):
        raise
    except Exception:  # on its second fetch, the page fails alone and with a reason
        content = None
    if content:
        saving.complete(tx, page, content)
    else:
        frontier.revisit(tx, [page.lead.id])
    return content


def _kept_after_all(
    tx: Transaction, context: CrawlContext, page: PageState, visit: Visit, *, bare: bool
) -> Content:
    parsed = with_pictures(page_of(dom := visit.dom()), visit.pictures)
    found = find_records(dom).records if bare else ()
    judged = context.learner.full_score(page.lead.id, parsed, found)[1] if found else []
    copy = make_copy(context.writer.archive, visit, dom)
    content = Content(parsed, page.score, page.kept, page.template, judged, copy)
    lead, reading = visit.lead, context.signals.read(visit, dom, content)
    shown = Showing(lead.site_id, lead.id, visit.sent_at or 0, reading.signals)
    site_signals.note(tx, context.topic, [shown])
    context.icons.want(tx, filter(None, [reading.icon]))
    return content
