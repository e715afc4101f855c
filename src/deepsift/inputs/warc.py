"""The HTML pages in a web archive."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from deepsift.errors import InputError

START = re.compile(r"WARC/\d+\.\d+\r?\n")
_LARGEST_PAGE = 50 * 2**20  # once inflated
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


def read_pages(stream: IO[bytes], name: str) -> Iterator[Archived]:
    """The successful HTML responses of an archive that is already unzipped."""
    from warcio.archiveiterator import WARCIterator
    from warcio.exceptions import ArchiveLoadFailed

    records, number = WARCIterator(stream), 1
    try:
        for record in records:
            page = _page(record, number, name) if _is_page(record) else None
            records.read_to_end()
            # warcio passes over a record that is shorter or longer than it claims to be.
            claimed = record.rec_headers.get_header("Content-Length")
            if not claimed or record.raw_stream.limit or records.err_count:
                raise _damaged(name, number)
            if page:
                yield page
            number += 1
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
    body = record.content_stream().read(_LARGEST_PAGE + 1)
    if len(body) > _LARGEST_PAGE:
        log.warning("%s: skipped %s, which is over %d MB.", name, url, _LARGEST_PAGE // 2**20)
        return None
    charset = _CHARSET.search(header("Content-Type"))
    return Archived(number, url, body, charset[1] if charset else None)


def _damaged(name: str, number: int) -> InputError:
    return InputError(
        f"{name}, record {number}: this is not WARC, or it is damaged or cut short. "
        "Copy the archive again."
    )
