"""Moving a workspace to PostgreSQL."""

from deepsift.errors import WorkspaceError
from deepsift.store.db.address import SETTLED
from deepsift.store.folder import Store
from deepsift.store.upkeep import moving
from deepsift.workspace.base import Base


class Moving(Base):
    def move(self, database: str) -> None:
        """Take the whole workspace from SQLite to the empty PostgreSQL database at this URL.

        The old file goes to the folder `set-aside`. A workspace that is on PostgreSQL already is
        only pointed at the URL, which must hold its data.
        """
        try:
            if not (self.path / SETTLED).exists():
                moving.move(self._store(), database)
        except OSError as error:
            raise WorkspaceError(
                f"Cannot move {self.path}: {error.strerror}. "
                "Check the free space and the permissions, then run the command again."
            ) from error
        moved = Store(self.path, create=False, database=database)
        with self._opening:
            self.close()
            self._opened, self._database = moved, database
