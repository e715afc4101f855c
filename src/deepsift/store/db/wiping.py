"""Overwrites what deleted rows have left in a SQLite file, without writing the file anew.

`secure_delete` clears what is freed. But when SQLite moves rows between pages, it leaves old copies
in a page's unused middle. The layout is that of https://www.sqlite.org/fileformat.html.

It runs as a process of its own, since closing a file drops all of a process's locks on it.
"""

import mmap
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

_HEADERS = {2: 12, 5: 12, 10: 8, 13: 8}  # their lengths, by the type of a b-tree page
_MOST_PAGES = 2**25  # beyond it, a page that starts with a page number could pass for such a one
_LOCKS = 2**30  # SQLite keeps the page there free for locking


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


def _unused(data: mmap.mmap, size: int) -> Iterator[tuple[int, int]]:
    """Of each b-tree page, what lies between the pointers to its cells and the cells."""
    for start in range(size, len(data), size):  # the first page has only the schema
        if start != _LOCKS and data[start] in _HEADERS:
            cells, content = struct.unpack_from(">HH", data, start + 3)
            pointers = start + _HEADERS[data[start]]
            if content > min(struct.unpack_from(f">{cells}H", data, pointers), default=size):
                raise ValueError("a damaged page, whose rows a repair may yet save")
            yield pointers + 2 * cells, start + content


if __name__ == "__main__":
    sys.exit(not wipe(Path(sys.argv[1])))
