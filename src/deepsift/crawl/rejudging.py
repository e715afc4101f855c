"""What a new lesson changes for the pages that were judged before."""

from collections.abc import Callable, Iterator, Sequence

from deepsift.crawl.learner import Learner, Lesson
from deepsift.store import frontier, pages, records
from deepsift.store.database import Transaction
from deepsift.store.pages import Standing
from deepsift.store.records import Mark
from deepsift.topic.rulings import Said

_NOTABLE = 0.02  # a smaller change of score is not worth a write
# Sees to the copy of a page that is now wanted, given whether it lacks records too.
# If it returns False, the page stays as it is for now.
Complete = Callable[[Standing, bool], bool]


def rejudge(tx: Transaction, learner: Learner, lesson: Lesson, complete: Complete) -> None:
    old_marks = records.marks(tx, [page.lead.id for page in lesson.pages])
    editions = pages.editions(tx, [page.lead.id for page in lesson.pages])
    scores, fates, marks = {}, {}, []
    for page, score, parts in zip(lesson.pages, lesson.scores, lesson.records, strict=True):
        id, keep = page.lead.id, learner.keeps_page(page.lead, score)
        if editions.get(id) != page.edition:
            continue  # a worker has stored it anew since it was studied
        if not page.ruling and _is_contrary(lesson.lean, page.kept, keep):
            score, keep = page.score, page.kept
        is_wanted = keep or (any(map(learner.keeps, parts)) and not page.ruling)
        if is_wanted and not page.archived and not complete(page, id not in old_marks):
            continue
        changed = list(_remarked(learner, old_marks.get(id, ()), parts, lesson.lean))
        marks += [new for _, new in changed]
        if keep != page.kept or any(old.kept != new.kept for old, new in changed):
            fates[id] = keep
        # A verdict leaves the judge's own score alone, so that it can be undone.
        if not page.ruling and (id in fates or abs(score - page.score) > _NOTABLE):
            scores[id] = score
    pages.rescore(tx, scores, fates)
    records.remark(tx, marks)


def rejudge_later(tx: Transaction, learner: Learner, lesson: Lesson) -> None:
    """Pages that are now wanted are queued, and get their copies from whoever crawls."""

    def queue(page: Standing, bare: bool) -> bool:
        frontier.revisit(tx, [page.lead.id])
        return True

    rejudge(tx, learner, lesson, queue)


def retrain(tx: Transaction, learner: Learner) -> None:
    """Learn without a crawl."""
    learner.follow_people(tx)
    if learner.has_subject and (lesson := learner.study(tx)):
        learner.adopt(tx, lesson)
        rejudge_later(tx, learner, lesson)


def _is_contrary(lean: Said | None, was_kept: bool, is_kept: bool) -> bool:
    """A verdict also brings a refit forward, whose other news must not pass for its effect."""
    return was_kept != is_kept and lean == ("relevant" if was_kept else "irrelevant")


def _remarked(
    learner: Learner, marks: Sequence[Mark], scores: Sequence[float], lean: Said | None
) -> Iterator[tuple[Mark, Mark]]:
    for old, score in zip(marks, scores, strict=True):
        new = Mark(old.id, score, learner.keeps(score))
        if _is_contrary(lean, old.kept, new.kept):
            continue
        if old.kept != new.kept or abs(old.score - new.score) > _NOTABLE:
            yield old, new
