"""Writing a file so that a full disk or a kill keeps the old one."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def drafting(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` only once all of it is on the disk."""
    target = Path(os.path.realpath(path))  # through a link, not over it
    if target.exists() and not target.is_file():
        raise OSError(errno.EINVAL, "it is a folder or a device")
    draft = target.parent / f".deepsift-{secrets.token_hex(6)}.part"
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # a file that was private stays so
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        if os.path.lexists(draft):
            draft.unlink()


def write_whole(path: str | os.PathLike[str], data: bytes) -> None:
    with drafting(path) as file:
        file.write(data)


def sync_folder(folder: Path) -> None:
    """So that a new name in it outlasts a power cut."""
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
