"""Looking at other processes' file locks without writing anything, as a read-only folder needs."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

if sys.platform == "win32":
    import filelock

    def _share(file: Path, *, wait: bool) -> AbstractContextManager[object]:
        file.stat()
        return filelock.FileLock(file, timeout=-1 if wait else 0)
else:
    import fcntl

    @contextmanager
    def _share(file: Path, *, wait: bool) -> Iterator[None]:
        """Shared, so that two who look at once do not take each other for the holder."""
        with file.open("rb") as opened:
            fcntl.flock(opened, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
            yield


def is_held(file: Path) -> bool:
    """In doubt it is, as only what a dead holder left may be cleared away."""
    try:
        with _share(file, wait=False):
            return False
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError:
        return True


@contextmanager
def between_holders(file: Path) -> Iterator[None]:
    """Wait for the lock's holder, and keep the next one waiting."""
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(_share(file, wait=True))
        yield
