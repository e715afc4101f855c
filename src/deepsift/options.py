"""A topic's settings, which are remembered from one crawl to the next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, get_args

from deepsift.errors import InputError

Scope = Literal["any", "seeds"]
Keep = Literal["relevant", "all"]
Strategy = Literal["best", "bfs", "dfs", "paper"]
Render = Literal["never", "auto", "always"]
_CHOICES = {"scope": Scope, "keep": Keep, "strategy": Strategy, "render": Render}
_LARGEST = {"budget": 10**12, "engine_budget": 10**12, "delay": 86_400, "timeout": 86_400}


@dataclass(frozen=True)
class CrawlOptions:
    seeds: Mapping[str, float] = field(default_factory=dict)  # each URL's site weight
    engines: Sequence[str] = field(default=(), repr=False)
    budget: int = 500
    engine_budget: int = 100
    scope: Scope = "any"
    exclude: Sequence[str] = ()
    allow_net: Sequence[str] = ()
    delay: float = 1.0
    timeout: float = 20.0
    proxy: str | None = field(default=None, repr=False)
    keep: Keep = "relevant"
    strategy: Strategy = "best"
    render: Render = "auto"
    forms: bool = True
    semantic: bool = False
    bank_labels: Sequence[str] = ()  # if there are any, the topic's bank judges its pages
    sources: Sequence[str] = field(default=(), repr=False)

    @property
    def uses_forms(self) -> bool:
        return self.forms and self.strategy != "paper"

    def __post_init__(self) -> None:
        for name, kind in _CHOICES.items():
            if getattr(self, name) not in get_args(kind):
                raise InputError(f"{_flag(name)} must be one of: {', '.join(get_args(kind))}.")
        for name, largest in _LARGEST.items():
            value = getattr(self, name)
            if not (math.isfinite(value) and 0 <= value <= largest):
                raise InputError(f"{_flag(name)} must lie between 0 and {largest:,}, not {value}.")
        if not self.timeout:
            raise InputError("--timeout must be above 0 seconds.")


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
