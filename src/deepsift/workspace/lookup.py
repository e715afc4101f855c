"""From the names that a user gives to a stored topic, site or page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from deepsift.errors import InputError, NotFoundError
from deepsift.inputs.addresses import refang
from deepsift.inputs.lists import parse_domain
from deepsift.store import pages, paths, sites, topics
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.frontier import RESULTS
from deepsift.store.topics import Topic
from deepsift.text.urls import normalize, site_of
from deepsift.topic.leads import Lead
from deepsift.workspace.options import check_decoded

_RESULTS = re.compile(RESULTS + "([0-9]{1,18})$")


@contextmanager
def reading(store: Store, topic: str) -> Iterator[tuple[Transaction, Topic]]:
    with store.database.read() as tx:
        yield tx, topics.find(tx, topic)


@contextmanager
def writing(store: Store, topic: str) -> Iterator[tuple[Transaction, Topic]]:
    with store.database.write() as tx:
        yield tx, topics.find(tx, topic)


def find_site(tx: Transaction, topic: Topic, text: str) -> str:
    site = site_of(parse_domain(text))
    if not sites.find(tx, topic.id, site):
        raise NotFoundError(
            f"The topic has no page of {site}, and no link to it. "
            f"`sites {topic.name} --all` lists its sites."
        )
    return site


def find_page(tx: Transaction, topic: Topic, url: str) -> tuple[Lead, pages.StoredPage]:
    check_decoded(url, "The URL")
    if (address := normalize(refang(url.strip()))) is None:
        raise InputError(f"{url!r} is not a URL. Give a whole one, as `pages` lists them.")
    known = paths.destination(tx, topic.id, address)
    if known and (suffix := _RESULTS.search(url.strip())):
        known = paths.result_page(tx, topic.id, address, int(suffix[1]))
        address += suffix[0]
    if known is None:
        raise NotFoundError(
            f"The topic {topic.name!r} has not met {address}. Crawl it with --seed."
        )
    if page := pages.by_id(tx, [known.lead.id]).get(known.lead.id):
        return known.lead, page
    if known.state in ("queued", "claimed"):
        raise InputError(f"{known.lead.url} is still queued. Crawl again to go on.")
    cause = known.reason or "it is a feed, a sitemap or the description of a search"
    raise InputError(f"{known.lead.url} gave no page to judge: {cause}.")


def check_limit(limit: int, most: int = 1_000_000) -> None:
    if not 1 <= limit <= most:
        raise InputError(f"--limit must lie between 1 and {most:,}.")
