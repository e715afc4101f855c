"""Keeping and discarding: what a fetched page gets, now or when the judge thinks again."""

from datetime import UTC, datetime

from deepsift.compress.language import identify_languages
from deepsift.compress.prediction import UNKNOWN
from deepsift.crawl.learner import Learner, Lesson
from deepsift.crawl.outcome import Outcome
from deepsift.crawl.shelf import Shelf
from deepsift.net.messages import Response
from deepsift.page.parse import Page
from deepsift.store import frontier, pages
from deepsift.store.archive import ArchiveWriter, Capture
from deepsift.store.database import Transaction
from deepsift.store.pages import Copy, Fetch
from deepsift.topic.judge import KEEP


class Keeper:
    def __init__(self, archive: ArchiveWriter, learner: Learner, *, keeps_all: bool) -> None:
        self._archive, self._learner, self._keeps_all = archive, learner, keeps_all
        self._shelf = Shelf()

    def judge(self, outcome: Outcome) -> Fetch:
        lead, response, page = outcome.visit.lead, outcome.visit.response, outcome.page
        at = outcome.visit.sent_at or 0
        if response is None:
            return Fetch(lead.id, at, None, outcome.reason or "stopped")
        if page is None:
            return Fetch(lead.id, at, response.status, outcome.reason, response.address)
        score, capture = self._learner.score(lead.id, page), _capture(response, at)
        copy = self._copy(page, capture) if self._keeps(score) else None
        if copy is None:
            self._shelf.put(lead.id, page, capture)
        return Fetch(lead.id, at, response.status, "", response.address, page, score, copy)

    def rejudge(self, tx: Transaction, lesson: Lesson) -> None:
        scores, fates, lost = {}, {}, []
        for page, score in zip(lesson.pages, lesson.scores, strict=True):
            id, keep = page.lead.id, self._keeps(score)
            if keep and not page.archived:
                if (held := self._shelf.take(id)) is None:
                    lost.append(id)  # a kept page needs its archived copy, so it is fetched again
                    continue
                pages.complete(tx, page, held[0], self._copy(*held))
            if keep != page.kept:
                fates[id] = keep
            if keep != page.kept or abs(score - page.score) > 0.005:
                scores[id] = score
        pages.rescore(tx, scores, fates)
        frontier.revisit(tx, lost)

    def _keeps(self, score: float) -> bool:
        return self._keeps_all or score >= KEEP

    def _copy(self, page: Page, capture: Capture) -> Copy:
        language = identify_languages([page.text])[0].label
        return Copy(self._archive.write(capture), None if language == UNKNOWN else language)


def _capture(response: Response, at: float) -> Capture:
    moment = datetime.fromtimestamp(at, UTC)
    return Capture(
        response.url, moment, response.status, response.headers, response.body, response.address
    )
