"""A user's file as bytes or as text, however it was packed and encoded."""

import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from deepsift.errors import InputError
from deepsift.inputs import limits

Stream: TypeAlias = "io.BufferedReader[Any]"

STDIN = Path("-")
GZIP = b"\x1f\x8b"
SAMPLE_BYTES = 200_000


def name_of(path: Path) -> str:
    return "standard input" if path == STDIN else str(path)


class _Counted(io.RawIOBase):
    """Checks the size so far. It reads in full, so that even a pipe's start can be peeked at."""

    def __init__(self, source: Any, check: Callable[[int], None]) -> None:
        self._source, self._check = source, check
        self._count, self._ended = 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = 0 if self._ended else self._source.readinto(buffer)
        self._ended = size < len(buffer)  # a terminal would wait for a second Ctrl-D
        self._count += size
        self._check(self._count)
        return size

    def tell(self) -> int:
        return self._count

    def fileno(self) -> int:
        return int(self._source.fileno())


@contextmanager
def open_bytes(path: Path, largest: int | None = None) -> Iterator[Stream]:
    """A file, a pipe or `-`, unpacked if it is gzip, of at most `largest` bytes."""
    name = name_of(path)

    def check_size(size: int) -> None:
        if largest and size > largest:
            raise too_large(name, largest)

    def check_unpacked(size: int) -> None:
        check_size(size)
        check_expansion(name, packed.tell(), size)

    try:
        with ExitStack() as stack:
            source = sys.stdin.buffer if path == STDIN else stack.enter_context(_open(path))
            stream = packed = io.BufferedReader(_Counted(source, check_size), SAMPLE_BYTES)
            for _ in range(2):  # a download may have been packed again on its way
                if peek(stream, 2) == GZIP:
                    unpacked = stack.enter_context(gzip.GzipFile(fileobj=stream, mode="rb"))
                    stream = io.BufferedReader(_Counted(unpacked, check_unpacked), SAMPLE_BYTES)
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(
            f"{name_of(path)}: the gzip file is damaged or cut short. Copy it again."
        ) from error
    except OSError as error:
        raise InputError(
            f"{name_of(path)}: {error.strerror}. Give the path of a file that you can read."
        ) from error


def _open(path: Path) -> Stream:
    if (path.is_char_device() or path.is_block_device()) and not path.samefile(os.devnull):
        raise InputError(f"{path}: this is a device. Give a file, or - for standard input.")
    return path.open("rb")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(limits.SMALL_ARCHIVE, packed * limits.MOST_EXPANSION):
        raise InputError(
            f"{name}: this unpacks to more than {limits.MOST_EXPANSION} times its size, as a"
            " compression bomb does. If you trust it, give it as plain text or CSV."
        )


def too_large(name: str, largest: int) -> InputError:
    return InputError(
        f"{name}: this is larger than the limit of {largest // limits.MIB:,} MiB. Split it up."
    )


def read_whole(stream: Stream, name: str, largest: int = limits.LARGEST_DOCUMENT) -> bytes:
    whole = io.BytesIO()
    while chunk := stream.read(SAMPLE_BYTES):
        whole.write(chunk)
        if whole.tell() > largest:
            raise too_large(name, largest)
    return whole.getvalue()


def peek(stream: Stream, size: int) -> bytes:
    """The first bytes of a stream that has not been read yet."""
    return stream.peek(size)[:size]


def head_text(stream: Stream) -> str:
    """The start of a stream, decoded well enough to tell its format."""
    sample = peek(stream, SAMPLE_BYTES)
    return sample.decode(_encoding(sample), "replace").lstrip("\ufeff")


def decode(data: bytes, name: str) -> str:
    text = io.StringIO()
    text.writelines(read_lines(io.BufferedReader(io.BytesIO(data), SAMPLE_BYTES), name))
    return text.getvalue()


def read_lines(stream: Stream, name: str, longest: int = limits.LARGEST_DOCUMENT) -> Iterator[str]:
    """The lines of a text file. Every kind of line ending becomes a line feed."""
    encoding = _encoding(peek(stream, SAMPLE_BYTES))
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as lines:
        number = 0
        try:
            for number, line in enumerate(iter(partial(lines.readline, longest + 1), ""), 1):
                if len(line) > longest and not line.endswith("\n"):
                    raise InputError(
                        f"{name}, line {number}: this line is longer than the limit of"
                        f" {longest:,} characters. Put each entry on a line of its own."
                    )
                if "\0" in line or _undecoded(line):
                    raise _not_text(name, number, encoding)
                yield line.lstrip("\ufeff")  # joined files have a mark at each seam
        except UnicodeDecodeError as error:
            raise _not_text(name, number + 1, encoding) from error


def _encoding(sample: bytes) -> str:
    import chardet

    # These two are spelt in ASCII, and an address such as `?q=+RolexWatches` passes for one.
    found = chardet.detect(sample, exclude_encodings=("utf-7", "hz"), compat_names=False)
    # ASCII may go on as UTF-8, and there is no name for text that starts like a bitmap: "BMW".
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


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
