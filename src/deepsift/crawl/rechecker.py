"""A page that was fetched before is compared with its stored version before it may replace it."""

from collections.abc import Sequence
from dataclasses import replace

from deepsift.crawl.difference import difference, is_rewritten
from deepsift.crawl.keeper import Keeper
from deepsift.crawl.learner import Learner
from deepsift.crawl.outcome import Outcome
from deepsift.crawl.visitor import Visit
from deepsift.page.parse import Page, page_of
from deepsift.page.shell import is_shell
from deepsift.store import checks, marks
from deepsift.store.checks import Before
from deepsift.store.database import Transaction
from deepsift.store.marks import Mark
from deepsift.store.saving import DISCARDED_TEXT, Content, Fetch

_LONGEST_TITLE = 80


class Rechecker:
    def __init__(self, topic: int, keeper: Keeper, learner: Learner) -> None:
        self._topic, self._keeper, self._learner = topic, keeper, learner
        self._before: dict[int, Before] = {}  # for the visits under way
        self._alive: list[int] = []  # these two wait for the next commit
        self._marks: list[Mark] = []

    def prepare(self, tx: Transaction, visits: Sequence[Visit]) -> Sequence[Visit]:
        """Make rechecks conditional."""
        known = checks.before(tx, [a.lead.id for a in visits if a.lead.trial is None])
        self._before.update(known)
        for visit in visits:
            if before := known.get(visit.lead.id):
                visit.request = replace(visit.request, headers=before.conditions)
        return visits

    def judge(self, outcome: Outcome) -> tuple[Outcome, Fetch | None, Content | None]:
        """The final outcome, the fetch to store if it was sent, and the page to find links in."""
        id = outcome.visit.lead.id
        before = self._before.pop(id, None)
        if outcome.visit.sent_at is None:
            return outcome, None, None
        outcome, unsaved, change = self._compare(outcome, before) if before else (outcome, None, "")
        fetch = self._keeper.judge(replace(outcome, dom=None) if unsaved else outcome)
        if before and outcome.state == "fetched":
            self._alive.append(id)
            if before.down or before.is_unchecked:
                self._marks.append(Mark(id, "back", change))
            elif change and before.is_held and before.is_known:
                self._marks.append(Mark(id, "changed", change))
        return outcome, fetch, unsaved or fetch.content

    def save(self, tx: Transaction) -> None:
        checks.close(tx, self._alive, down=False)
        marks.add(tx, self._topic, self._marks)
        self._alive, self._marks = [], []

    def _compare(self, outcome: Outcome, before: Before) -> tuple[Outcome, Content | None, str]:
        """The outcome, the page if it must not replace the stored one, and what has changed."""
        visit = outcome.visit
        if before.is_held and (outcome.feed or outcome.declared):
            return replace(outcome, state="failed", reason="no longer a web page"), None, ""
        if outcome.dom is None or visit.response is None or before.version is None:
            return outcome, None, ""
        page, old = page_of(outcome.dom), before.version
        same = Content(page, old.score, old.kept)
        if before.was_rendered and not visit.rendered and is_shell(visit.response.body):
            return replace(outcome, state="skipped", reason="it could not be rendered"), same, ""
        text = page.text[:DISCARDED_TEXT] if len(old.text) == DISCARDED_TEXT else page.text
        stored = Page(old.url, old.title, old.text, before.links)
        if not (change := difference(stored, replace(page, text=text))):
            return outcome, same, ""
        if before.is_held:
            now = self._keeper.appraise(visit, outcome.dom)
            # A verdict outranks the judge, but only on the text that it was given for.
            is_vouched = old.ruling == "relevant" and not is_rewritten(old.text, text)
            if not (is_vouched or self._is_on_topic(now)):
                return replace(outcome, state="failed", reason=_replacement(now)), now, ""
        return outcome, None, change

    def _is_on_topic(self, content: Content) -> bool:
        return self._learner.keeps(content.score) or any(each.kept for each in content.records)


def _replacement(content: Content) -> str:
    if content.page.refresh:
        return f"forwards to {content.page.refresh}"
    title = content.page.title[:_LONGEST_TITLE]
    return "replaced by a page that is off topic" + (f": {title}" if title else "")
