"""Runs a topic's sources before its crawl, and its enrichers after it."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import EntryPoint
from threading import Event
from typing import Any

from deepsift.crawl.context import CrawlContext
from deepsift.engines.secrets import expand, secrets_of, values_in, without_secrets
from deepsift.errors import FetchError, InputError, PluginError, Reason
from deepsift.inputs.addresses import is_bare, parse_url
from deepsift.net.client import Client, follow
from deepsift.net.guard import Guard
from deepsift.net.lookups import NameServer
from deepsift.net.messages import Request, Response
from deepsift.net.pacer import Pacer
from deepsift.net.proxies import Proxies
from deepsift.options import CrawlOptions
from deepsift.plugins import (
    Context,
    Enricher,
    KeptSite,
    Role,
    Signal,
    Source,
    SourceLead,
    always_runs,
    contained,
    installed,
    is_built_in,
)
from deepsift.store import roles, runs, signals, sources, subjects, topics, verdicts
from deepsift.store.db.database import Database
from deepsift.text.urls import host_of, normalize, origin_of, site_of_url
from deepsift.topic.leads import Lead
from deepsift.topic.name_score import NameScorer

_SAVE_EVERY = 0.5  # seconds
_LONGEST_TEXT = 1000
_ADDRESS = re.compile(r"(?:\w+:)?(?:http|ws)(s?://.*)", re.IGNORECASE)


class SeedSource:
    async def discover(self, context: Context) -> AsyncIterator[SourceLead]:
        for url in context.seeds:
            yield SourceLead(url)


class ServerEnricher:
    async def enrich(self, site: KeptSite, context: Context) -> AsyncIterator[Signal]:
        for address, seen_at in site.addresses.items():
            yield Signal("address", address, seen_at)


def run_plugins(crawl: CrawlContext, role: Role, stop: Event, *, in_triage: bool = False) -> None:
    """A triage leaves the topic's seeds alone, and follows no source's find further than others."""
    points, named = installed(role), list(dict.fromkeys(crawl.options.sources))
    for name, point in points.items():
        if always_runs(point) and not in_triage:
            asyncio.run(_PluginRun(crawl, point, name, {}).run(role, stop))
    kinds = [text.partition("=")[0] for text in named]
    known = (
        knowledge(crawl.store.database, crawl.topic, crawl.options) if points.keys() & kinds else {}
    )
    counts = {}
    for text, kind in zip(named, kinds, strict=True):
        if kind in points:
            label = kind if kinds.count(kind) == 1 else without_secrets(text)
            plugin = _PluginRun(crawl, points[kind], text, known, label, in_triage=in_triage)
            counts[label] = asyncio.run(plugin.run(role, stop))
        elif role == "source" and kind not in installed("enricher"):
            crawl.failures[kind] = "No such plug-in is installed. Install it, or change --source."
    if role == "source" and counts:
        with crawl.transaction() as tx:
            sources.resume(tx, crawl.topic, kinds)
            topics.save_source_counts(tx, crawl.topic, counts)
        crawl.expect_found()
    if crawl.failures:
        with crawl.transaction() as tx:
            earlier = runs.get(tx, crawl.run).engine_failures
            runs.update(tx, crawl.run, engine_failures={**earlier, **crawl.failures})


def knowledge(database: Database, topic: int, options: CrawlOptions) -> dict[str, Any]:
    """The fields of a `Context` that say what the topic looks for."""
    brands, official = tuple(options.brand), tuple(options.official)
    with database.read() as tx:
        words = [a.word for a in subjects.keywords(tx, topic) if a.state == "accepted"]
        rulings = verdicts.overrides(tx, topic)
        judged = {a: b for a, b in rulings.sites.items() if not rulings.role(a)}
        confirmed = tuple(site for site in judged if judged[site] == "relevant")
        shown = tuple(Signal(*key) for key in sources.own_signals(tx, topic, confirmed))
    rejected = [site for site in judged if judged[site] == "irrelevant"]
    scorer = NameScorer(brands, official, words, confirmed, rejected)
    names = {"brands": brands, "official": official, "labels": tuple(scorer.labels)}
    return names | {"confirmed": confirmed, "signals": shown, "score": scorer.score}


def state_name(group: str, text: str) -> str:
    return f"{group} {without_secrets(text)}"


class _PluginClient(Client):
    """A plug-in has an engine budget of its own, so that it can neither starve nor be starved."""

    def __init__(self, crawl: CrawlContext, charge: Callable[[], None], home: str) -> None:
        """The user has named the address in `home`, so it is trusted as an engine's is."""
        options, guard = crawl.options, Guard(crawl.options.allow_net)
        trusted = [f"http{match[1]}"] if (match := _ADDRESS.fullmatch(home)) else []
        super().__init__(guard, timeout=options.timeout, proxy=options.proxy, trusted=trusted)
        self._crawl, self._charge, self._pacer = crawl, charge, Pacer(options.delay)

    def _admit(self, url: str) -> str:
        host = host_of(normalize(url) or parse_url(url).href)
        if self._crawl.url_filter.is_excluded(host):
            raise FetchError(Reason("excluded"))
        self._charge()
        return host

    @asynccontextmanager
    async def listen(self, address: str) -> AsyncIterator[AsyncIterator[bytes]]:
        self._admit(address)
        async with super().listen(address) as messages:
            yield messages

    async def send(self, request: Request) -> Response:
        host = self._admit(request.url)
        self._pacer.hold(host, self._crawl.pacer.ready_at(host))
        try:
            async with self._pacer.turn(host):
                return await super().send(request)
        finally:
            self._crawl.pacer.hold(host, self._pacer.ready_at(host))


