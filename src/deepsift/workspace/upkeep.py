"""Verifying and repairing a workspace, and moving it to PostgreSQL."""

from collections.abc import Callable
from pathlib import Path

from deepsift.errors import WorkspaceError
from deepsift.results import Fault
from deepsift.store.db.address import SETTLED
from deepsift.store.folder import Store
from deepsift.store.upkeep import inspecting, moving, repairing
from deepsift.workspace.reports import as_row


def check(store: Store, *, repair: bool) -> list[Fault]:
    with store.database.upkeep() if repair else store.database.without_upkeep():
        found = left = inspecting.findings(store)
        if repair and not store.database.damage():
            repairing.repair(store, found)
            left = inspecting.findings(store) if found else []
    unmended = set(left)
    return [as_row(Fault, a, repaired=a not in unmended) for a in dict.fromkeys([*found, *left])]


def move(folder: Path, open_store: Callable[[], Store], database: str) -> Store:
    """A folder that has moved before is not opened, as its old server may be gone."""
    try:
        if not (folder / SETTLED).exists():
            moving.move(open_store(), database)
    except OSError as error:
        raise WorkspaceError(
            f"Cannot move {folder}: {error.strerror}. "
            "Check the free space and the permissions, then run the command again."
        ) from error
    return Store(folder, create=False, database=database)
