"""Runs a topic's sources before its crawl, and its enrichers after it."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import EntryPoint
from threading import Event

from deepsift.crawl.context import CrawlContext
from deepsift.engines.secrets import expand, secrets_of, values_in, without_secrets
from deepsift.errors import FetchError, InputError, PluginError, Reason
from deepsift.inputs.addresses import parse_url
from deepsift.net.client import Client, follow
from deepsift.net.guard import Guard
from deepsift.net.messages import Request, Response
from deepsift.net.pacer import Pacer
from deepsift.plugins import (
    Context,
    Enricher,
    KeptSite,
    Role,
    Signal,
    Source,
    SourceLead,
    contained,
    installed,
    is_built_in,
)
from deepsift.store import runs, signals, topics
from deepsift.text.urls import host_of, normalize
from deepsift.topic.leads import Lead

_SAVE_EVERY = 0.5  # seconds
_LONGEST_TEXT = 1000


class SeedSource:
    async def discover(self, context: Context) -> AsyncIterator[SourceLead]:
        for url in context.seeds:
            yield SourceLead(url)


class ServerEnricher:
    async def enrich(self, site: KeptSite, context: Context) -> AsyncIterator[Signal]:
        for address, seen_at in site.addresses.items():
            yield Signal("address", address, seen_at)


def run_plugins(crawl: CrawlContext, role: Role, stop: Event) -> None:
    """Our own always run, and contact nobody. Others run only if the topic names them."""
    points = installed(role)
    for text in [*(a for a in points if is_built_in(points[a])), *crawl.options.sources]:
        if point := points.get(kind := text.partition("=")[0]):
            asyncio.run(_PluginRun(crawl, point, text).run(role, stop))
        elif role == "source" and kind not in installed("enricher"):
            crawl.failures[kind] = "No such plug-in is installed. Install it, or change --source."
    if crawl.failures:
        with crawl.transaction() as tx:
            known = runs.get(tx, crawl.run).engine_failures
            runs.update(tx, crawl.run, engine_failures={**known, **crawl.failures})


class _PluginClient(Client):
    """A plug-in has an engine budget of its own, so that it can neither starve nor be starved."""

    def __init__(self, crawl: CrawlContext, charge: Callable[[], None]) -> None:
        options = crawl.options
        super().__init__(Guard(options.allow_net), timeout=options.timeout, proxy=options.proxy)
        self._crawl, self._charge, self._pacer = crawl, charge, Pacer(options.delay)

    async def send(self, request: Request) -> Response:
        host = host_of(normalize(request.url) or parse_url(request.url).href)
        if self._crawl.url_filter.is_excluded(host):
            raise FetchError(Reason("excluded"))
        self._charge()
        self._pacer.hold(host, self._crawl.pacer.ready_at(host))
        try:
            async with self._pacer.turn(host):
                return await super().send(request)
        finally:
            self._crawl.pacer.hold(host, self._pacer.ready_at(host))


class _PluginRun:
    def __init__(self, crawl: CrawlContext, point: EntryPoint, text: str) -> None:
        self._crawl, self._point, self._text = crawl, point, text
        self._client = _PluginClient(crawl, self._charge)
        self._name = f"{point.group} {without_secrets(text)}"
        self._leads: list[Lead] = []  # these two wait to be saved
        self._signals: dict[int, list[Signal]] = {}
        with crawl.store.database.read() as tx:
            words = [a.word for a in topics.keywords(tx, crawl.topic) if a.state == "accepted"]
            self._state = topics.plugin_state(tx, crawl.topic, self._name)
        self._context = Context(
            where=expand(text.partition("=")[2]),
            keywords=words,
            seeds=list(crawl.options.seeds),
            state=json.loads(self._state),
            budget=0 if is_built_in(point) else crawl.options.engine_budget,
            send=partial(follow, self._client),
        )

    async def run(self, role: Role, stop: Event) -> None:
        """Saving also renews the lease, and learns of a request to stop."""
        async with self._client:
            task = asyncio.create_task(self._discover() if role == "source" else self._enrich())
            while not task.done():
                await asyncio.wait([task], timeout=_SAVE_EVERY)
                self._save()
                if (stop.is_set() or self._crawl.writer.must_stop) and not is_built_in(self._point):
                    task.cancel()
            with suppress(asyncio.CancelledError):
                task.result()

    async def _discover(self) -> None:
        with self._alone():
            source: Source = self._point.load()()
            async for found in source.discover(self._context):
                with self._alone():
                    self._leads.append(self._lead(found))
                await asyncio.sleep(0)  # or a source that never waits could not be stopped

    def _lead(self, found: SourceLead) -> Lead:
        if found.url in self._crawl.options.seeds:
            return Lead(found.url, "seed", discovered_by="seed")
        if (url := normalize(parse_url(found.url).href)) is None:
            raise InputError(f"{found.url[:200]!r} is not a web address.")
        return Lead(url, "source", _storable(found.text), discovered_by=self._point.name)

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
                self._point.name, _storable(secrets.hide_in_message(str(error)))
            )

    def _save(self) -> None:
        crawl, before = self._crawl, self._state
        with self._alone():
            self._state = json.dumps(self._context.state)
        with crawl.writing() as tx:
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
