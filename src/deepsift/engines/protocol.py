"""What every search adapter offers."""

from dataclasses import dataclass
from typing import Protocol

from deepsift.errors import EngineError

PLANNER = "Keyword Planner"  # its label among the failures


class DoubtfulAnswerError(EngineError):
    """No results, which may be the truth or a failure. It does not count against the engine."""


@dataclass(frozen=True, slots=True)
class EngineHit:
    url: str
    title: str
    snippet: str
    score: float = 0.0


@dataclass(frozen=True, slots=True)
class EngineAnswer:
    """One engine's page of results, in its own order and spelling."""

    hits: tuple[EngineHit, ...]
    more: bool
    related: tuple[str, ...] = ()


class Engine(Protocol):
    """Both methods raise `EngineError` when the engine fails."""

    async def search(self, query: str, page: int) -> EngineAnswer:
        """Pages count from 1."""

    async def suggest(self, query: str) -> tuple[str, ...]:
        """What the engine's search box would offer."""
