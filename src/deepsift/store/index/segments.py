"""Tantivy's files, for what its Python interface does not offer."""

import json
import os
import shutil
import struct
import zlib
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path

MERGED_AT = 8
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


def belittle(folder: Path) -> set[str]:
    """Have the segments with deleted documents pass for tiny ones, and give their ids.

    Merging is all that drops a deleted document's words, and tantivy cannot be told to do it. But
    it does merge `MERGED_AT` tiny segments. Until it has, the index must take no deletion.
    """
    meta = json.loads((file := folder / "meta.json").read_bytes())
    spotted = [segment for segment in meta["segments"] if segment["deletes"]]
    for segment in spotted:
        segment["deletes"]["num_deleted_docs"] = segment["max_doc"] - 1
    file.write_text(json.dumps(meta))
    return {segment["segment_id"] for segment in spotted}


def ids(folder: Path) -> set[str]:
    return {a["segment_id"] for a in json.loads((folder / "meta.json").read_bytes())["segments"]}


def clone(source: Path, target: Path) -> None:
    """By hard links, which cost nothing, as tantivy changes no file but its lists."""

    def copy(old: str, new: str) -> None:
        is_list = Path(old).name.startswith((".", "meta"))
        shutil.copyfile(old, new) if is_list else os.link(old, new)

    shutil.copytree(source, target, copy_function=copy)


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
