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
from deepsift.store.folder import OWN_FILES, Store
from deepsift.text.urls import site_of, site_of_url
from deepsift.workspace import reports
from deepsift.workspace.gaps import gaps
from deepsift.workspace.lookup import (
    find_page,
    find_site,
    reading,
)
from deepsift.workspace.reviewing import verdict_log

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


def export(
    store: Store,
    topic: str,
    out: str | PathLike[str],
    format: str | None,
    listing: str,
    site: str | None,
    campaign: int | None,
) -> int:
    path = Path(os.path.expanduser(out))  # noqa: PTH111 (it never raises)
    format = _format_of(path) if format is None else format
    _check(format, listing)
    _check_foreign(store, path)
    scope = _scope(store, topic, listing, site, campaign)
    with replacing(path) as file:
        if format == "evidence":
            return _write_evidence(store, file, scope)
        if format == "warc":
            return _write_warc(store, file, scope, compressed=path.suffix.lower() != ".warc")
        return _write_table(file, _rows(store, scope, listing), format, listing)


def export_lines(
    store: Store, topic: str, format: str, listing: str, site: str | None, campaign: int | None
) -> Iterator[str]:
    _check(format, listing)
    if format not in ("jsonl", "csv"):
        raise InputError(f"The format {format} needs a file. Name one with --out.")
    rows = _rows(store, _scope(store, topic, listing, site, campaign), listing)
    return _lines(rows, format, listing)


def missing_copies(
    store: Store, topic: str, site: str | None, campaign: int | None
) -> list[MissingCopy]:
    scope = _scope(store, topic, "pages", site, campaign)
    with reading(store, topic) as (tx, found):
        lacking = gaps(tx, found.id, _findings(tx, found.id, scope)).values()
    return [
        MissingCopy(url=gap.url, reason=gap.reason, has_later_copy=gap.has_later_copy)
        for gap in lacking
    ]


def saved_copy(store: Store, topic: str, url: str) -> str:
    from deepsift.report.copies import inert_copy

    if "response" not in (places := _places(store, topic, url)):
        raise NotFoundError(
            f"There is no saved copy of {url}. Only kept pages are archived, "
            "and one that could not be fetched again is tried in the next crawl."
        )
    return inert_copy(store.archive, places)


def screenshot(store: Store, topic: str, url: str) -> bytes:
    if "screenshot" not in (places := _places(store, topic, url)):
        raise NotFoundError(
            f"There is no screenshot of {url}. Only kept pages that were rendered have one; "
            "--render always renders them all."
        )
    return read_view(store.archive, places["screenshot"])


def _places(store: Store, topic: str, url: str) -> Mapping[str, Location]:
    with reading(store, topic) as (tx, found):
        return pages.places(tx, find_page(tx, found, url)[1].fetch_id)


def _check_foreign(store: Store, path: Path) -> None:
    if "\0" in str(path):
        raise InputError("A file's name cannot hold a null character. Give another.")
    target = Path(os.path.realpath(path))
    if any(target.is_relative_to(os.path.realpath(store.folder / own)) for own in OWN_FILES):
        raise InputError(f"{path} belongs to the workspace itself. Export to another file.")


def _scope(
    store: Store, topic: str, listing: str, site: str | None, campaign: int | None
) -> _Scope:
    if site is not None and campaign is not None:
        raise InputError("Give either --site or --campaign, not both.")
    if listing == "keywords" and (site, campaign) != (None, None):
        raise InputError("Keywords belong to the whole topic. Leave out --site and --campaign.")
    if campaign is not None:
        from deepsift.workspace import grouping

        return _Scope(topic, campaign=grouping.campaign(store, topic, campaign))
    with reading(store, topic) as (tx, found):
        return _Scope(topic, None if site is None else find_site(tx, found, site))


def _rows(store: Store, scope: _Scope, listing: str) -> Iterator[Any]:
    rows = _listing(store, scope, listing)
    return (row for row in rows if scope.covers(_sites_of(row)))


def _listing(store: Store, scope: _Scope, listing: str) -> Iterator[Any]:
    match listing:
        case "contacts":
            from deepsift.workspace.grouping import contacts

            yield from contacts(store, scope.topic, scope.site)
        case "campaigns":
            from deepsift.workspace.grouping import all_campaigns

            yield from all_campaigns(store, scope.topic)
        case _:
            readers: dict[str, Any] = {
                "pages": reports.kept_pages,
                "records": reports.kept_records,
                "sites": reports.sites,
                "verdicts": verdict_log,
                "keywords": reports.keywords,
            }
            with reading(store, scope.topic) as (tx, found):
                yield from readers[listing](tx, found)


def _write_warc(store: Store, file: IO[bytes], scope: _Scope, *, compressed: bool) -> int:
    from deepsift.report.warc import warc_records

    with reading(store, scope.topic) as (tx, found):
        ids = _findings(tx, found.id, scope)
        histories = [exports.versions(tx, id) for id in ids]
        lacking = list(gaps(tx, found.id, ids).values())
    places = (place for each in histories for version in each for place in version.values())
    file.writelines(warc_records(store.archive, places, lacking, str(scope), compressed=compressed))
    return _report_gaps(len(ids), lacking)


def _write_evidence(store: Store, file: IO[bytes], scope: _Scope) -> int:
    from deepsift.report.evidence import EvidenceScope, write_evidence
    from deepsift.workspace.findings import findings

    case = EvidenceScope(
        topic=scope.topic,
        site=scope.site,
        campaign=scope.campaign.id if scope.campaign else None,
        subject=str(scope),
        contacts=list(_rows(store, scope, "contacts")),
        campaigns=list(_rows(store, scope, "campaigns")),
        verdicts=list(_rows(store, scope, "verdicts"))[::-1],
    )
    with reading(store, scope.topic) as (tx, found):
        ids = _findings(tx, found.id, scope)
        if not ids:
            raise InputError(
                f"Nothing is kept of {scope}, so there is no evidence to bundle. "
                "Crawl on, or keep a page with a verdict."
            )
        lacking = gaps(tx, found.id, ids)
        write_evidence(file, store.archive, case, findings(tx, found, ids, lacking))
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