class _PluginRun:
    def __init__(
        self,
        crawl: CrawlContext,
        point: EntryPoint,
        text: str,
        known: Mapping[str, Any],
        label: str = "",
        *,
        in_triage: bool = False,
    ) -> None:
        self._crawl, self._point, self._text, self._label = crawl, point, text, label
        self._triages = in_triage or is_built_in(point)
        options, where = crawl.options, expand(text.partition("=")[2])
        self._client = _PluginClient(crawl, self._charge, where if is_built_in(point) else "")
        self._names = NameServer(options.resolver, timeout=options.timeout)
        self._would_leak = bool(Proxies(options.proxy)) and not options.resolver
        self._trusted = roles.by_site(options.stored())
        self._name = state_name(point.group, text)
        self._leads: list[Lead] = []  # these two wait to be saved
        self._signals: dict[int, list[Signal]] = {}
        with crawl.store.database.read() as tx:
            words = [a.word for a in subjects.keywords(tx, crawl.topic) if a.state == "accepted"]
            self._state = topics.plugin_state(tx, crawl.topic, self._name)
        self._context = Context(
            where=where,
            keywords=words,
            seeds=list(crawl.options.seeds),
            state={} if crawl.prioritizer.repeats else json.loads(self._state),
            budget=options.engine_budget,
            send=partial(follow, self._client),
            resolve=self._resolve,
            listen=self._client.listen,
            **known,
        )

    async def run(self, role: Role, stop: Event) -> dict[str, int]:
        """Returns its counts. Saving also renews the lease, and learns of a request to stop."""
        async with self._client:
            task = asyncio.create_task(self._discover() if role == "source" else self._enrich())
            while not task.done():
                await asyncio.wait([task], timeout=_SAVE_EVERY)
                self._save()
                if (stop.is_set() or self._crawl.writer.must_stop) and not always_runs(self._point):
                    task.cancel()
            with suppress(asyncio.CancelledError):
                task.result()
        counts = dict(self._context.counts)
        return {"found": 0} | {_storable(str(a)): b for a, b in counts.items() if type(b) is int}

    async def _discover(self) -> None:
        with self._alone():
            source: Source = self._point.load()()
            async for found in source.discover(self._context):
                with self._alone():
                    self._take(found)
                await asyncio.sleep(0)  # or a source that never waits could not be stopped

    def _take(self, found: SourceLead) -> None:
        counts = self._context.counts
        if always_runs(self._point):
            self._leads.append(Lead(found.url, "seed", discovered_by="seed"))
        elif (url := self._address(found.url.removeprefix("*."))) is None:
            counts["unreadable"] += 1
            if not is_built_in(self._point):  # whose services are known to give some
                raise InputError(f"{found.url[:200]!r} is not a web address.")
        elif site_of_url(url) in self._trusted:
            counts["own"] += 1
        else:
            counts["found"] += 1
            lead = Lead(url, "source", _storable(found.text), discovered_by=self._point.name)
            for each in dict.fromkeys([url, f"{origin_of(url)}/" if self._triages else url]):
                self._leads.append(replace(lead, url=each, for_triage=self._triages))
            self._crawl.found.add(url)

    def _address(self, text: str) -> str | None:
        try:
            url = normalize(parse_url(text).href)
        except InputError:
            return None
        if url and is_bare(text):
            self._crawl.url_filter.guess([url])
        return url

    async def _resolve(self, name: str) -> list[str]:
        if self._would_leak:
            raise PluginError(
                "its DNS look-ups would go around the proxy, so none was made. "
                "Name a DNS server that may see them with --resolver HOST[:PORT]."
            )
        return await self._names.addresses(name)

    async def _enrich(self) -> None:
        """A site at which it fails is due again in the next run."""
        with self._crawl.store.database.read() as tx:
            due = signals.due(tx, self._crawl.topic, self._point.name)
        with self._alone():
            enricher: Enricher = self._point.load()()
            for id, site in due.items():
                with self._alone():
                    found = enricher.enrich(site, self._context)
                    self._signals[id] = [_checked(each) async for each in found]
                await asyncio.sleep(0)

    def _charge(self) -> None:
        if self._context.budget <= 0:
            raise PluginError("its requests are used up. Crawl again, or raise --engine-budget.")
        self._context.budget -= 1

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """A failure shows in the status, as an engine's does, and the crawl goes on."""
        try:
            with contained(self._point):
                yield
        except PluginError as error:
            secrets = secrets_of([self._text])
            secrets.add(*values_in(self._text))
            self._crawl.failures.setdefault(
                self._label, _storable(secrets.hide_in_message(str(error)))
            )

    def _save(self) -> None:
        crawl, before = self._crawl, self._state
        with self._alone():
            self._state = json.dumps(self._context.state)
        with crawl.writing() as tx:
            for host in sources.take_put_by(tx, crawl.topic, self._name):
                self._take(SourceLead(host))
            crawl.prioritizer.take(tx, self._leads)
            signals.save_enriched(tx, crawl.topic, self._point.name, self._signals)
            if self._state != before:
                topics.save_plugin_state(tx, crawl.topic, self._name, self._state)
        self._leads.clear()
        self._signals.clear()


def _checked(signal: Signal) -> Signal:
    """What the database would refuse must fail as the plug-in's fault."""
    seen_at = None if signal.seen_at is None else signal.seen_at.astimezone()
    return Signal(_storable(signal.kind), _storable(signal.value), seen_at)


def _storable(text: str) -> str:
    return text[:_LONGEST_TEXT].encode(errors="replace").decode()
