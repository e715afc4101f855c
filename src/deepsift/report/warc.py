"""Archived records, copied unchanged into a WARC file of their own."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

from warcio.warcwriter import WARCWriter

from deepsift.report.gaps import Gap, notice
from deepsift.store.archive import Location, read_record

_TEXT = "text/plain;charset=utf-8"


def warc_records(
    archive: Path,
    places: Iterable[Location],
    gaps: Sequence[Gap],
    subject: str,
    *,
    compressed: bool,
) -> Iterator[bytes]:
    about = {
        "software": f"Deepsift {version('deepsift')}",
        "format": "WARC File Format 1.1",
        "description": f"The kept pages of {subject}",
    }
    if gaps:
        about["missing-copies"] = " ".join(map(str.strip, notice(gaps)))
    writer = WARCWriter(info := BytesIO(), gzip=compressed, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", about))
    for gap in gaps:
        for each in gap.texts:
            body = each.text.encode(errors="replace")
            date = {"WARC-Date": f"{each.fetched_at:%Y-%m-%dT%H:%M:%SZ}"}
            record = writer.create_warc_record(
                f"urn:text:{gap.url}", "resource", BytesIO(body), len(body), _TEXT, date
            )
            writer.write_record(record)
    yield info.getvalue()
    for place in places:
        yield read_record(archive, place, compressed=compressed)
