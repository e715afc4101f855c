"""Rows about the state of a workspace's files."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True, kw_only=True)
class Fault:
    part: Literal["database", "archive", "index"]
    where: str  # a path within the workspace, or a page's URL
    problem: str
    repaired: bool
