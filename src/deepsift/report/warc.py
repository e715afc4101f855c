"""Archived records, copied unchanged into a WARC file of their own."""

from collections.abc import Iterable, Iterator
from importlib.metadata import version
from io import BytesIO
from pathlib import Path

from warcio.warcwriter import WARCWriter

from deepsift.store.archive import Location
from deepsift.store.exports import read_record


def warc_records(
    archive: Path, places: Iterable[Location], subject: str, *, compressed: bool
) -> Iterator[bytes]:
    about = {
        "software": f"Deepsift {version('deepsift')}",
        "format": "WARC File Format 1.1",
        "description": f"The kept pages of {subject}",
    }
    writer = WARCWriter(info := BytesIO(), gzip=compressed, warc_version="1.1")
    writer.write_record(writer.create_warcinfo_record("", about))
    yield info.getvalue()
    for place in places:
        yield read_record(archive, place, compressed=compressed)
