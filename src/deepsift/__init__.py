"""Deepsift finds the pages of a scam or an illegal market from a few keywords.

The names in `__all__` are the whole public interface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from deepsift.errors import DeepsiftError, InputError, WorkspaceError

if TYPE_CHECKING:
    from deepsift.text.fold import fold
    from deepsift.workspace.rows import KeptPage, Keyword, Match, Problem, Results, Site, Status
    from deepsift.workspace.workspace import Workspace

__all__ = [
    "DeepsiftError",
    "InputError",
    "KeptPage",
    "Keyword",
    "Match",
    "Problem",
    "Results",
    "Site",
    "Status",
    "Workspace",
    "WorkspaceError",
    "fold",
]

# Imported on first use, so that `deepsift --help` need not wait for NumPy and SQLAlchemy.
_HOMES = {"Workspace": "workspace.workspace", "fold": "text.fold"}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'deepsift' has no attribute {name!r}")
    return getattr(import_module(f"deepsift.{_HOMES.get(name, 'workspace.rows')}"), name)


def __dir__() -> list[str]:
    return __all__
