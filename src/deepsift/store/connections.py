"""Connections to the SQLite file, and what its errors mean."""

import json
import os
import sqlite3
from pathlib import Path

from sqlalchemy import URL, Engine, NullPool, create_engine, event

from deepsift.errors import WorkspaceError

PATIENCE = 60  # seconds
_DAMAGED = "The file is damaged; restore it from a backup."
_CURES = {
    "locked": "Another program holds it; close that program and try again.",
    "is full": "Free some space on the disk and run the command again.",
    "malformed": _DAMAGED,
    "not a database": _DAMAGED,
    "no such ": _DAMAGED,
}


def usual_engine(file: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(file)),
        connect_args={"timeout": PATIENCE, "isolation_level": None},
        json_serializer=json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
        max_overflow=-1,
    )
    event.listen(engine, "connect", _configure)
    return engine


def passive_engine(file: Path) -> Engine:
    """Reads where SQLite cannot make its side files: in a read-only folder, or on a full disk."""

    def connect() -> sqlite3.Connection:
        mode = "mode=ro" if size_of(Path(f"{file}-wal")) else "immutable=1"
        uri = f"{file.absolute().as_uri()}?{mode}"
        return sqlite3.connect(uri, PATIENCE, uri=True, check_same_thread=False)

    # Never pooled, as a connection to an "immutable" file would not see later commits.
    return create_engine("sqlite://", creator=connect, poolclass=NullPool)


def _configure(connection: sqlite3.Connection, record: object) -> None:
    for pragma in ("synchronous=FULL", "foreign_keys=ON", "cache_size=-64000"):
        connection.execute(f"PRAGMA {pragma}")


def size_of(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:
        return 0


def is_writable(file: Path) -> bool:
    is_free = os.access(file, os.W_OK) or not os.access(file, os.F_OK)
    return is_free and os.access(file.parent, os.W_OK)


def explained(file: Path, error: BaseException | None) -> WorkspaceError:
    cures = (cure for sign, cure in _CURES.items() if sign in str(error))
    cure = next(cures, "Check the disk's free space and the folder's permissions.")
    return WorkspaceError(f"Cannot use {file}: {error}. {cure}")
