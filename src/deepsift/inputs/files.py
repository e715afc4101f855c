"""A user's file as bytes or as text, however it was packed and encoded."""

import gzip
import io
import logging
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from deepsift.errors import InputError

STDIN = Path("-")
SAMPLE_BYTES = 200_000
_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_LEGACY = ("gb18030", "big5", "cp1251", "cp1252")
_ENOUGH_TO_GUESS = 24  # characters outside ASCII

log = logging.getLogger(__name__)


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A seekable stream of a file or of `-`, unpacked if it is gzip."""
    try:
        with ExitStack() as stack:
            stream: IO[bytes]
            stream = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
            if not stream.seekable():
                pipe, stream = stream, stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(pipe, stream)
            if peek(stream, 2) == b"\x1f\x8b":
                unpacked = stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb"))
                stream = cast(IO[bytes], unpacked)
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{name_of(path)}: the gzip file is damaged or cut short. Copy it again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{name_of(path)}: {error.strerror}. Give the path of a file that you can read."
        ) from error


def peek(stream: IO[bytes], size: int) -> bytes:
    """The first bytes of a stream, which is left at its start."""
    stream.seek(0)
    head = stream.read(size)
    stream.seek(0)
    return head


def head_text(stream: IO[bytes]) -> str:
    """The start of a stream, decoded well enough to tell its format."""
    sample = peek(stream, SAMPLE_BYTES)
    return sample.decode(_encoding(sample), "replace").lstrip("\ufeff")


def read_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """The lines of a text file. Every kind of line ending becomes a line feed."""
    sample = peek(stream, SAMPLE_BYTES)
    encoding = _encoding(sample)
    _warn_of_weak_guess(sample, encoding, name)
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as lines:
        number = 0
        try:
            for number, line in enumerate(lines, 1):
                if "\0" in line or _undecoded(line):
                    raise _not_text(name, number, encoding)
                yield line.lstrip("\ufeff")  # joined files have a mark at each seam
        except UnicodeDecodeError as error:
            raise _not_text(name, number + 1, encoding) from error


def _encoding(sample: bytes) -> str:
    import chardet

    guess = chardet.detect(sample, include_encodings=_UNICODE + _LEGACY, compat_names=False)
    return "utf-8" if guess["encoding"] in (None, "ascii") else str(guess["encoding"])


def _warn_of_weak_guess(sample: bytes, encoding: str, name: str) -> None:
    """A word or two may be valid in several encodings, so show how they were read."""
    if encoding.startswith("utf"):
        return
    letters = "".join(char for char in sample.decode(encoding, "replace") if not char.isascii())
    if 0 < len(letters) < _ENOUGH_TO_GUESS:
        message = "%s: read as %s, giving %r. If that looks wrong, save the file as UTF-8."
        log.warning(message, name, encoding, letters)


def _undecoded(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return True
    return False


def _not_text(name: str, line: int, encoding: str) -> InputError:
    return InputError(
        f"{name}, line {line}: this is not {encoding} text. Save the file as UTF-8 text."
    )
