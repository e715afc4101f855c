"""ZIP files and NumPy arrays, read without trusting the sizes that they claim."""

import io
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ALWAYS_ALLOWED, _MOST_GROWTH = 16_000_000, 50  # bytes unpacked, and times the file's size


class BombError(Exception):
    """The file would unpack to far more than its size suggests."""


def zipped(members: Mapping[str, bytes]) -> bytes:
    """What is so repetitive that it would be taken for a bomb is left unpacked."""
    data = _zipped(members, zipfile.ZIP_DEFLATED)
    fits = sum(map(len, members.values())) <= _allowance(data)
    return data if fits else _zipped(members, zipfile.ZIP_STORED)


def _zipped(members: Mapping[str, bytes], method: int) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method, compresslevel=1)
    return data.getvalue()


def _allowance(data: bytes) -> int:
    return _ALWAYS_ALLOWED + _MOST_GROWTH * len(data)


def unzipped(data: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _allowance(data):
            raise BombError
        return {entry.filename: _member(archive, entry) for entry in archive.infolist()}


def _member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # zipfile heeds a limit only for these methods, and only if `read` is given one.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it is packed by another method")
    with archive.open(entry) as member:
        return member.read(entry.file_size + 1)


def array_bytes(array: NDArray[Any]) -> bytes:
    file = io.BytesIO()
    np.save(file, array, allow_pickle=False)
    return file.getvalue()


def array_from(data: bytes) -> NDArray[Any]:
    """Unlike `np.load`, it sets no memory aside for a shape that the bytes cannot fill."""
    file = io.BytesIO(data)
    np.lib.format.read_magic(file)
    shape, by_columns, kind = np.lib.format.read_array_header_1_0(file)
    return np.frombuffer(data, kind, offset=file.tell()).reshape(
        shape, order="F" if by_columns else "C"
    )
