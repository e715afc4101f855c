"""Rows about what a watch has seen, and what was removed."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    topic: str
    url: str
    title: str
    kind: Literal["new", "changed", "down", "back"]
    detail: str  # such as "HTTP 404"
    seen_at: datetime


@dataclass(frozen=True, slots=True, kw_only=True)
class Removal:
    pages: int
    bytes: int  # by which the workspace shrank
