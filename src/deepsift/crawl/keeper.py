"""Keeping and discarding: what a fetched page gets, now or when the judge thinks again."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from deepsift.compress.language import identify_languages
from deepsift.compress.prediction import UNKNOWN
from deepsift.crawl.conditions import conditions_for
from deepsift.crawl.learner import Learner, Lesson
from deepsift.crawl.outcome import Outcome, dom_of
from deepsift.crawl.rejudging import rejudge
from deepsift.crawl.shelf import Shelf
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.visitor import Visit
from deepsift.errors import DeepsiftError
from deepsift.forms import echo
from deepsift.net.messages import Response
from deepsift.page.main_text import main_text
from deepsift.page.parse import Page, page_of
from deepsift.page.records import Record, find_records
from deepsift.page.templates import fingerprint
from deepsift.page.tree import Dom
from deepsift.store import frontier, pages, records, saving
from deepsift.store.archive import ArchiveWriter, Capture
from deepsift.store.database import Transaction, chunks
from deepsift.store.frontier import Settled
from deepsift.store.pages import Standing
from deepsift.store.records import Judged
from deepsift.store.saving import Content, Copy, Fetch


class Keeper:
    def __init__(self, archive: ArchiveWriter, learner: Learner, sites: SiteBook) -> None:
        self._archive, self._learner, self._sites = archive, learner, sites
        self._shelf = Shelf()

    def judge(self, outcome: Outcome) -> Fetch:
        visit, response = outcome.visit, outcome.visit.response
        at = visit.sent_at or 0
        if response is None:
            return Fetch(visit.lead.id, at, None, outcome.reason or "stopped")
        content = self._content(visit, response, outcome.dom) if outcome.dom else None
        # A script may draw something new into a shell that has not changed.
        conditions = () if visit.rendered else conditions_for(response)
        status, address = response.status, response.address
        return Fetch(visit.lead.id, at, status, outcome.reason, address, content, conditions)

    def appraise(self, visit: Visit, dom: Dom) -> Content:
        """What the judge alone makes of a page, leaving its notes on the stored version be."""
        return self._assess(replace(visit, lead=replace(visit.lead, id=0)), dom)

    def rejudge(self, tx: Transaction, lesson: Lesson) -> None:
        completed: dict[int, Content] = {}

        def complete(page: Standing, bare: bool) -> bool:
            if content := self._complete(tx, page, bare=bare):
                completed[page.lead.id] = content
            return content is not None

        # A verdict may be on a page that the lesson does not cover.
        for some in chunks(self._shelf.ids()):
            judged = [page for page in pages.awaiting_copy(tx, some) if page.ruling]
            self._learner.notebook.notes_of(tx, judged)
            self.supply(tx, judged)
        rejudge(tx, self._learner, lesson, complete)
        pages.set_languages(tx, languages(completed))

    def shelved(self, ids: Iterable[int]) -> set[int]:
        return {id for id in ids if id in self._shelf}

    def supply(self, tx: Transaction, wanted: Sequence[Standing]) -> None:
        """Give pages that are queued for a copy the one on the shelf, which saves their fetch."""
        listed = records.marks(tx, [page.lead.id for page in wanted])
        contents = {a.lead.id: self._complete(tx, a, bare=a.lead.id not in listed) for a in wanted}
        completed = {id: content for id, content in contents.items() if content}
        frontier.settle(tx, (Settled(id, "fetched") for id in completed))
        pages.rescore(tx, {}, {id: each.kept for id, each in completed.items()})  # for the index
        pages.set_languages(tx, languages(completed))

    def _content(self, visit: Visit, response: Response, dom: Dom) -> Content:
        content = self._assess(visit, dom)
        if content.kept or (any(each.kept for each in content.records) and not content.ruling):
            return replace(content, copy=self._copy(visit, response, dom))
        self._shelf.put(visit)
        return content

    def _assess(self, visit: Visit, dom: Dom) -> Content:
        """Records cost more than a score, and the copy more still, so each must be earned."""
        id, page, shapes = visit.lead.id, page_of(dom), fingerprint(dom)
        site = self._sites.of(page.url)
        site.repeats.study(page.text)
        template = site.template_of(shapes)
        learner, ruling = self._learner, self._learner.rulings.of(visit.lead)
        score, is_suspect = learner.notebook.glance(visit.lead, page, learner.ranker.judge)
        judged: list[Judged] = []
        if is_suspect or learner.keeps(score) or ruling == "relevant":
            found: Sequence[Record] = site.records_of(dom, shapes, template)
            if learner.notebook.echoes(visit.lead):
                found = echo.true_results(found, page.text, echo.asked_in(page.url) or visit.words)
            score, judged = self._weigh(id, page, found)
        kept = learner.keeps_page(visit.lead, score)
        return Content(page, score, kept, template, judged, ruling=ruling)

    def _weigh(self, id: int, page: Page, found: Sequence[Record]) -> tuple[float, list[Judged]]:
        learner, texts = self._learner, [record.text for record in found]
        score, parts = learner.notebook.weigh(id, page, texts, learner.ranker.judge)
        return score, [Judged(a, b, learner.keeps(b)) for a, b in zip(found, parts, strict=True)]

    def _copy(self, visit: Visit, response: Response, dom: Dom) -> Copy:
        at = datetime.fromtimestamp(visit.sent_at or 0, UTC)
        capture = Capture(
            response.url, at, response.status, response.headers, response.body, response.address
        )
        places = {"response": self._archive.write(capture)}
        if rendered := visit.rendered:
            for kind, body in (
                ("dom", rendered.html.encode()),
                ("screenshot", rendered.screenshot),
            ):
                places[kind] = self._archive.write_view(kind, response.url, at, body)
        return Copy(places, main_text(dom))

    def _complete(self, tx: Transaction, page: Standing, *, bare: bool) -> Content | None:
        """Give a discarded page what a kept one has. If we no longer hold it, fetch it again."""
        try:
            content = self._from_shelf(page, bare=bare)
        except (OSError, DeepsiftError):
            raise
        except Exception:  # on its second fetch, the page fails alone and with a reason
            content = None
        if content:
            saving.complete(tx, page, content)
        else:
            frontier.revisit(tx, [page.lead.id])
        return content

    def _from_shelf(self, page: Standing, *, bare: bool) -> Content | None:
        visit = self._shelf.take(page.lead.id)
        if visit is None or visit.response is None:
            return None
        dom = dom_of(visit, visit.response)
        parsed = page_of(dom)
        judged = self._weigh(page.lead.id, parsed, find_records(dom).records)[1] if bare else []
        copy = self._copy(visit, visit.response, dom)
        return Content(parsed, page.score, page.kept, page.template, judged, copy)


def languages(contents: Mapping[int, Content]) -> dict[int, str]:
    """Of the pages that have a copy. They are far cheaper in a batch."""
    texts = {id: a.copy.main_text or a.page.text for id, a in contents.items() if a.copy}
    found = zip(texts, identify_languages(list(texts.values())) if texts else [], strict=True)
    return {id: each.label for id, each in found if each.label != UNKNOWN}
