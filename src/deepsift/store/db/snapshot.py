"""An old database that we may not upgrade, read through a temporary copy that we may."""

from contextlib import AbstractContextManager, ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from deepsift.errors import WorkspaceError
from deepsift.store.db.database import Database, Transaction, migrate
from deepsift.store.db.sqlite import SQLite


class _Copy(SQLite):
    def _upgrade(self) -> None:
        """The writers that it lists are the original's, and are not disturbed."""
        with self.write() as tx:
            migrate(tx)


class Snapshot(Database):
    """It shows the workspace as it was when it was opened."""

    def __init__(self, original: Database) -> None:
        super().__init__(original.file)
        with ExitStack() as stack:
            file = Path(stack.enter_context(TemporaryDirectory(prefix="deepsift-"))) / "copy.db"
            original.copy_to(file)
            self._copy = _Copy(file)
            stack.callback(self._copy.close)
            self._cleanup = stack.pop_all()

    @property
    def is_writable(self) -> bool:
        return False

    def read(self) -> AbstractContextManager[Transaction]:
        return self._copy.read()

    def write(self) -> AbstractContextManager[Transaction]:
        raise self._read_only()

    def damage(self) -> list[str]:
        return self._copy.damage()

    def vacuum(self) -> None:
        raise self._read_only()

    def empty_log(self, tries: int = 20) -> bool:
        return True

    def size(self) -> int:
        return self._copy.size()

    def copy_to(self, file: Path) -> None:
        self._copy.copy_to(file)

    def close(self) -> None:
        self._cleanup.close()

    def _read_only(self) -> WorkspaceError:
        return WorkspaceError(
            f"The workspace in {self.file.parent} has an older format and is read-only to you, so "
            "it can only be listed, searched and exported. Open it once as its owner, with free "
            "space on its disk, to upgrade it."
        )
