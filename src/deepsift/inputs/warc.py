"""The HTML pages in a web archive."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.files import GZIP, Stream, peek

START = re.compile(r"WARC/\d+\.\d+\r?\n")
_HTML_TYPES = ("text/html", "application/xhtml+xml")
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_UNREADABLE_CODINGS = ("br", "zstd", "compress")

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Archived:
    number: int  # among all the file's records, from 1
    url: str
    body: bytes
    charset: str | None


class _Rationed:
    """warcio would hold headers of any size, so it gets little more than each record's body."""

    def __init__(self, stream: Stream, name: str) -> None:
        self._stream, self._name = stream, name
        self.tell = stream.tell
        self.allow(0)

    def allow(self, body: int) -> None:
        self._end = self.tell() + body + limits.LARGEST_WARC_HEADERS

    def read(self, size: int) -> bytes:
        if self.tell() > self._end:
            raise InputError(
                f"{self._name}: a record's headers are larger than the limit of"
                f" {limits.LARGEST_WARC_HEADERS // limits.MIB} MiB. Copy the archive again."
            )
        return self._stream.read(size)


def read_pages(stream: Stream, name: str) -> Iterator[Archived]:
    """The successful HTML responses of an archive that is already unzipped."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    if peek(stream, 2) == GZIP:  # warcio would unpack it without a limit
        raise _damaged(name, 1)
    rationed = _Rationed(stream, name)
    records, number = WARCIterator(rationed), 1
    try:
        for record in records:
            rationed.allow(record.length or 0)
            page = _page(record, number, name) if _is_page(record) else None
            records.read_to_end()
            # warcio passes over a record that is shorter or longer than it claims to be.
            claimed = record.rec_headers.get_header("Content-Length")
            if not claimed or record.raw_stream.limit or records.err_count:
                raise _damaged(name, number)
            if page:
                yield page
            number += 1
            rationed.allow(0)
    # The second is how warcio meets a response whose address was cut off.
    except (ArchiveLoadFailed, AttributeError) as error:
        raise _damaged(name, number) from error
    # warcio takes any early end for the end of the file.
    stream.read(1)
    if records.offset < stream.tell():
        raise _damaged(name, number)


def _is_page(record: Any) -> bool:
    headers = record.http_headers
    if record.rec_type != "response" or not headers:
        return False
    kind = headers.get_header("Content-Type", "").lower()
    return bool(headers.get_statuscode().startswith("2") and kind.startswith(_HTML_TYPES))


def _page(record: Any, number: int, name: str) -> Archived | None:
    url, header = record.rec_headers.get_header("WARC-Target-URI"), record.http_headers.get_header
    if (coding := header("Content-Encoding", "").lower()) in _UNREADABLE_CODINGS:
        log.warning("%s: skipped %s, which is compressed with %s.", name, url, coding)
        return None
    body = record.content_stream().read(limits.LARGEST_DOCUMENT + 1)
    if len(body) > limits.LARGEST_DOCUMENT or body.count(b"<") > limits.MOST_TAGS:
        limit = f"{limits.LARGEST_DOCUMENT // limits.MIB} MiB or {limits.MOST_TAGS:,} tags"
        log.warning("%s: skipped %s, which is over %s.", name, url, limit)
        return None
    charset = _CHARSET.search(header("Content-Type"))
    return Archived(number, url, body, charset[1] if charset else None)


def _damaged(name: str, number: int) -> InputError:
    return InputError(
        f"{name}, record {number}: this is not WARC, or it is damaged or cut short. "
        "Copy the archive again."
    )
