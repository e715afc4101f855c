"""Responses kept as WARC 1.1 files, one gzip member a record, so that each can be read alone."""

import base64
import hashlib
import os
import re
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from http.client import responses
from io import FileIO
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from isal import isal_zlib

from deepsift.compress.saving import sync_folder
from deepsift.errors import WorkspaceError

_FILE_SIZE = 50_000_000  # a removal copies each file that held something of it
_LONGEST_HEAD = 4096
_GZIP = 31  # zlib's number for the gzip container
_WARCINFO = b"software: Deepsift\r\nformat: WARC File Format 1.1\r\n"
# These describe the body as it was sent, not as it is stored.
_TRANSPORT = ("content-encoding", "transfer-encoding", "content-length")
_ORIGINAL = "X-Archive-Orig-"
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9!#$%&'*+.^_`|~-]")
_NOT_IN_VALUE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_NOT_IN_URL = re.compile(r"[^!-~]+")
_VIEWS = {b"\x89PNG": "image/png", b"\xff\xd8": "image/jpeg"}

T = TypeVar("T")
_Headers = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ArchivedResponse:
    """A response, its body inflated and de-chunked. `address` is the server's IP, if known."""

    url: str
    fetched_at: datetime
    status: int
    headers: _Headers
    body: bytes
    address: str
    certificate: str = ""  # the SHA-256 of the server's, in hex
    tls_fault: str = ""


@dataclass(frozen=True)
class ArchivedRequest:
    method: str
    headers: _Headers
    body: bytes


@dataclass(frozen=True)
class Location:
    """Where a compressed record lies. `file` is a name within the archive's folder."""

    file: str
    offset: int
    length: int


class ArchiveWriter:
    """Writes the files `{name}-00001.warc.gz` and so on. No two live writers may share a name."""

    def __init__(self, folder: Path, name: str) -> None:
        self._folder, self._name = folder, name
        self._file: FileIO | None = None
        self._size = 0
        self._unsynced = self._new = False

    def write(self, capture: ArchivedResponse) -> Location:
        """Add a record. It is safe from a power cut only after `sync`."""
        return self._write(_response(capture))

    def write_exchange(
        self, request: ArchivedRequest, response: ArchivedResponse
    ) -> dict[str, Location]:
        """Add a request and then its response, and give their places under those names."""
        id = _new_id()
        return {
            "request": self._write(_request(request, response, id)),
            "response": self._write(_response(response, id)),
        }

    def write_view(self, kind: str, url: str, date: datetime, body: bytes) -> Location:
        """Add what a browser made of a page, as a resource named `urn:KIND:URL`."""
        media = next(
            (b for a, b in _VIEWS.items() if body.startswith(a)), "text/html;charset=utf-8"
        )
        fields = [("WARC-Target-URI", f"urn:{kind}:{url}"), ("Content-Type", media)]
        return self._write(_record("resource", date, fields, body))

    def copy(self, location: Location) -> Location:
        """Add a record of another file in the folder, byte for byte."""
        with _writing(self._folder):
            return self._write(_member(self._folder, location))

    def add(self, record: bytes) -> Location:
        """Add a compressed record of another workspace, byte for byte."""
        return self._write(record)

    def _write(self, record: bytes) -> Location:
        if self._size >= _FILE_SIZE:
            self.close()
        with _writing(self._folder):
            return self._append(self._file or self._start_file(), record)

    def sync(self) -> None:
        with _writing(self._folder):
            if self._file and self._unsynced:
                os.fsync(self._file.fileno())
            if self._new:
                sync_folder(self._folder)
        self._unsynced = self._new = False

    def close(self) -> None:
        try:
            self.sync()
        finally:
            if self._file:
                self._file.close()
            self._file, self._size = None, 0

    def _start_file(self) -> FileIO:
        self._folder.mkdir(parents=True, exist_ok=True)
        number = max(_files(self._folder, self._name), default=0) + 1
        path = self._folder / f"{self._name}-{number:05}.warc.gz"
        self._file, self._new = FileIO(path, "x"), True
        fields = [("WARC-Filename", path.name), ("Content-Type", "application/warc-fields")]
        self._append(self._file, _record("warcinfo", datetime.now(UTC), fields, _WARCINFO))
        return self._file

    def _append(self, file: FileIO, record: bytes) -> Location:
        self._unsynced, written = True, 0
        try:
            while written < len(record):
                written += file.write(record[written:])
        except BaseException:
            # Half a record would hide all later ones from readers of the whole file.
            file.truncate(file.seek(self._size))
            raise
        self._size += written
        return Location(Path(file.name).name, self._size - written, written)


