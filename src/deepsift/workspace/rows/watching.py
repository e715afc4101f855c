"""Rows about what a watch has seen, and what was removed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from deepsift.report.rows import counted


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    topic: str
    url: str
    title: str
    kind: Literal["new", "changed", "down", "back", "unchecked"]
    detail: str  # such as "HTTP 404"
    seen_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Removal:
    pages: int
    bytes: int  # by which the workspace shrank
    kept: int = 0  # how many of the pruned pages were on topic
    versions: int = 0  # earlier versions of pages
    least_bytes: int | None = None  # if the size could not be met, the least that can be


def account(removal: Removal, *, dry_run: bool = False) -> str:
    what, size = counted(removal.pages, "page"), f"{removal.bytes / 1e6:,.2f} MB"
    what += f" ({removal.kept:,} on topic)" if removal.kept else ""
    what += f" and {counted(removal.versions, 'earlier version')}," if removal.versions else ""
    if dry_run:
        return f"This would remove {what} and free about {size}."
    return f"Removed {what} and freed {size}."
