"""Rows about what the archive lacks."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, kw_only=True)
class MissingCopy:
    url: str
    reason: str  # such as "HTTP 404"
    has_later_copy: bool  # though not of the version that was judged
