"""What leaves the workspace: tables, archives, evidence and saved copies."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from os import PathLike
from pathlib import Path
from typing import IO, Any

from deepsift.errors import InputError, NotFoundError
from deepsift.report.files import replacing
from deepsift.report.gaps import Gap, notice
from deepsift.report.rows import as_json, csv_lines, names_of
from deepsift.results import (
    Campaign,
    Contact,
    KeptPage,
    KeptRecord,
    Keyword,
    MissingCopy,
    Site,
    Verdict,
)
from deepsift.store import exports, pages
from deepsift.store.archive import Location, read_view
from deepsift.store.db.database import Transaction
from deepsift.store.folder import OWN_FILES
from deepsift.text.urls import site_of, site_of_url
from deepsift.workspace import explaining, reports
from deepsift.workspace.base import find_site
from deepsift.workspace.gaps import gaps
from deepsift.workspace.grouping import Grouping
from deepsift.workspace.reviewing import Reviewing

_SUFFIXES = {
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".warc": "warc",
    ".warc.gz": "warc",
    ".zip": "evidence",
}
_LISTINGS = {
    "pages": KeptPage,
    "records": KeptRecord,
    "sites": Site,
    "contacts": Contact,
    "campaigns": Campaign,
    "verdicts": Verdict,
    "keywords": Keyword,
}
_MOST_NAMED = 50  # in a warning

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class _Scope:
    """A whole topic, or one of its sites or campaigns."""

    topic: str
    site: str | None = None
    campaign: Campaign | None = None

    def covers(self, sites: Collection[str]) -> bool:
        if self.campaign:
            return any(site in self.campaign.sites for site in sites)
        return self.site is None or self.site in sites

    def __str__(self) -> str:
        if self.campaign:
            return f"campaign {self.campaign.id} of the topic {self.topic}"
        return f"{self.site} in the topic {self.topic}" if self.site else f"the topic {self.topic}"


class Exporting(Grouping, Reviewing):
    def export(
        self,
        topic: str,
        out: str | PathLike[str],
        *,
        format: str | None = None,  # jsonl, csv, xlsx, warc or evidence; else by the suffix
        listing: str = "pages",  # or records, sites, contacts, campaigns, verdicts, keywords
        site: str | None = None,
        campaign: int | None = None,
    ) -> int:
        """Write a file, and return how many rows or archived pages it holds. Evidence is a .zip."""
        path = Path(os.path.expanduser(out))  # noqa: PTH111 (it never raises)
        format = _format_of(path) if format is None else format
        _check(format, listing)
        self._check_foreign(path)
        scope = self._scope(topic, listing, site, campaign)
        with replacing(path) as file:
            if format == "evidence":
                return self._write_evidence(file, scope)
            if format == "warc":
                return self._write_warc(file, scope, compressed=path.suffix.lower() != ".warc")
            return _write_table(file, self._rows(scope, listing), format, listing)

    def export_lines(
        self,
        topic: str,
        *,
        format: str = "jsonl",
        listing: str = "pages",
        site: str | None = None,
        campaign: int | None = None,
    ) -> Iterator[str]:
        """A listing as JSON Lines or CSV, row by row and without line ends."""
        _check(format, listing)
        if format not in ("jsonl", "csv"):
            raise InputError(f"The format {format} needs a file. Name one with --out.")
        rows = self._rows(self._scope(topic, listing, site, campaign), listing)
        return _lines(rows, format, listing)

    def missing_copies(
        self, topic: str, *, site: str | None = None, campaign: int | None = None
    ) -> list[MissingCopy]:
        """The pages of which a WARC file or a bundle can hold only the judged text."""
        scope = self._scope(topic, "pages", site, campaign)
        with self._reading(topic) as (tx, found):
            lacking = gaps(tx, found.id, _findings(tx, found.id, scope)).values()
        return [
            MissingCopy(url=gap.url, reason=gap.reason, has_later_copy=gap.has_later_copy)
            for gap in lacking
        ]

    def saved_copy(self, topic: str, url: str) -> str:
        """The archived page as HTML that runs nothing, loads nothing and links nowhere."""
        from deepsift.report.copies import inert_copy

        if "response" not in (places := self._places(topic, url)):
            raise NotFoundError(
                f"There is no saved copy of {url}. Only kept pages are archived, "
                "and one that could not be fetched again is tried in the next crawl."
            )
        return inert_copy(self._store().archive, places)

    def screenshot(self, topic: str, url: str) -> bytes:
        """The image of a kept page that was rendered in the browser."""
        if "screenshot" not in (places := self._places(topic, url)):
            raise NotFoundError(
                f"There is no screenshot of {url}. Only kept pages that were rendered have one; "
                "--render always renders them all."
            )
        return read_view(self._store().archive, places["screenshot"])

    def _places(self, topic: str, url: str) -> Mapping[str, Location]:
        with self._reading(topic) as (tx, found):
            return pages.places(tx, explaining.find_page(tx, found, url)[1].fetch_id)

    def _check_foreign(self, path: Path) -> None:
        if "\0" in str(path):
            raise InputError("A file's name cannot hold a null character. Give another.")
        target = Path(os.path.realpath(path))
        if any(target.is_relative_to(os.path.realpath(self.path / own)) for own in OWN_FILES):
            raise InputError(f"{path} belongs to the workspace itself. Export to another file.")

    def _scope(self, topic: str, listing: str, site: str | None, campaign: int | None) -> _Scope:
        if site is not None and campaign is not None:
            raise InputError("Give either --site or --campaign, not both.")
        if listing == "keywords" and (site, campaign) != (None, None):
            raise InputError("Keywords belong to the whole topic. Leave out --site and --campaign.")
        if campaign is not None:
            return _Scope(topic, campaign=self.campaign(topic, campaign))
        with self._reading(topic) as (tx, found):
            return _Scope(topic, None if site is None else find_site(tx, found, site))

    def _rows(self, scope: _Scope, listing: str) -> Iterator[Any]:
        rows = self._listing(scope, listing)
        return (row for row in rows if scope.covers(_sites_of(row)))

    def _listing(self, scope: _Scope, listing: str) -> Iterator[Any]:
        match listing:
            case "contacts":
                yield from self.contacts(scope.topic, site=scope.site)
            case "campaigns":
                yield from self.campaigns(scope.topic)
            case "verdicts":
                yield from self.verdicts(scope.topic)
            case _:
                readers: dict[str, Any] = {
                    "pages": reports.kept_pages,
                    "records": reports.kept_records,
                    "sites": reports.sites,
                    "keywords": reports.keywords,
                }
                with self._reading(scope.topic) as (tx, found):
                    yield from readers[listing](tx, found)

    def _write_warc(self, file: IO[bytes], scope: _Scope, *, compressed: bool) -> int:
        from deepsift.report.warc import warc_records

        with self._reading(scope.topic) as (tx, found):
            ids = _findings(tx, found.id, scope)
            histories = [exports.versions(tx, id) for id in ids]
            lacking = list(gaps(tx, found.id, ids).values())
        places = (place for each in histories for version in each for place in version.values())
        file.writelines(
            warc_records(self._store().archive, places, lacking, str(scope), compressed=compressed)
        )
        return _report_gaps(len(ids), lacking)

    def _write_evidence(self, file: IO[bytes], scope: _Scope) -> int:
        from deepsift.report.evidence import EvidenceScope, write_evidence
        from deepsift.workspace.findings import findings

        case = EvidenceScope(
            topic=scope.topic,
            site=scope.site,
            campaign=scope.campaign.id if scope.campaign else None,
            subject=str(scope),
            contacts=list(self._rows(scope, "contacts")),
            campaigns=list(self._rows(scope, "campaigns")),
            verdicts=list(self._rows(scope, "verdicts"))[::-1],
        )
        with self._reading(scope.topic) as (tx, found):
            ids = _findings(tx, found.id, scope)
            if not ids:
                raise InputError(
                    f"Nothing is kept of {scope}, so there is no evidence to bundle. "
                    "Crawl on, or keep a page with a verdict."
                )
            lacking = gaps(tx, found.id, ids)
            write_evidence(file, self._store().archive, case, findings(tx, found, ids, lacking))
        return _report_gaps(len(ids), list(lacking.values()))


def _report_gaps(total: int, lacking: Sequence[Gap]) -> int:
    """Returns how many of the pages have a copy."""
    if lacking:
        log.warning("\n".join(notice(lacking, _MOST_NAMED)))
    return total - sum(not gap.has_later_copy for gap in lacking)


def _format_of(path: Path) -> str:
    for suffix, format in _SUFFIXES.items():
        if path.name.lower().endswith(suffix):
            return format
    raise InputError(
        f"The name {path} does not tell the format. "
        f"End it in one of {', '.join(_SUFFIXES)}, or give --format."
    )


def _check(format: str, listing: str) -> None:
    if format not in _SUFFIXES.values():
        formats = ", ".join(dict.fromkeys(_SUFFIXES.values()))
        hint = " For a table on the screen, use `pages` or another listing." * (format == "table")
        raise InputError(f"An export's format is one of: {formats}.{hint}")
    if listing not in _LISTINGS:
        raise InputError(f"A listing is one of: {', '.join(_LISTINGS)}.")
    if format in ("warc", "evidence") and listing != "pages":
        raise InputError(
            f"The format {format} holds pages. Export {listing} as jsonl, csv or xlsx."
        )


def _sites_of(row: object) -> Collection[str]:
    if isinstance(row, KeptPage | KeptRecord):
        return [site_of_url(row.url)]
    if isinstance(row, Site | Verdict):
        return [row.site]
    return row.sites if isinstance(row, Contact | Campaign) else []


def _findings(tx: Transaction, topic: int, scope: _Scope) -> list[int]:
    """The ids of the pages to show, site by site."""
    found = [(site_of(host), id) for id, host in exports.findings(tx, topic)]
    return [id for site, id in sorted(found, key=lambda pair: pair[0]) if scope.covers([site])]


def _lines(rows: Iterable[Any], format: str, listing: str) -> Iterator[str]:
    return csv_lines(rows, names_of(_LISTINGS[listing])) if format == "csv" else map(as_json, rows)


def _write_table(file: IO[bytes], rows: Iterable[Any], format: str, listing: str) -> int:
    tally = count()
    counted = (row for row, _ in zip(rows, tally, strict=False))
    if format == "xlsx":
        from deepsift.report.xlsx import write_xlsx

        write_xlsx(file, counted, names_of(_LISTINGS[listing]), listing)
    else:
        # Without the byte order mark, Excel reads CSV in the system's old code page.
        start, end = ("\ufeff", "\r\n") if format == "csv" else ("", "\n")
        file.write(start.encode())
        for line in _lines(counted, format, listing):
            file.write(f"{line}{end}".encode(errors="replace"))
    return next(tally)
