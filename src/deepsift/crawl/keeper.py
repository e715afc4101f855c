"""Keeping and discarding: what a fetched page gets, now or when the judge thinks again."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from deepsift.compress.language import identify_languages
from deepsift.compress.prediction import UNKNOWN
from deepsift.crawl.learner import Learner, Lesson
from deepsift.crawl.outcome import Outcome, dom_of
from deepsift.crawl.shelf import Shelf
from deepsift.crawl.sitebook import SiteBook
from deepsift.crawl.visitor import Visit
from deepsift.forms import echo
from deepsift.net.messages import Response
from deepsift.page.main_text import main_text
from deepsift.page.parse import Page, page_of
from deepsift.page.records import Record, find_records
from deepsift.page.templates import fingerprint
from deepsift.page.tree import Dom
from deepsift.store import frontier, pages, records
from deepsift.store.archive import ArchiveWriter, Capture
from deepsift.store.database import Transaction
from deepsift.store.pages import Content, Copy, Fetch, Standing
from deepsift.store.records import Judged, Mark
from deepsift.topic.judge import KEEP

_NOTABLE = 0.02  # a smaller change of score is not worth a write


class Keeper:
    def __init__(
        self, archive: ArchiveWriter, learner: Learner, sites: SiteBook, *, keeps_all: bool
    ) -> None:
        self._archive, self._learner, self._sites = archive, learner, sites
        self._keeps_all = keeps_all
        self._shelf = Shelf()

    def judge(self, outcome: Outcome) -> Fetch:
        visit, response = outcome.visit, outcome.visit.response
        at = visit.sent_at or 0
        if response is None:
            return Fetch(visit.lead.id, at, None, outcome.reason or "stopped")
        content = self._content(visit, response, outcome.dom) if outcome.dom else None
        return Fetch(visit.lead.id, at, response.status, outcome.reason, response.address, content)

    def save(self, tx: Transaction, topic: int, run: int, fetches: Sequence[Fetch]) -> None:
        pages.save(tx, topic, run, fetches)
        self._label(tx, {each.url_id: each.content for each in fetches if each.content})
        self._sites.save(tx)

    def rejudge(self, tx: Transaction, lesson: Lesson) -> None:
        old_marks = records.marks(tx, [page.lead.id for page in lesson.pages])
        scores, fates, marks, completed = {}, {}, [], {}
        for page, score, parts in zip(lesson.pages, lesson.scores, lesson.records, strict=True):
            id, keep = page.lead.id, self._keeps(score) and page.lead.trial is None
            if not page.archived and (keep or any(map(self._keeps, parts))):
                if (content := self._complete(tx, page, bare=id not in old_marks)) is None:
                    continue
                completed[id] = content
            changed = self._remarked(old_marks.get(id, ()), parts)
            marks += [new for _, new in changed]
            if keep != page.kept or any(old.kept != new.kept for old, new in changed):
                fates[id] = keep
            if id in fates or abs(score - page.score) > _NOTABLE:
                scores[id] = score
        pages.rescore(tx, scores, fates)
        records.remark(tx, marks)
        self._label(tx, completed)

    def _keeps(self, score: float) -> bool:
        return self._keeps_all or score >= KEEP

    def _content(self, visit: Visit, response: Response, dom: Dom) -> Content:
        """Records cost more than a score, and the copy more still, so each must be earned."""
        id, page, shapes = visit.lead.id, page_of(dom), fingerprint(dom)
        site = self._sites.of(page.url)
        site.repeats.study(page.text)
        template = site.template_of(shapes)
        score, is_suspect = self._learner.glance(visit.lead, page)
        judged: list[Judged] = []
        if is_suspect or self._keeps(score):
            found: Sequence[Record] = site.records_of(dom, shapes, template)
            if self._learner.echoes(visit.lead):
                found = echo.true_results(found, page.text, echo.asked_in(page.url) or visit.words)
            score, judged = self._weigh(id, page, found)
        content = Content(
            page, score, self._keeps(score) and visit.lead.trial is None, template, judged
        )
        if content.kept or any(each.kept for each in judged):
            return replace(content, copy=self._copy(visit, response, dom))
        self._shelf.put(visit)
        return content

    def _weigh(self, id: int, page: Page, found: Sequence[Record]) -> tuple[float, list[Judged]]:
        score, parts = self._learner.weigh(id, page, [record.text for record in found])
        return score, [Judged(a, b, self._keeps(b)) for a, b in zip(found, parts, strict=True)]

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
        visit = self._shelf.take(page.lead.id)
        if visit is None or visit.response is None:
            frontier.revisit(tx, [page.lead.id])
            return None
        dom = dom_of(visit, visit.response)
        parsed, copy = page_of(dom), self._copy(visit, visit.response, dom)
        judged = self._weigh(page.lead.id, parsed, find_records(dom).records)[1] if bare else []
        content = Content(parsed, page.score, page.kept, page.template, judged, copy)
        pages.complete(tx, page, content)
        return content

    def _remarked(self, marks: Sequence[Mark], scores: Sequence[float]) -> list[tuple[Mark, Mark]]:
        pairs = ((a, Mark(a.id, b, self._keeps(b))) for a, b in zip(marks, scores, strict=True))
        return [(a, b) for a, b in pairs if a.kept != b.kept or abs(a.score - b.score) > _NOTABLE]

    def _label(self, tx: Transaction, contents: dict[int, Content]) -> None:
        """Languages are far cheaper in a batch."""
        texts = {
            id: each.copy.main_text or each.page.text for id, each in contents.items() if each.copy
        }
        found = zip(texts, identify_languages(list(texts.values())) if texts else [], strict=True)
        pages.set_languages(tx, {id: each.label for id, each in found if each.label != UNKNOWN})