def read_capture(folder: Path, location: Location) -> ArchivedResponse:
    """The capture as it was written, with the headers that the server sent."""
    return _read(folder, location, lambda _, record: _parse(record))


def read_view(folder: Path, location: Location) -> bytes:
    """What `write_view` was given."""
    return _read(folder, location, lambda _, record: record.split(b"\r\n\r\n", 1)[1][:-4])


def read_record(folder: Path, location: Location, *, compressed: bool) -> bytes:
    """A whole record as it was written. It is always inflated, as that finds any damage."""
    return _read(folder, location, lambda member, record: member if compressed else record)


def _member(folder: Path, location: Location) -> bytes:
    with (folder / location.file).open("rb") as file:
        file.seek(location.offset)
        return file.read(location.length)


def _read(folder: Path, location: Location, parse: Callable[[bytes, bytes], T]) -> T:
    """`parse` gets the record as it is stored, and inflated."""
    path = folder / location.file
    try:
        member = _member(folder, location)
        return parse(member, isal_zlib.decompress(member, _GZIP))
    except (OSError, isal_zlib.error, ValueError, LookupError) as error:  # type: ignore[misc]
        raise WorkspaceError(
            f"Cannot read the archived page at byte {location.offset} of {path}: {error}. "
            "Check the file's permissions, or run `deepsift check`."
        ) from error


def flaw(folder: Path, location: Location, kind: str, url: str | None) -> str | None:
    """What is wrong with a record that should hold this `kind` of capture of `url`, if given."""
    data = _member(folder, location)
    if len(data) < location.length:
        return "is cut off"
    return flaw_in(data, kind, url)


def flaw_in(data: bytes, kind: str, url: str | None) -> str | None:
    try:
        head, rest = zlib.decompress(data, _GZIP).split(b"\r\n\r\n", 1)
    except (zlib.error, ValueError):
        return "cannot be unpacked"
    fields, block = dict(_fields(head)), rest[:-4]
    digests = {"WARC-Block-Digest": _digest(block), "Content-Length": str(len(block))}
    if kind == "response":
        digests["WARC-Payload-Digest"] = _digest(block.partition(b"\r\n\r\n")[2])
    if not digests.items() <= fields.items():
        return "does not match its digest"
    target = fields.get("WARC-Target-URI", "").removeprefix(f"urn:{kind}:")
    return None if url is None or _ascii(target) == _ascii(url) else "is of another URL"


def head_length(path: Path) -> int:
    """Of the record that describes the file."""
    with path.open("rb") as file:
        head = file.read(_LONGEST_HEAD)
    inflater = zlib.decompressobj(_GZIP)
    try:
        inflater.decompress(head)
    except zlib.error:
        return 0
    return len(head) - len(inflater.unused_data)


def cut_tails(folder: Path, name: str, known: Mapping[str, int]) -> None:
    """Cut a dead writer's files to their `known` lengths, and delete those not known at all."""
    with _writing(folder):
        for path in _files(folder, name).values():
            if path.name not in known:
                path.unlink(missing_ok=True)
            elif path.stat().st_size > known[path.name]:
                os.truncate(path, known[path.name])


def _files(folder: Path, name: str) -> dict[int, Path]:
    pattern = re.compile(re.escape(name) + r"-(\d{5})\.warc\.gz")
    paths = folder.glob("*.warc.gz")
    return {int(match[1]): path for path in paths if (match := pattern.fullmatch(path.name))}


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorkspaceError(
            f"Cannot write the archive in {folder}: {error.strerror or error}. "
            "Check the free space and the folder's permissions, then run the command again."
        ) from error


