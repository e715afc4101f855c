"""Running topics again, and what has changed since."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from os import environ
from threading import Event
from typing import TYPE_CHECKING

from deepsift.engines.secrets import expand
from deepsift.errors import DeepsiftError, FetchError, InputError
from deepsift.inputs.addresses import refang
from deepsift.results import Change
from deepsift.store import frontier, marks, runs, site_news, site_states, topics
from deepsift.store.folder import Store
from deepsift.text.urls import normalize
from deepsift.workspace import overview, reports
from deepsift.workspace.lookup import check_limit, reading, writing
from deepsift.workspace.options import check_decoded, plan, several

if TYPE_CHECKING:
    from deepsift.crawl.loop import LocalRunner
    from deepsift.report.alerts import Address

log = logging.getLogger(__name__)


def watch(
    store: Store,
    names: Sequence[str],
    addresses: Sequence["Address"],
    runner: AbstractContextManager["LocalRunner"],
    stop: Event,
    on_problem: Callable[[str], None] | None,
) -> list[Change]:
    on_problem = on_problem or log.warning
    with store.database.read() as tx:
        watched, start = [topics.find(tx, name) for name in names], marks.last_id(tx)
    ids = [topic.id for topic in watched]
    proxy = next(filter(None, (topic.settings["proxy"] for topic in watched)), None)
    with runner as opened:
        for problem in _round(store, opened, names, stop):
            on_problem(problem)
    with store.database.write() as tx:
        found = marks.after(tx, ids, start)
        marks.settle(tx, [] if addresses else found)
    if addresses and not stop.is_set():
        _announce(store, ids, addresses, proxy, on_problem)
    return _rows(found)


def changes(store: Store, topic: str, url: str | None, limit: int) -> list[Change]:
    check_limit(limit)
    check_decoded(url or "", "The URL")
    results = "".join((url or "").strip().partition(frontier.RESULTS)[1:])
    if url is not None and (url := normalize(refang(url.strip()))) is None:
        raise InputError("--url needs a whole URL, as `pages` lists them.")
    with reading(store, topic) as (tx, found):
        return _rows(marks.newest(tx, found.id, url and url + results, limit))


def _round(store: Store, runner: "LocalRunner", names: Sequence[str], stop: Event) -> Iterator[str]:
    """Gives what goes wrong. Pages are marked down last, when most is known of the network."""
    from deepsift.crawl import confirming, recheck
    from deepsift.workspace import case_siblings, site_changes

    started, done = time.time(), []
    with store.database.read() as tx:
        start = marks.last_id(tx)
    for name in takewhile(lambda _: not stop.is_set(), names):
        try:
            with writing(store, name) as (tx, topic):
                settings = plan(name, topic.settings, {}).settings
                writer = runner.writer(tx, store, topic.id, settings)
                bare = [*settings.bare_seeds, *site_news.pageless_submissions(tx, topic.id)]
            settings = settings.model_copy(update={"bare_seeds": bare})
            runner.crawl(store, writer, settings, stop, lambda: None, is_round=True)
            done.append(topic)
            with store.database.read() as tx:
                status = overview.status(tx, store, topic)
            if status.error:
                yield f"{name}: {status.error}"
            else:
                for engine, cause in status.engine_failures.items():
                    log.warning("%s: %s: %s", name, engine, cause)
        except DeepsiftError as error:
            yield f"{name}: {error}"
    for topic in done:
        with store.database.write() as tx:
            is_cut_off = recheck.is_cut_off(tx, topic.id, started)
            outage = recheck.conclude(tx, topic.id, started)
            if not is_cut_off:
                site_changes.note_states(tx, topic.id, start)
            elif run := runs.latest(tx, topic.id):
                site_states.withdraw_silence(tx, run.id, started)
            confirming.conclude(tx, topic.id, started, start, is_cut_off=is_cut_off)
        case_siblings.announce(store, topic, start)
        site_changes.note_points(store.database, topic.id, start)
        if outage:
            yield (
                f"{topic.name}: No site answered ({outage}), so no page was marked down. "
                "Check your network."
            )


def _announce(
    store: Store,
    ids: Sequence[int],
    addresses: Sequence["Address"],
    proxy: str | None,
    on_problem: Callable[[str], None],
) -> None:
    """A change stays owed until every address has it, and none gets it twice."""
    from deepsift.report.alerts import send
    from deepsift.report.digest import digest_of

    database, keys = store.database, [address.key for address in addresses]
    for address, key in zip(addresses, keys, strict=True):
        with database.read() as tx:
            news = [each for each in marks.owed(tx, ids) if key not in each.sent_to]
        try:
            if news:
                send(address, digest_of(_rows(news)), proxy and expand(proxy))
        except (FetchError, InputError) as error:
            on_problem(
                f"The digest to {address.label} failed: {error}. "
                "Its changes will go out with the next."
            )
            continue
        with database.write() as tx:
            marks.note_sent(tx, news, key)
    with database.write() as tx:
        marks.settle(tx, [each for each in marks.owed(tx, ids) if {*keys} <= {*each.sent_to}])


def parse_addresses(given: Iterable[str]) -> list["Address"]:
    from deepsift.report.alerts import parse_address

    urls = [*map(str.strip, several(given)), *environ.get("DEEPSIFT_NOTIFY", "").split()]
    return [parse_address(url, number) for number, url in enumerate(dict.fromkeys(urls), 1)]


def _rows(stored: Iterable[marks.StoredChange]) -> list[Change]:
    return [reports.as_row(Change, each) for each in stored]
