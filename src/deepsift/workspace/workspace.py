"""A folder of topics, and everything that can be done with them.

Each method hands its work to a module beside this one. Slow modules are imported on first use.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date, datetime, timedelta
from os import PathLike
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any, Unpack

from deepsift import results
from deepsift.inputs.submissions import Entry
from deepsift.report.captures import compare
from deepsift.sites.stages import Stage
from deepsift.sites.state import SiteOrder
from deepsift.store import audit, site_queries, subjects, writers
from deepsift.store.db.database import Transaction
from deepsift.store.folder import Store
from deepsift.store.topics import Topic
from deepsift.topic.keywords import State
from deepsift.topic.overrides import VerdictValue
from deepsift.workspace import (
    auditing,
    auto_capture,
    capturing,
    case_rows,
    cases,
    crawling,
    credentials,
    diffing,
    explaining,
    exporting,
    lookup,
    removing,
    reports,
    reviewing,
    searching,
    site_listing,
    upkeep,
    watching,
)
from deepsift.workspace.accounts import Accounts
from deepsift.workspace.auditing import AuditEntry, audited
from deepsift.workspace.copying import CopyThreads
from deepsift.workspace.following_up import FollowUps
from deepsift.workspace.options import check_decoded, plan, several
from deepsift.workspace.overview import Overview
from deepsift.workspace.site_listing import Choice

if TYPE_CHECKING:
    from deepsift.workspace.windows import TopicWindows


class Workspace(Overview):
    """The folder `path`, else `$DEEPSIFT_WORKSPACE`, else `./deepsift-data`.

    The first crawl makes it, on SQLite unless `database` is a PostgreSQL URL, which the folder
    then remembers. Any number of processes may use it at once.
    """

    def __init__(
        self, path: str | PathLike[str] | None = None, *, database: str | None = None
    ) -> None:
        super().__init__(path, database=database)
        self._copiers, self._capturer = CopyThreads(), auto_capture.CaptureThread()
        self._follow_ups = FollowUps(self._copiers, self._capturer)
        self.users = Accounts(self._store, self._store_if_any)

    def close(self, *, wait: bool = True) -> None:
        """With `wait`, the captures that verdicts have asked for get half a minute more."""
        if wait:
            self._follow_ups.join()
            self._capturer.finish(wait=True)
        self._follow_ups.close()
        self._capturer.finish(wait=False)
        super().close()

    # Crawling and watching

    def crawl(
        self,
        topic: str,
        *,
        on_progress: Callable[[results.Status], None] | None = None,
        stop: Event | None = None,
        ray: str | None = None,
        workers: int | None = None,
        **options: Any,
    ) -> results.Status:
        """Create the topic or go on with it, until the run ends or `stop` is set.

        With `ray`, a cluster's address, that many `workers` fetch there: by default one a node.
        """
        checked = crawling.checked_plan(existing := self._store_if_any(), topic, options)
        if not (checked.written.seeds or checked.written.engines):
            checked = checked.with_some_source()
        settings = checked.settings
        is_shared = existing.database.is_shared if existing else self._database is not None
        report = crawling.throttled(
            lambda: on_progress(self.status(topic)) if on_progress else None
        )
        with crawling.open_runner(ray, workers, is_shared=is_shared) as runner:
            store = self._store(create=True)
            with store.database.write() as tx:
                writer = runner.writer(tx, store, checked.save(tx).id, settings)
                audit.record(tx, "crawl", topic)
            runner.crawl(store, writer, settings, stop or Event(), report)
        site_listing.catch_up(store, topic)
        return self.status(topic)

    def triage(
        self,
        topic: str,
        sites: Entry | Iterable[Entry] = (),
        *,
        again: bool = False,
        on_progress: Callable[[int, int], None] | None = None,
        stop: Event | None = None,
        **options: Any,
    ) -> list[results.Site]:
        """Visit sites, given as addresses or lists, and the new ones that the topic's sources have.

        Each gets a row, the most suspicious first. `on_progress` is told how many addresses are
        done, and of how many.
        """
        from deepsift.workspace import triaging

        job = triaging.prepare(self._store_if_any(), topic, sites, options)
        store = self._store(create=True)
        visited = triaging.run(store, job, again, stop or Event(), on_progress)
        return triaging.rows(store, job, visited)

    def configure(self, topic: str, **options: Any) -> results.Status:
        """Create the topic or change it, as `crawl` would, and fetch nothing."""
        checked = crawling.checked_plan(self._store_if_any(), topic, options)
        store = self._store(create=True)
        with store.database.write() as tx:
            writers.check_idle(tx, store, checked.save(tx).id)
        return self.status(topic)

    def settings(self, topic: str) -> dict[str, Any]:
        """What the topic remembers, under the names of the options. Secrets read "[hidden]"."""
        with self._reading(topic) as (_, found):
            return credentials.shown(found.settings)

    def set_keywords(self, topic: str, words: Iterable[str], state: State) -> None:
        """Give words a state, adding those that are new. A running crawl soon follows it."""
        crawling.set_keywords(self._store(), topic, words, state)

    def remove_keywords(self, topic: str, words: Iterable[str]) -> None:
        """Forget words. Unlike a rejected one, such a word may be proposed again."""
        crawling.remove_keywords(self._store(), topic, words)

    def stop(self, topic: str) -> None:
        """Ask the topic's crawl to stop, in whichever process it runs. This does not wait."""
        with self._writing(topic) as (tx, found):
            writers.ask_to_stop(tx, found.id)
            audit.record(tx, "stop", topic)

    def check_engines(self, topic: str, **options: Any) -> list[results.EngineCheck]:
        """Ask each engine for the topic's first keyword. `options` apply to this call only."""
        from deepsift.workspace.probing import probe

        with self._reading(topic) as (tx, found):
            words = [each.word for each in subjects.keywords(tx, found.id)]
        stored = {**found.settings, "sources": []}  # none is run, so none of their keys is needed
        return probe(plan(topic, stored, options).settings, [*words, "test"][0])

    def watch(
        self,
        topics: Iterable[str] = (),
        *,
        notify: Iterable[str] = (),
        stop: Event | None = None,
        on_problem: Callable[[str], None] | None = None,
        ray: str | None = None,
        workers: int | None = None,
    ) -> list[results.Change]:
        """One round over these topics, or all, and one digest to each address in `notify`.

        `$DEEPSIFT_NOTIFY` adds addresses. A topic or a digest that fails goes to `on_problem`.
        """
        addresses, store = watching.parse_addresses(notify), self._store()
        names = list(dict.fromkeys(several(topics))) or self.topics()
        runner = crawling.open_runner(ray, workers, is_shared=store.database.is_shared)
        changes = watching.watch(store, names, addresses, runner, stop or Event(), on_problem)
        for name in {*names}.intersection(self.topics()):
            site_listing.catch_up(store, name)
            self._capturer.start(store, name)
        return changes

    def listening(
        self, topics: Iterable[str] = (), *, on_problem: Callable[[str], None] | None = None
    ) -> AbstractContextManager[None]:
        """Within `with`, these topics' streams, or all, are listened to for their next rounds."""
        from deepsift.workspace.listening import listening

        return listening(self._store(), several(topics), on_problem)

    # Listings

    def windows(self, topic: str) -> "TopicWindows":
        """The long listings, filtered, sorted and counted in the database."""
        from deepsift.workspace.windows import TopicWindows

        return TopicWindows(self._store(), topic)

    def harvest(self, topic: str) -> list[results.HarvestPoint]:
        """How the kept pages grew with the fetched ones, in up to a hundred steps."""
        with self._reading(topic) as (tx, found):
            return reports.harvest(tx, found)

    def pages(self, topic: str) -> Iterator[results.KeptPage]:
        """The pages on topic, the surest first."""
        with self._reading(topic) as (tx, found):
            yield from reports.kept_pages(tx, found)

    def records(self, topic: str) -> Iterator[results.KeptRecord]:
        """The listings and posts on topic, the surest first."""
        with self._reading(topic) as (tx, found):
            yield from reports.kept_records(tx, found)

    def forms(self, topic: str) -> list[results.FoundForm]:
        """Each form found, with the queries sent through it and their yield."""
        with self._reading(topic) as (tx, found):
            return list(reports.found_forms(tx, found))

    def sites(
        self,
        topic: str,
        *,
        all: bool = False,
        state: str | None = None,
        verdict: str | None = None,
        since: date | None = None,
        group: str | None = None,
        find: str | None = None,
        sort: SiteOrder = "kept",
        limit: int | None = None,
        offset: int = 0,
    ) -> list[results.Site]:
        """The sites with a page, or `all`. `since` admits those that are new or changed state."""
        choice = Choice(state=state, verdict=verdict, since=since, group=group, find=find)
        with site_listing.reading(self._store(), topic) as (tx, found):
            among = site_listing.site_filter(found, choice, every=all)
            return site_listing.sites(tx, found, among, sort, limit, offset)

    def count_sites(self, topic: str, *, all: bool = False, **choice: Unpack[Choice]) -> int:
        """How many `sites` lists, given the same filters."""
        with site_listing.reading(self._store(), topic) as (tx, found):
            return site_queries.count(tx, site_listing.site_filter(found, choice, every=all))

    def inbox(
        self,
        topic: str,
        *,
        fold: bool = True,
        sort: SiteOrder = "score",
        limit: int | None = None,
        offset: int = 0,
        **choice: Unpack[Choice],
    ) -> list[results.InboxEntry]:
        """The sites that await a verdict, the best first. With `fold`, one stands for a group."""
        with site_listing.reading(self._store(), topic) as (tx, found):
            return site_listing.inbox(tx, found, choice, sort, limit, offset, fold)

    def count_inbox(self, topic: str, *, fold: bool = True, **choice: Unpack[Choice]) -> int:
        """How many entries `inbox` has or, without `fold`, how many sites they stand for."""
        with site_listing.reading(self._store(), topic) as (tx, found):
            return site_queries.count(tx, site_listing.inbox_filter(found, choice), fold=fold)

    def site(self, topic: str, site: str) -> results.SiteDetail:
        """One site, with its pages, its history and the URLs that gave no page."""
        with site_listing.reading(self._store(), topic) as (tx, found):
            return site_listing.detail(tx, found, site)

    def keywords(self, topic: str) -> list[results.Keyword]:
        with self._reading(topic) as (tx, found):
            return reports.keywords(tx, found)

    def changes(
        self, topic: str, *, url: str | None = None, limit: int = 1000
    ) -> list[results.Change]:
        """The newest first."""
        return watching.changes(self._store(), topic, url, limit)

    def diff(self, topic: str, url: str, *, until: datetime | None = None) -> results.PageDiff:
        """How a page's latest version, or the latest by `until`, differs from the one before."""
        with self._reading(topic) as (tx, found):
            return diffing.diff(tx, found, url, until)

    def contacts(self, topic: str, *, site: str | None = None) -> list[results.Contact]:
        """The points that kept pages and records have advertised, those on most sites first."""
        from deepsift.workspace.grouping import contacts

        return contacts(self._store(), topic, site)

    def similar(self, topic: str, site: str, *, limit: int = 100) -> list[results.SimilarSite]:
        """The sites that share signals, contact points or texts with one, the most alike first."""
        from deepsift.workspace.resembling import similar

        return similar(self._store(), topic, site, limit)

    def queries(self, topic: str) -> list[results.EngineQuery]:
        """What the engines were asked, the most fruitful first, then the best that still wait."""
        from deepsift.workspace.queries import listed

        return listed(self._store(), topic)

    def signals(
        self,
        topic: str,
        *,
        site: str | None = None,
        value: str | None = None,
        limit: int | None = None,
    ) -> list[results.FoundSignal]:
        """The ids, icons and servers that sites have shown, those on most sites first."""
        from deepsift.workspace.signals import signals

        return signals(self._store(), topic, site, value, limit)

    @audited("value undo")
    def dismiss(self, topic: str, value: str, *, undo: bool = False) -> list[results.Dismissal]:
        """Make a signal or a contact point tie nothing, or `undo` that. Returns what was meant."""
        from deepsift.workspace.signals import dismiss

        return dismiss(self._store(), topic, value, undo=undo)

    def dismissals(self, topic: str) -> list[results.Dismissal]:
        """The newest first."""
        from deepsift.workspace.signals import dismissed

        return dismissed(self._store(), topic)

    def campaigns(self, topic: str) -> list[results.Campaign]:
        """The groups of sites that seem to be run together, the largest first."""
        from deepsift.workspace.grouping import all_campaigns

        return all_campaigns(self._store(), topic)

    def campaign(self, topic: str, id: int) -> results.Campaign:
        """An id that was merged into another campaign leads to that one."""
        from deepsift.workspace.grouping import campaign

        return campaign(self._store(), topic, id)

    def search(
        self,
        query: str,
        *,
        topic: str | None = None,
        expand: bool = True,
        without: Iterable[str] = (),
        site: str | None = None,
        language: str | None = None,
        since: date | None = None,
        until: date | None = None,
        verdict: str | None = None,
        limit: int = 20,
    ) -> results.Results:
        """The kept pages that match best. `without` names words that must not widen the query."""
        lookup.check_limit(limit)
        check_decoded(f"{query} {language}", "The query")
        among = searching.filters(site, language, since, until, verdict)
        return searching.search(
            self._store(), query, topic, among, widen=expand, without=several(without), limit=limit
        )

    # Who can act

    def lookup(
        self,
        topic: str,
        site: str,
        *,
        rdap: str | None = None,
        refresh: bool = False,
        **options: Any,
    ) -> results.Lookup:
        """Ask RDAP and DNS for a site's age, registrar, host and abuse desks, unless they are kept.

        `rdap` is remembered. `resolver`, `proxy`, `allow_net`, `delay` and `timeout` are the
        topic's, unless they are given for this call.
        """
        from deepsift.workspace.looking_up import only

        return only(self.lookup_sites(topic, [site], rdap=rdap, refresh=refresh, **options), site)

    def lookup_sites(
        self,
        topic: str,
        sites: Iterable[str] = (),
        *,
        inbox: bool = False,
        refresh: bool = False,
        on_progress: Callable[[int, int], None] | None = None,
        stop: Event | None = None,
        **options: Any,
    ) -> list[results.Lookup]:
        """As `lookup`, for these sites and, with `inbox`, all that await a verdict."""
        from deepsift.workspace.looking_up import ask

        names = several(sites) + [a.site for a in (self.inbox(topic, fold=False) if inbox else ())]
        return ask(
            self._store(),
            topic,
            names,
            options,
            refresh=refresh,
            on_progress=on_progress,
            stop=stop,
        )

    def lookups(self, topic: str, *, site: str | None = None) -> list[results.Lookup]:
        """The look-ups that are kept, the youngest domain first. Nobody is asked."""
        from deepsift.workspace.looking_up import stored

        return stored(self._store(), topic, site)

    # Reviewing

    def review(self, topic: str, *, limit: int = 20) -> list[results.PageSummary]:
        """The pages on which a verdict would teach the most: the doubtful ones, of many sites."""
        with self._reading(topic) as (tx, found):
            return reviewing.queue(tx, found, limit)

    def page(self, topic: str, url: str) -> results.PageDetail:
        """All that the topic holds on a fetched page, kept or not."""
        with self._reading(topic) as (tx, found):
            return reviewing.page_detail(tx, found, url)

    def why(self, topic: str, url: str) -> results.Explanation:
        """Why a fetched page was kept or discarded, and by which path it was found."""
        with self._reading(topic) as (tx, found):
            return explaining.explain(tx, found, url)

    def give_verdict(
        self,
        topic: str,
        verdict: VerdictValue,
        *,
        url: str | None = None,
        site: str | None = None,
        note: str = "",
        label: str | None = None,
        seen: int | None = None,
        wait: bool = True,
    ) -> results.Verdict:
        """Judge one page or a whole site. The verdict is logged, and the judge learns from it.

        Pages that it keeps get their copies. Without `wait`, all that follows in the background.
        It is refused if the same has a verdict with an id above `seen`.
        """
        with self._writing(topic) as (tx, found):
            given = reviewing.add_verdict(tx, found, verdict, url, site, note, label, seen)
            auto_capture.request(tx, found, [given])
        self.follow_up(topic, wait=wait)
        return reviewing.verdict_row(given)

    def give_verdicts(
        self,
        topic: str,
        verdict: VerdictValue,
        *,
        sites: Iterable[str] = (),
        group: str | None = None,
        note: str = "",
        label: str | None = None,
        seen: int | None = None,
        wait: bool = True,
    ) -> list[results.Verdict]:
        """Judge these sites, and those of a group that await a verdict. One undo takes all back."""
        names = several(sites)
        site_listing.catch_up(self._store(), topic)
        with self._writing(topic) as (tx, found):
            given = reviewing.add_site_verdicts(tx, found, verdict, names, group, note, label, seen)
            auto_capture.request(tx, found, given)
        self.follow_up(topic, wait=wait)
        return list(map(reviewing.verdict_row, given))

    def undo_verdict(
        self, topic: str, id: int | None = None, *, wait: bool = True
    ) -> results.Verdict:
        """Withdraw a verdict, by default the latest that stands, and any given together with it."""
        with self._writing(topic) as (tx, found):
            undone = reviewing.undo_verdict(tx, found, id)
        self.follow_up(topic, wait=wait)
        return reviewing.verdict_row(undone[-1])

    def follow_up(self, topic: str, *, wait: bool = True) -> None:
        """Learn from the verdicts that are still pending, and start their copies and captures."""
        self._follow_ups.run(self._store(), topic, wait=wait)

    def verdicts(self, topic: str) -> list[results.Verdict]:
        """The log, the newest first."""
        with self._reading(topic) as (tx, found):
            return reviewing.verdict_log(tx, found)

    def exclude(self, topic: str, domains: Iterable[str], *, undo: bool = False) -> list[str]:
        """Neither visit nor show these domains, or `undo` that. Returns all that are excluded."""
        given = several(domains)  # before the lock is taken, as it may be read from this workspace
        with self._writing(topic) as (tx, found):
            return reviewing.exclude(tx, found, given, undo=undo)

    # Cases

    def case(
        self,
        name: str,
        *,
        topic: str | None = None,
        sites: Iterable[str] = (),
        campaign: int | None = None,
        note: str | None = None,
        owner: str | None = None,
        stage: Stage | None = None,
        at: datetime | None = None,
        due_days: float | None = None,
        remove: bool = False,
    ) -> results.Case:
        """Make or extend a case by naming sites or a campaign. Its name alone only reads it.

        `stage` is for the named sites, or else for all, and `at` dates it. `remove` takes them out.
        """
        named = tuple(several(sites))
        edit = cases.CaseEdit(topic, named, campaign, note, owner, stage, at, due_days, remove)
        return cases.case(self._store(), name, edit)

    def cases(self) -> list[results.CaseSummary]:
        """The newest first."""
        with self._store().database.read() as tx:
            return case_rows.summaries(tx)

    def case_sites(self, topic: str, *, site: str | None = None) -> list[results.CaseSite]:
        """The topic's sites that cases hold."""
        with self._reading(topic) as (tx, found):
            return case_rows.of_topic(tx, found, site)

    def overdue(self) -> list[results.CaseSite]:
        """The reported sites that are still up after their case's `due_days`, the oldest first."""
        with self._store().database.read() as tx:
            return case_rows.overdue(tx)

    def takedown_times(self) -> list[results.TakedownTime]:
        """The median time from report to takedown, for each registrar and host."""
        with self._store().database.read() as tx:
            return case_rows.takedown_times(tx)

    @audited("name")
    def export_case(self, name: str, out: str | PathLike[str]) -> None:
        """Write a ZIP file for another workspace. It holds the notes, and is no report."""
        from deepsift.workspace.case_files import export

        export(self._store(), name, Path(out).expanduser())

    @audited("name")
    def import_case(self, file: str | PathLike[str], *, name: str | None = None) -> results.Case:
        """Add what is new in an exported case, and any topic that it needs. All or nothing."""
        from deepsift.workspace.case_files import load

        return self.case(load(lambda: self._store(create=True), Path(file).expanduser(), name))

    def delete_case(self, name: str) -> None:
        """Delete a case and its timeline. Its sites stay in their topics."""
        cases.delete(self._store(), name)

    # Reporting

    @audited("site")
    def takedown(
        self,
        topic: str,
        site: str,
        out: str | PathLike[str],
        *,
        reporter: str | None = None,  # "Org <address>", which is remembered
        language: str | None = None,
        timestamp: str | None = None,  # the URL of an RFC 3161 authority
        rdap: str | None = None,
    ) -> results.Takedown:
        """Write to the folder `out` a draft for each party that can act, with the evidence."""
        from deepsift.workspace import takedowns

        plan = takedowns.prepare(self._store(), topic, site, out, reporter, language, timestamp)
        if any(a.site == plan.site and not a.given_up for a in self.pending_captures(topic)):
            self.capture_pending(topic, retry=False)  # the verdict may be only seconds old
        return takedowns.write(self._store(), plan, self.lookup(topic, plan.site, rdap=rdap))

    def letterhead(self) -> results.Letterhead:
        """The remembered reporter, and the languages that have a template."""
        from deepsift.workspace.letterhead import letterhead

        return letterhead(self._store())

    def template(self, language: str = "en") -> str:
        """The wording of the drafts, in Jinja."""
        from deepsift.workspace.letterhead import template

        return template(self._store(), language)

    @audited("language")
    def set_template(self, language: str, text: str | None) -> None:
        """Replace a template or add one. None goes back to Deepsift's own."""
        from deepsift.workspace.letterhead import set_template

        set_template(self._store(), language, text)

    # Captures

    @audited("url")
    def capture(
        self,
        topic: str,
        url: str,
        *,
        device: results.Device = "desktop",
        language: str | None = None,
        referrer: str | None = None,
        **options: Any,
    ) -> results.Capture:
        """Save any page as this visitor's browser shows it. `options` apply to this call only."""
        return capturing.capture(self._store(), topic, url, device, language, referrer, options)

    def captures(
        self, topic: str, *, site: str | None = None, limit: int | None = None
    ) -> list[results.Capture]:
        """The newest first. `site` admits those that began or ended there."""
        return capturing.captures(self._store(), topic, site, limit)

    def get_capture(self, topic: str, id: int) -> results.Capture:
        with self._reading(topic) as (tx, found):
            return capturing.find(tx, found, id)

    def capture_screenshot(self, topic: str, id: int) -> bytes:
        """The whole page, as JPEG."""
        return capturing.view(self._store(), topic, id, "screenshot")

    def capture_dom(self, topic: str, id: int) -> str:
        """The page as its scripts left it. Unlike a saved copy, it is not made harmless."""
        return capturing.view(self._store(), topic, id, "dom").decode()

    def compare_captures(self, topic: str, first: int, second: int) -> results.CaptureComparison:
        return compare(self.get_capture(topic, first), self.get_capture(topic, second))

    def pending_captures(self, topic: str) -> list[results.PendingCapture]:
        """Those that verdicts have asked for, and that are not made yet."""
        return auto_capture.pending(self._store(), topic)

    def capture_pending(
        self, topic: str, *, wait: bool = True, retry: bool = True
    ) -> list[results.PendingCapture]:
        """Make them, and with `retry` those that have failed too. Returns what is left."""
        if retry:
            auto_capture.retry(self._store(), topic)
        if wait:
            auto_capture.drain(self._store(), topic, Event())
            self._capturer.join()
        else:
            self._capturer.start(self._store(), topic)
        return self.pending_captures(topic)

    # Exporting

    @audited("format listing site campaign case internal")
    def export(
        self,
        topic: str,
        out: str | PathLike[str],
        *,
        format: str | None = None,  # jsonl, csv, xlsx, warc or evidence; else by the suffix
        listing: str = "pages",  # or records, sites, contacts, campaigns, verdicts, keywords
        site: str | None = None,
        campaign: int | None = None,
        case: str | None = None,
        all: bool = False,  # of sites: also those with no page
        internal: bool = False,  # of evidence: with notes, scores and queries
        timestamp: str | None = None,  # of evidence: the URL of an RFC 3161 authority
    ) -> int:
        """Write a file, and return how many rows or archived pages it holds. Evidence is a .zip."""
        part = exporting.Selection(site, campaign, case, all)
        return exporting.export(
            self._store(), topic, out, format, listing, part, internal=internal, timestamp=timestamp
        )

    @audited("format listing site campaign case", action="export")
    def export_lines(
        self,
        topic: str,
        *,
        format: str = "jsonl",
        listing: str = "pages",
        site: str | None = None,
        campaign: int | None = None,
        case: str | None = None,
        all: bool = False,
    ) -> Iterator[str]:
        """A listing as JSON Lines or CSV, row by row and without line ends."""
        part = exporting.Selection(site, campaign, case, all)
        return exporting.export_lines(self._store(), topic, format, listing, part)

    @audited("format", once_in=timedelta(days=1))
    def blocklist(self, format: str, *, topic: str | None = None) -> str:
        """The confirmed sites of one topic, or of all, as `hosts`, `adblock` or `rpz`."""
        return exporting.blocklist(self._store(), format, topic)

    def missing_copies(
        self,
        topic: str,
        *,
        site: str | None = None,
        campaign: int | None = None,
        case: str | None = None,
    ) -> list[results.MissingCopy]:
        """The pages of which a WARC file or a bundle can hold only the judged text."""
        return exporting.missing_copies(
            self._store(), topic, exporting.Selection(site, campaign, case)
        )

    def saved_copy(self, topic: str, url: str) -> str:
        """The archived page as HTML that runs nothing, loads nothing and links nowhere."""
        return exporting.saved_copy(self._store(), topic, url)

    def screenshot(self, topic: str, url: str) -> bytes:
        """The image of a kept page that was rendered in the browser."""
        return exporting.screenshot(self._store(), topic, url)

    # Upkeep

    @audited("site")
    def delete(self, topic: str, *, site: str | None = None) -> results.Removal:
        """Remove a topic for good, or one of its sites, which is then excluded.

        What a case holds is refused.
        """
        store, name = self._store(), None if site is None else removing.whole_site(site)
        with self._follow_ups.paused(topic):
            return removing.delete(store, topic, name)

    @audited("older_than max_bytes", unless="dry_run")
    def prune(
        self,
        *,
        older_than: timedelta | None = None,
        max_bytes: int | None = None,
        dry_run: bool = False,
    ) -> results.Removal:
        """Remove what is too old, then the least needed until the workspace fits.

        Judged versions stay, as do cases' sites and topics that are being crawled. If it cannot be
        made to fit, nothing is removed, and `least_bytes` says what would do. A `dry_run` reports.
        """
        return removing.prune(self._store(), older_than, max_bytes, dry_run=dry_run)

    def audit(
        self,
        *,
        author: str | None = None,
        topic: str | None = None,
        limit: int = 100,
        offset: int = 0,
    ) -> list[AuditEntry]:
        """Who changed or exported what, the newest first."""
        return auditing.entries(self._store(), author, topic, limit, offset)

    def check(self, *, repair: bool = False) -> list[results.Fault]:
        """What is wrong with the database, the archive and the index. Crawls may run meanwhile.

        `repair` rebuilds the index, clears what killed commands left, and queues the pages whose
        copies are lost.
        """
        return upkeep.check(self._store(), repair=repair)

    def move(self, database: str) -> None:
        """Take the whole workspace from SQLite to the empty PostgreSQL database at this URL.

        The old file goes to the folder `set-aside`. A workspace that is on PostgreSQL already is
        only pointed at the URL, which must hold its data.
        """
        moved = upkeep.move(self.path, self._store, database)
        with self._opening:
            self.close(wait=False)
            self._opened, self._database = moved, database

    def _store_if_any(self) -> Store | None:
        return self._store() if Store.exists(self.path) else None

    def _writing(self, topic: str) -> AbstractContextManager[tuple[Transaction, Topic]]:
        return lookup.writing(self._store(), topic)