def _response(capture: ArchivedResponse, id: str = "") -> bytes:
    headers = [(_stored_name(name), value) for name, value in capture.headers]
    headers.append(("Content-Length", str(len(capture.body))))
    head = _head(f"HTTP/1.1 {capture.status} {responses.get(capture.status, '')}", headers)
    fields = [
        ("WARC-Target-URI", _ascii(capture.url)),
        *([("WARC-IP-Address", capture.address)] if capture.address else []),
        *([("Deepsift-Certificate-SHA256", capture.certificate)] if capture.certificate else []),
        *([("Deepsift-TLS-Fault", capture.tls_fault)] if capture.tls_fault else []),
        ("WARC-Payload-Digest", _digest(capture.body)),
        ("Content-Type", "application/http; msgtype=response"),
    ]
    return _record("response", capture.fetched_at, fields, head + capture.body, id)


def _request(request: ArchivedRequest, response: ArchivedResponse, response_id: str) -> bytes:
    url = _ascii(response.url)
    head = _head(f"{request.method} /{url.split('/', 3)[-1]} HTTP/1.1", request.headers)
    fields = [
        ("WARC-Target-URI", url),
        ("WARC-Concurrent-To", response_id),
        ("Content-Type", "application/http; msgtype=request"),
    ]
    return _record("request", response.fetched_at, fields, head + request.body)


def _new_id() -> str:
    return f"<{uuid.uuid4().urn}>"


def _ascii(url: str) -> str:
    return _NOT_IN_URL.sub(lambda match: quote(match[0], errors="replace"), url)


def _stored_name(name: str) -> str:
    name = _NOT_IN_NAME.sub("_", name) or "_"
    # A server's own use of the prefix gets it twice, so that reading can always take one off.
    renamed = name.lower() in _TRANSPORT or name.startswith(_ORIGINAL)
    return _ORIGINAL + name if renamed else name


def _record(
    kind: str, date: datetime, fields: list[tuple[str, str]], block: bytes, id: str = ""
) -> bytes:
    fields = [
        ("WARC-Type", kind),
        ("WARC-Record-ID", id or _new_id()),
        ("WARC-Date", date.astimezone(UTC).isoformat().replace("+00:00", "Z")),
        *fields,
        ("WARC-Block-Digest", _digest(block)),
        ("Content-Length", str(len(block))),
    ]
    return isal_zlib.compress(b"".join([_head("WARC/1.1", fields), block, b"\r\n\r\n"]), 2, _GZIP)


def _head(first: str, fields: Iterable[tuple[str, str]]) -> bytes:
    lines = [first, *(f"{name}: {_NOT_IN_VALUE.sub(' ', value)}" for name, value in fields)]
    text = "\r\n".join(lines) + "\r\n\r\n"
    try:
        return text.encode(errors="surrogateescape")  # bytes that were not UTF-8, as they came
    except UnicodeEncodeError:
        return text.encode(errors="replace")


def _digest(data: bytes) -> str:
    return "sha256:" + base64.b32encode(hashlib.sha256(data).digest()).decode()


def _parse(record: bytes) -> ArchivedResponse:
    warc_head, http_head, rest = record.split(b"\r\n\r\n", 2)
    fields = dict(_fields(warc_head))
    sent = _fields(http_head)[:-1]  # the last is the length that the writer added
    return ArchivedResponse(
        url=fields["WARC-Target-URI"],
        fetched_at=datetime.fromisoformat(fields["WARC-Date"]),
        status=int(http_head.split(maxsplit=2)[1]),
        headers=tuple((name.removeprefix(_ORIGINAL), value) for name, value in sent),
        body=rest[:-4],
        address=fields.get("WARC-IP-Address", ""),
        certificate=fields.get("Deepsift-Certificate-SHA256", ""),
        tls_fault=fields.get("Deepsift-TLS-Fault", ""),
    )


def _fields(head: bytes) -> _Headers:
    lines = head.decode(errors="surrogateescape").split("\r\n")[1:]
    return tuple(line.partition(": ")[::2] for line in lines)
