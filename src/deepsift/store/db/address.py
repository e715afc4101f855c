"""The URL of a PostgreSQL database, and the file in which a workspace's folder remembers it."""

import json
import os
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from urllib.parse import quote, unquote

from deepsift.compress.saving import sync_folder, write_whole
from deepsift.errors import InputError, WorkspaceError

SETTLED = "postgresql.json"
PENDING = "postgresql.pending"  # the same, until the database is known to be whole
_FORMAT = 1
_EXAMPLE = '{"format": 1, "url": "postgresql://user@host/name", "identity": "..."}'
_SECRETS = ("password", "sslpassword")
# As libpq reads it, which allows several hosts and the path of a socket.
_URL = re.compile(
    r"postgres(?:ql)?://(?:(?P<user>[^:@/?]*)(?::[^@/]*)?@)?(?P<place>[^@?]*)(?:\?(?P<query>.*))?"
)


def malformed() -> InputError:
    """It does not quote the URL, as there is no telling which part is the password."""
    return InputError(
        "The database must be a URL like postgresql://user@host:5432/name. "
        "In a password, write @ as %40, / as %2F and % as %25."
    )


def without_password(url: str) -> str:
    if not url.isprintable() or not (match := _URL.fullmatch(url)):
        raise malformed()
    user, options = match["user"], match["query"].split("&") if match["query"] else []
    query = "&".join(a for a in options if unquote(a.partition("=")[0]) not in _SECRETS)
    return f"postgresql://{f'{user}@' if user else ''}{match['place']}{query and '?'}{query}"


def has_password(url: str) -> bool:
    return without_password(url).partition(":")[2] != url.partition(":")[2]


def with_password(url: str, password: str) -> str:
    if not password:
        return url
    start, _, query = url.partition("?")
    return f"{start}?{query}{query and '&'}password={quote(password, '', errors='surrogateescape')}"


def chosen(given: str | None, remembered: str = "") -> str:
    """$DEEPSIFT_DATABASE overrides the remembered URL, and lends a given one its password."""
    ambient = os.environ.get("DEEPSIFT_DATABASE")
    if given is None:
        return ambient or remembered
    is_same = ambient and without_password(ambient) == without_password(given)
    return ambient if ambient and is_same and not has_password(given) else given


@dataclass(frozen=True, slots=True)
class Pointer:
    url: str  # without its password
    identity: str  # the database holds it too, so that no folder is paired with another's

    @classmethod
    def read(cls, file: Path) -> "Pointer | None":
        try:
            data = json.loads(file.read_bytes())
            if data["format"] > _FORMAT:
                raise WorkspaceError(
                    f"{file} has format {data['format']}, and this Deepsift reads up to "
                    f"{_FORMAT}. Upgrade Deepsift to open it."
                )
            return cls(without_password(data["url"]), str(data["identity"]))
        except FileNotFoundError:
            return None
        except (ValueError, LookupError, TypeError, AttributeError, InputError) as error:
            where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise WorkspaceError(
                f"{file} is damaged{where}. Restore it from a backup, or write it as {_EXAMPLE} "
                "with the value of `SELECT identity FROM workspace`."
            ) from error

    def write(self, file: Path) -> None:
        text = json.dumps({"format": _FORMAT, **asdict(self)}, indent=2) + "\n"
        write_whole(file, text.encode())
        sync_folder(file.parent)
