"""What the database knows of each page in an evidence bundle."""

from collections.abc import Iterator, Mapping, Sequence

from deepsift.report.evidence import EvidencePage, Redirect
from deepsift.report.gaps import Gap
from deepsift.store import exports, frontier, pages, records, subjects
from deepsift.store.db.database import Transaction
from deepsift.store.exports import Hop
from deepsift.store.topics import Topic
from deepsift.text.urls import site_of_url
from deepsift.topic import reasons
from deepsift.workspace.explaining import judge_of, path_to, reason_for, stored_judge
from deepsift.workspace.reports import as_row, moment

_EXCERPT = 500
_ONLY_RECORDS = "The page as a whole is not on topic, but some of the listings or posts on it are."


def findings(
    tx: Transaction, topic: Topic, ids: Sequence[int], gaps: Mapping[int, Gap]
) -> Iterator[EvidencePage]:
    """By id, not by URL: the results of several form queries may share one URL."""
    hops = exports.hops(tx, topic.id)
    keywords = [each.word for each in subjects.keywords(tx, topic.id) if each.state == "accepted"]
    judge = stored_judge(tx, topic)
    for page in pages.in_order(tx, ids):
        (lead,) = frontier.by_id(tx, [page.id])
        judged_by = judge_of(tx, topic, lead, keywords)
        hits = reasons.keyword_hits(keywords, f"{page.title}\n{page.text}")
        yield EvidencePage(
            url=page.url,
            site=site_of_url(page.url),
            title=page.title,
            excerpt=page.text[:_EXCERPT] + "…" * (len(page.text) > _EXCERPT),
            fetched_at=moment(page.fetched_at),
            score=round(page.score, 3),
            reason=reason_for(topic, page, judged_by, judge) if page.kept else _ONLY_RECORDS,
            keywords=list(dict.fromkeys(written for _, written, _, weak in hits if not weak)),
            records=[text for text, *_, kept in records.of_page(tx, page.id) if kept],
            path=path_to(tx, lead),
            redirects=_redirects(hops, lead.url),
            places=exports.versions(tx, page.id),
            gap=gaps.get(page.id),
        )


def _redirects(hops: Mapping[str, Sequence[Hop]], url: str) -> list[Redirect]:
    """All that lead to the URL, each after those that lead to it."""
    chain: list[Hop] = []
    seen, waiting = {url}, list(hops.get(url, ()))
    while waiting:
        chain.append(hop := waiting.pop())
        if hop.url not in seen:
            seen.add(hop.url)
            waiting += hops.get(hop.url, ())
    return [as_row(Redirect, hop, address=hop.address or None) for hop in reversed(chain)]
