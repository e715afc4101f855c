"""What others may block or hunt for. All of it rests on a person's verdict on a site."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime

from deepsift.results import Indicator
from deepsift.sites.injection import is_injected
from deepsift.store import condemned, roles, subjects, topics, verdicts
from deepsift.store.db.database import Transaction
from deepsift.store.site_queries import SiteRow
from deepsift.store.topics import Topic
from deepsift.text.shared_sites import is_shared
from deepsift.text.urls import domains_of, is_address, origin_of, possible_sites, without_port
from deepsift.topic.matching import Pattern
from deepsift.workspace.reports import moment


def indicators(tx: Transaction, topic: Topic) -> Iterator[Indicator]:
    """By site. One that others depend on gives only its offending pages."""
    trusted = _trusted(tx)
    log = [each for each in verdicts.log(tx, topic.id) if each.undone_at is None]
    dates = {each.site: moment(each.given_at) for each in log if each.page_id is None}
    marked = {each.page_id for each in log if each.page_id and each.verdict == "relevant"}
    hosts, hacked = condemned.hosts(tx, topic.id), set(condemned.labelled(tx, "hacked"))
    for site in condemned.sites(tx, topic.id):
        if site.name in trusted:
            continue
        whole = _whole(site, dates, hosts.get(site.id, ()))
        if site.name in hacked or _seems_hacked(site) or is_shared(site.name):
            urls = _offending(tx, topic, site, marked)
            yield from (replace(whole, kind="url", value=url, hosts=()) for url in urls)
        else:
            yield whole


def _trusted(tx: Transaction) -> set[str]:
    """What is a brand's own in one topic is safe in all, as is any domain above it."""
    named = [site for each in topics.every(tx).values() for site in roles.by_site(each.settings)]
    own = [*named, *condemned.labelled(tx, "official")]
    return {domain for site in own for domain in domains_of(site)}


def _seems_hacked(site: SiteRow) -> bool:
    """A person's label outranks the signs."""
    return site.label is None and any(code == "hacked" for code, _ in site.reasons)


def _whole(site: SiteRow, dates: dict[str, datetime], hosts: Collection[str]) -> Indicator:
    judged_at = next(dates[a] for a in (site.name, *possible_sites(site.name)) if a in dates)
    common = {"site": site.name, "label": site.label, "judged_at": judged_at}
    if is_address(site.name):
        return Indicator(kind="address", value=site.name, hosts=(), **common)
    names = {site.name, f"www.{site.name}", *(without_port(a).rstrip(".") for a in hosts)}
    return Indicator(kind="domain", value=site.name, hosts=tuple(sorted(names)), **common)


def _offending(tx: Transaction, topic: Topic, site: SiteRow, marked: Collection[int]) -> list[str]:
    """The verdict on its site keeps honest pages too, and a front page stands for all of them."""
    patterns = [Pattern(a.word) for a in subjects.keywords(tx, topic.id) if a.state == "accepted"]
    named = condemned.handed_in(tx, site.id).union(marked)
    urls = [
        page.url
        for page in condemned.kept_pages(tx, site.id)
        if page.id in named or is_injected(page.title, page.text, page.source, patterns)
    ]
    return sorted({url for url in urls if url != f"{origin_of(url)}/"})
