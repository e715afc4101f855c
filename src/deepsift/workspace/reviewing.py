"""A person's part: looking at pages, giving verdicts, and excluding sites."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, get_args

from deepsift.crawl.filters import UrlFilter
from deepsift.errors import InputError, NotFoundError
from deepsift.inputs.lists import parse_domain
from deepsift.options import CrawlOptions
from deepsift.results import PageDetail, PageRecord, PageSummary, Verdict
from deepsift.store import frontier, pages, records, topics, verdicts, writers
from deepsift.store.pages import PageState
from deepsift.store.upkeep import relinking
from deepsift.store.verdicts import StoredVerdict
from deepsift.text.urls import site_of_url
from deepsift.topic.judge import KEEP
from deepsift.topic.overrides import VerdictValue
from deepsift.workspace import explaining, reports
from deepsift.workspace.base import find_site
from deepsift.workspace.copying import Copying
from deepsift.workspace.options import check_decoded, several

if TYPE_CHECKING:
    from deepsift.crawl.learning.learner import Learner

_LONGEST_QUEUE, _LONGEST_NOTE = 1000, 10_000
_SAME_SITE = 0.03  # how much less doubtful a page counts for each earlier one of its site


class Reviewing(Copying):
    def review(self, topic: str, *, limit: int = 20) -> list[PageSummary]:
        """The pages on which a verdict would teach the most: the doubtful ones, of many sites."""
        if not 1 <= limit <= _LONGEST_QUEUE:
            raise InputError(f"--limit must lie between 1 and {_LONGEST_QUEUE:,}.")
        with self._reading(topic) as (tx, found):
            chosen = _varied(pages.doubtful(tx, found.id, KEEP, 500 + limit))[:limit]
            return [PageSummary(**_summary(page)) for page in pages.in_order(tx, chosen)]

    def page(self, topic: str, url: str) -> PageDetail:
        """All that the topic holds on a fetched page, kept or not."""
        with self._reading(topic) as (tx, found):
            page = explaining.find_page(tx, found, url)[1]
            places, parts = pages.places(tx, page.fetch_id), records.of_page(tx, page.id)
            return PageDetail(
                **_summary(page),
                text=page.text,
                language=page.language,
                fetched_at=reports.moment(page.fetched_at),
                records=tuple(map(_record, parts)),
                forms=tuple(reports.found_forms(tx, found, site_of_url(page.url))),
                why=explaining.explain(tx, found, page.url),
                has_copy="response" in places,
                has_screenshot="screenshot" in places,
            )

    def give_verdict(
        self,
        topic: str,
        verdict: VerdictValue,
        *,
        url: str | None = None,
        site: str | None = None,
        note: str = "",
    ) -> Verdict:
        """Judge one page or a whole site. The verdict is logged, and the judge learns from it.

        Pages that it keeps, and that have no copy, are fetched at once.
        """
        _check_verdict(verdict, url, site, note)
        with self._writing(topic) as (tx, found):
            if url is not None:
                page = explaining.find_page(tx, found, url)[1]
                verdicts.add(tx, found.id, site_of_url(page.url), page.id, verdict, note)
            else:
                verdicts.add(tx, found.id, find_site(tx, found, site or ""), None, verdict, note)
            given = verdicts.log(tx, found.id)[-1]
        self._follow_up(topic, given)
        return _verdict(given)

    def undo_verdict(self, topic: str, id: int | None = None) -> Verdict:
        """Withdraw a verdict, by default the latest that stands. It stays in the log."""
        with self._writing(topic) as (tx, found):
            log = verdicts.log(tx, found.id)
            standing = [each for each in log if each.undone_at is None and id in (None, each.id)]
            if not standing:
                raise NotFoundError(
                    f"There is no such verdict to undo. `verdict {topic}` lists them."
                )
            verdicts.undo(tx, found.id, standing[-1])
            undone = verdicts.log(tx, found.id)[log.index(standing[-1])]
        self._follow_up(topic, undone)
        return _verdict(undone)

    def verdicts(self, topic: str) -> list[Verdict]:
        """The log, the newest first."""
        with self._reading(topic) as (tx, found):
            return [_verdict(entry) for entry in reversed(verdicts.log(tx, found.id))]

    def exclude(self, topic: str, domains: Iterable[str], *, undo: bool = False) -> list[str]:
        """Neither visit nor show these domains, or `undo` that. Returns all that are excluded."""
        given = set(map(parse_domain, several(domains)))
        with self._writing(topic) as (tx, found):
            before = set(found.settings["exclude"])
            if undo and (unknown := given - before):
                raise InputError(f"{min(unknown)} is not excluded. `exclude {topic}` lists those.")
            after = sorted(before - given if undo else before | given)
            topics.save(tx, topic, {**found.settings, "exclude": after})
            topics.revise(tx, found.id)
            verdicts.enforce(tx, found.id)
            if undo:  # deleting a site also took its URLs out of the frontier
                url_filter = UrlFilter(CrawlOptions(**topics.get(tx, found.id).settings))
                leads = relinking.lost_leads(tx, found.id, frozenset(given))
                frontier.add(tx, found.id, ((lead, url_filter.refusal(lead)) for lead in leads))
        return after

    @cached_property
    def _learners(self) -> dict[object, "Learner"]:
        """The latest learner: reading its pages again would slow every verdict."""
        return {}

    def _follow_up(self, topic: str, entry: StoredVerdict) -> None:
        self._retrain(topic)
        if (entry.verdict == "relevant") == (entry.undone_at is None):  # it may have kept pages
            self._fetch_copies(topic, entry.site, entry.page_id)

    def _retrain(self, topic: str) -> None:
        from deepsift.crawl.learning.learner import Learner
        from deepsift.crawl.learning.rejudging import retrain

        with self._writing(topic) as (tx, found):
            if writers.is_crawling(tx, self._store(), found.id):
                return  # the crawl will
            state = found.id, repr(found.settings), pages.last_fetch(tx)
            if state not in self._learners:
                self._learners.clear()
                self._learners[state] = Learner(tx, found.id, CrawlOptions(**found.settings))
            retrain(tx, self._learners[state])


def _varied(candidates: Sequence[PageState]) -> list[int]:
    seen: Counter[str] = Counter()
    distances = {}
    for page in sorted(candidates, key=lambda page: abs(page.score - KEEP)):
        site = site_of_url(page.lead.url)
        distances[page.lead.id] = abs(page.score - KEEP) + _SAME_SITE * seen[site]
        seen[site] += 1
    return sorted(distances, key=distances.__getitem__)


def _check_verdict(verdict: str, url: str | None, site: str | None, note: str) -> None:
    if verdict not in get_args(VerdictValue):
        raise InputError(f"A verdict is one of: {', '.join(get_args(VerdictValue))}.")
    if (url is None) == (site is None):
        raise InputError("A verdict is on one page or on one site. Give a URL or a site.")
    if len(note) > _LONGEST_NOTE:
        raise InputError(f"The note is too long. Keep it to {_LONGEST_NOTE:,} characters.")
    check_decoded(note, "The note")


def _summary(page: pages.StoredPage) -> dict[str, Any]:
    return {
        "url": page.url,
        "site": site_of_url(page.url),
        "title": page.title,
        "score": round(page.score, 3),
        "kept": page.kept,
        "verdict": None if page.ruling == "excluded" else page.ruling,
    }


def _record(row: Sequence[Any]) -> PageRecord:
    text, links, fields, score, kept = row
    return PageRecord(
        text=text, links=tuple(links), fields=fields, score=round(score, 3), kept=kept
    )


def _verdict(entry: StoredVerdict) -> Verdict:
    return Verdict(
        id=entry.id,
        site=entry.site,
        url=entry.url,
        verdict=entry.verdict,
        note=entry.note,
        given_at=reports.moment(entry.given_at),
        undone_at=None if entry.undone_at is None else reports.moment(entry.undone_at),
    )
