"""A file that appears whole or not at all."""

import errno
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from deepsift.errors import DeepsiftError, InputError

_BAD_NAMES = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` only once all of it is on the disk."""
    try:
        target = Path(os.path.realpath(path))  # through a link, not over it
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is a folder or a device. Give the name of a file.")
        with _draft(target) as file:
            yield file
    except OSError as error:
        problem = f"Cannot write {path}: {error.strerror or error}."
        if error.errno in _BAD_NAMES:
            raise InputError(f"{problem} Name a file in a folder that exists.") from error
        raise DeepsiftError(
            f"{problem} Check the free space and the permissions, or write somewhere else."
        ) from error


@contextmanager
def _draft(target: Path) -> Iterator[IO[bytes]]:
    draft = target.with_name(f".deepsift-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as file:
            with suppress(OSError):  # a file that was private stays so
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
