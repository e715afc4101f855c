"""Tantivy's files, for what its Python interface does not offer."""

import json
import shutil
import struct
import zlib
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

_LISTS = ("meta.json", ".managed.json")  # the only files that are ever rewritten


def verify(folder: Path) -> None:
    """Raises `ValueError`, as tantivy would, for a file that fails the checksum in its footer."""
    for path in _committed(folder):
        with suppress(FileNotFoundError):  # a crawl has just merged it away
            if not _is_whole(path):
                raise ValueError(f"{path.name} does not match its checksum")


def link(source: Path, target: Path) -> None:
    """Make `target` an index with the same documents, which can change while `source` does not."""
    target.mkdir()
    for name in _LISTS:
        shutil.copyfile(source / name, target / name)
    for path in source.absolute().iterdir():
        if path.name not in _LISTS and not path.name.startswith("."):
            (target / path.name).symlink_to(path)


def _committed(folder: Path) -> list[Path]:
    """Other files may be half written."""
    names = []
    try:
        for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
            ends = ["idx", "pos", "term", "store", "fast", "fieldnorm"]
            ends += [f"{segment['deletes']['opstamp']}.del"] if segment["deletes"] else []
            names += [f"{segment['segment_id'].replace('-', '')}.{end}" for end in ends]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ValueError("meta.json is damaged") from error
    return [folder / name for name in names]


def _is_whole(path: Path) -> bool:
    """A file is its body, a footer in JSON, the footer's length and a magic number."""
    try:
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            end = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
            with memoryview(data) as view:
                return bool(zlib.crc32(view[:end]) == json.loads(data[end:-8])["crc"])
    except (ValueError, LookupError, TypeError, struct.error):
        return False
