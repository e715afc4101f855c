"""Overwrites what deleted rows have left in a SQLite file, without writing the file anew.

`secure_delete` is not enough: when SQLite moves rows between pages, it leaves old copies in a
page's unused middle. The layout is that of https://www.sqlite.org/fileformat.html.

It runs as a process of its own, since closing a file drops all of a process's locks on it.
"""

import mmap
import sqlite3
import struct
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

_HEADERS = {2: 12, 5: 12, 10: 8, 13: 8}  # their lengths, by the type of a b-tree page
_MOST_PAGES = 2**25  # beyond it, a page that starts with a page number could pass for such a one
_FILE_HEADER, _LOCKS = 100, 2**30  # bytes; SQLite keeps the page at the second free for locking
Span = tuple[int, int]


def wipe(file: Path) -> bool:
    """False if that is not safe now, or for this file."""
    with closing(sqlite3.connect(file, 60, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        # With our turn and an empty log, nothing else can write to the file.
        if Path(f"{file}-wal").stat().st_size:
            return False
        with file.open("r+b") as opened, mmap.mmap(opened.fileno(), 0) as data:
            size = int.from_bytes(data[16:18])
            if size == 1 or any(data[52:56]) or len(data) // size >= _MOST_PAGES:
                return False  # pages of 64 kB, or auto-vacuum: neither is of our making
            for start, end in _unused(data, size):
                if data[start:end] != bytes(end - start):
                    data[start:end] = bytes(end - start)
            data.flush()
            # A commit, so that no other connection writes back a page that it has cached.
            connection.execute("UPDATE commits SET must_scrub = 0")
            connection.execute("COMMIT")
    return True


def _unused(data: mmap.mmap, size: int) -> Iterator[Span]:
    free = yield from _free_pages(data, size)
    for start in range(0, len(data), size):
        header = start or _FILE_HEADER
        if start != _LOCKS and start not in free and data[header] in _HEADERS:
            yield from _gaps(data, start, header, size)


def _free_pages(data: mmap.mmap, size: int) -> Generator[Span, None, set[int]]:
    """Each trunk of the free list names the next, and its leaves. Returns where all start."""
    starts, (trunk,) = set(), struct.unpack_from(">I", data, 32)
    while trunk:
        starts.add(start := (trunk - 1) * size)
        trunk, count = struct.unpack_from(">II", data, start)
        yield start + 8 + 4 * count, start + size
        for leaf in struct.unpack_from(f">{count}I", data, start + 8):
            starts.add((leaf - 1) * size)
            yield (leaf - 1) * size, leaf * size
    return starts


def _gaps(data: mmap.mmap, start: int, header: int, size: int) -> Iterator[Span]:
    """Between the pointers to the cells and the cells, and the free blocks among those."""
    kind, block, cells, content = struct.unpack_from(">BHHH", data, header)
    pointers = header + _HEADERS[kind]
    if content > min(struct.unpack_from(f">{cells}H", data, pointers), default=size):
        raise ValueError("a damaged page, whose rows a repair may yet save")
    yield pointers + 2 * cells, start + content
    while block:
        following, length = struct.unpack_from(">HH", data, start + block)
        yield start + block + 4, start + min(block + length, size)
        block = following if following > block else 0


if __name__ == "__main__":
    sys.exit(not wipe(Path(sys.argv[1])))
