"""A person's part: looking at pages, giving verdicts, and excluding sites."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, get_args

from deepsift.crawl.filters import UrlFilter
from deepsift.errors import InputError, NotFoundError
from deepsift.inputs import limits
from deepsift.inputs.lists import parse_domain
from deepsift.options import CrawlOptions
from deepsift.results import PageDetail, PageRecord, PageSummary, Verdict
from deepsift.store import frontier, pages, records, topics, verdicts
from deepsift.store.db.database import Transaction
from deepsift.store.pages import PageState
from deepsift.store.topics import Topic
from deepsift.store.upkeep import relinking
from deepsift.store.verdicts import StoredVerdict
from deepsift.text.urls import site_of_url
from deepsift.topic.judge import KEEP
from deepsift.topic.overrides import VerdictValue
from deepsift.workspace import explaining, reports
from deepsift.workspace.lookup import check_limit, find_page, find_site
from deepsift.workspace.options import check_decoded

_Row = TypeVar("_Row", bound=PageSummary)
_LONGEST_QUEUE, _LONGEST_NOTE = 1000, 10_000
_SAME_SITE = 0.03  # how much less doubtful a page counts for each earlier one of its site


def queue(tx: Transaction, topic: Topic, limit: int) -> list[PageSummary]:
    check_limit(limit, _LONGEST_QUEUE)
    chosen = _varied(pages.doubtful(tx, topic.id, KEEP, 500 + limit))[:limit]
    return [_page_row(PageSummary, page) for page in pages.in_order(tx, chosen)]


def page_detail(tx: Transaction, topic: Topic, url: str) -> PageDetail:
    page = find_page(tx, topic, url)[1]
    places, parts = pages.places(tx, page.fetch_id), records.of_page(tx, page.id)
    return _page_row(
        PageDetail,
        page,
        records=tuple(map(_record, parts)),
        forms=tuple(reports.found_forms(tx, topic, site_of_url(page.url))),
        why=explaining.explain(tx, topic, page.url),
        has_copy="response" in places,
        has_screenshot="screenshot" in places,
    )


def add_verdict(
    tx: Transaction,
    topic: Topic,
    verdict: VerdictValue,
    url: str | None,
    site: str | None,
    note: str,
) -> StoredVerdict:
    _check_verdict(verdict, url, site, note)
    if url is not None:
        page = find_page(tx, topic, url)[1]
        verdicts.add(tx, topic.id, site_of_url(page.url), page.id, verdict, note)
    else:
        verdicts.add(tx, topic.id, find_site(tx, topic, site or ""), None, verdict, note)
    return verdicts.log(tx, topic.id)[-1]


def undo_verdict(tx: Transaction, topic: Topic, id: int | None) -> StoredVerdict:
    log = verdicts.log(tx, topic.id)
    standing = [each for each in log if each.undone_at is None and id in (None, each.id)]
    if not standing:
        raise NotFoundError(f"There is no such verdict to undo. `verdict {topic.name}` lists them.")
    verdicts.undo(tx, topic.id, standing[-1])
    return verdicts.log(tx, topic.id)[log.index(standing[-1])]


def verdict_log(tx: Transaction, topic: Topic) -> list[Verdict]:
    return [verdict_row(entry) for entry in reversed(verdicts.log(tx, topic.id))]


def exclude(tx: Transaction, topic: Topic, domains: Iterable[str], *, undo: bool) -> list[str]:
    given, before = set(map(parse_domain, domains)), set(topic.settings["exclude"])
    if undo and (unknown := given - before):
        raise InputError(f"{min(unknown)} is not excluded. `exclude {topic.name}` lists those.")
    after = sorted(before - given if undo else before | given)
    if not undo and len(after) > limits.MOST_DOMAINS:
        raise InputError(
            f"{len(after):,} excluded domains are more than the limit of "
            f"{limits.MOST_DOMAINS:,}. Use several topics."
        )
    topic = topics.save(tx, topic.name, {**topic.settings, "exclude": after})
    topics.revise(tx, topic.id)
    verdicts.enforce(tx, topic.id)
    if undo:  # deleting a site also took its URLs out of the frontier
        url_filter = UrlFilter(CrawlOptions(**topic.settings))
        leads = relinking.lost_leads(tx, topic.id, frozenset(given))
        frontier.add(tx, topic.id, ((lead, url_filter.refusal(lead)) for lead in leads))
    return after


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


def _page_row(kind: type[_Row], page: pages.StoredPage, **given: object) -> _Row:
    verdict = None if page.ruling == "excluded" else page.ruling
    return reports.as_row(kind, page, site=site_of_url(page.url), verdict=verdict, **given)


def _record(row: Sequence[Any]) -> PageRecord:
    text, links, fields, score, kept = row
    return PageRecord(
        text=text, links=tuple(links), fields=fields, score=round(score, 3), kept=kept
    )


def verdict_row(entry: StoredVerdict) -> Verdict:
    return reports.as_row(Verdict, entry)
