"""Connections to a PostgreSQL server, and what its errors mean."""

from functools import partial
from typing import Any

from sqlalchemy import BindTyping, Connection, Engine, create_engine

from deepsift.errors import InputError, WorkspaceError
from deepsift.store.db import address
from deepsift.store.db.database import Deadlocked, Disconnected

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError as error:
    raise InputError(
        "PostgreSQL needs an extra. In a clone, run: pip install '.[distributed]'"
    ) from error

# The URL may set each of these otherwise. Either side gives up a silent peer within a minute.
_DEFAULTS = {
    "application_name": "deepsift",
    "connect_timeout": 10,
    "keepalives_idle": 20,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 50_000,
}
_SESSION = """
    SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET statement_timeout = 0; SET lock_timeout = 0; SET idle_in_transaction_session_timeout = 0;
    SET extra_float_digits = 3; SET jit = off
"""
_PASSWORD = "Give the right password in PGPASSWORD, ~/.pgpass or DEEPSIFT_DATABASE."
# libpq gives no code for a refused connection, only words.
_REFUSALS = {
    "password": _PASSWORD,
    'role "': "Check the user's name in the URL.",
    "pg_hba.conf": "Allow this user and this machine in the server's pg_hba.conf.",
    "permission denied": "Grant this user the right to connect.",
    "does not exist": "Check its name, or make it with `createdb`.",
}
_DEADLOCK = "40P01"
_DAMAGED = "It is damaged; restore it from a backup."
_CURES = {  # by the start of the SQLSTATE
    "25006": "It is read-only. Name the primary server.",
    "3F000": "Give this user a schema to make tables in, or make it the database's owner.",
    "42501": "Connect as the database's owner, or grant this user the right.",
    "42P01": _DAMAGED,
    "42703": _DAMAGED,
    "XX00": _DAMAGED,
    "53100": "Free some space on the server's disk and run the command again.",
    "55P03": "Another program holds it; close that program and try again.",
}


def engine(url: str) -> Engine:
    settings = _DEFAULTS | _settings(url) | {"client_encoding": "UTF8"}
    made = create_engine(
        "postgresql+psycopg://",
        creator=partial(_connect, settings),
        isolation_level="AUTOCOMMIT",  # we send BEGIN ourselves, along with what follows it
        use_native_hstore=False,
        max_overflow=-1,
    )
    made.dialect.bind_typing = BindTyping.NONE  # or a LIMIT would be cast to 32 bits
    return made


def _settings(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        raise address.malformed() from None  # its message may quote the password


def _connect(settings: dict[str, Any]) -> psycopg.Connection:
    try:
        connection = psycopg.connect(**settings, autocommit=True)
    except (UnicodeError, psycopg.ProgrammingError):  # from a host's name or an option's value
        raise address.malformed() from None
    try:
        connection.execute(_SESSION)
    except BaseException:
        connection.close()
        raise
    return connection


def password(connection: Connection) -> str:
    """Wherever libpq found it: in the URL, a variable or a file."""
    return str(connection.connection.pgconn.password.decode(errors="surrogateescape"))


def code(error: BaseException | None) -> str:
    return getattr(error, "sqlstate", None) or ""


def refusal(name: str, error: BaseException | None) -> WorkspaceError:
    """For a connection that could not be made. `Disconnected` if waiting may help."""
    said = _first_line(error).rpartition("failed: ")[2]
    if cure := next((cure for sign, cure in _REFUSALS.items() if sign in said), None):
        return WorkspaceError(f"Cannot connect to {name}: {said}. {cure}")
    return Disconnected(
        f"Cannot connect to {name}: {said}. "
        "Check the host and the port, and that the server runs and takes connections."
    )


def loss(name: str, error: BaseException | None) -> Disconnected:
    return Disconnected(
        f"Lost the connection to {name}: {_first_line(error)}. "
        "Check that the server runs, then run the command again."
    )


def explained(name: str, error: BaseException | None) -> WorkspaceError | None:
    """None for a fault of ours, not of the workspace."""
    if code(error) == _DEADLOCK:
        return Deadlocked(f"Two writers blocked each other in {name}. Run the command again.")
    cure = next((cure for start, cure in _CURES.items() if code(error).startswith(start)), None)
    if cure is None and not isinstance(error, psycopg.OperationalError | psycopg.InternalError):
        return None
    cure = cure or "The server's log may say more."
    return WorkspaceError(f"Cannot use {name}: {_first_line(error)}. {cure}")


def _first_line(error: BaseException | None) -> str:
    return " ".join(str(error).partition("\n")[0].split()).removeprefix("FATAL: ").rstrip(".")
