"""What a new fit changes in the stored pages and records."""

from collections.abc import Callable, Iterator, Sequence

from deepsift.crawl.learning.learner import FitResult, Learner
from deepsift.store import frontier, pages, records
from deepsift.store.db.database import Transaction
from deepsift.store.pages import PageState
from deepsift.store.records import RecordScore
from deepsift.topic.overrides import VerdictValue, is_on_topic

_NOTABLE = 0.02  # a smaller change of score is not worth a write
# Sees to the copy of a page that is now wanted, given whether it lacks records too.
# If it returns False, the page stays as it is for now.
Complete = Callable[[PageState, bool], bool]


def rejudge(tx: Transaction, learner: Learner, fit: FitResult, complete: Complete) -> None:
    """What a new fit changes for the pages that were judged before."""
    stored = records.scores(tx, [page.lead.id for page in fit.pages])
    editions = pages.editions(tx, [page.lead.id for page in fit.pages])
    scores, fates, rescored = {}, {}, []
    for page, score, parts in zip(fit.pages, fit.scores, fit.records, strict=True):
        id, keep = page.lead.id, learner.keeps_page(page.lead, score)
        if editions.get(id) != page.edition:
            continue  # a worker has stored it anew since the fit
        if not page.ruling and _is_contrary(fit.lean, page.kept, keep):
            score, keep = page.score, page.kept
        is_wanted = is_on_topic(keep, any(map(learner.keeps, parts)), page.ruling)
        if is_wanted and not page.archived and not complete(page, id not in stored):
            continue
        changed = list(_rescored(learner, stored.get(id, ()), parts, fit.lean))
        rescored += [new for _, new in changed]
        if keep != page.kept or any(old.kept != new.kept for old, new in changed):
            fates[id] = keep
        # A verdict leaves the judge's own score alone, so that it can be undone.
        if not page.ruling and (id in fates or abs(score - page.score) > _NOTABLE):
            scores[id] = score
    pages.rescore(tx, scores, fates)
    records.rescore(tx, rescored)


def rejudge_later(tx: Transaction, learner: Learner, fit: FitResult) -> None:
    """Pages that are now wanted are queued, and get their copies from whoever crawls."""

    def queue(page: PageState, bare: bool) -> bool:
        frontier.revisit(tx, [page.lead.id])
        return True

    rejudge(tx, learner, fit, queue)


def _is_contrary(lean: VerdictValue | None, was_kept: bool, is_kept: bool) -> bool:
    """A verdict also brings a refit forward, whose other news must not pass for its effect."""
    return was_kept != is_kept and lean == ("relevant" if was_kept else "irrelevant")


def _rescored(
    learner: Learner,
    stored: Sequence[RecordScore],
    scores: Sequence[float],
    lean: VerdictValue | None,
) -> Iterator[tuple[RecordScore, RecordScore]]:
    for old, score in zip(stored, scores, strict=True):
        new = RecordScore(old.id, score, learner.keeps(score))
        if _is_contrary(lean, old.kept, new.kept):
            continue
        if old.kept != new.kept or abs(old.score - new.score) > _NOTABLE:
            yield old, new
