"""Which group is a page's records, and whether the page is a list at all.

A weighted sum of signals picks the best group. Small decision trees then accept or refuse it,
since that depends on signals in combination: comments are records, unless they follow an article.
scripts/train_records.py fits both.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeAlias

Signals: TypeAlias = Mapping[str, float]
# A vote, or a signal, a threshold and the branches for values up to it and above it.
Rule: TypeAlias = "float | tuple[str, float, Rule, Rule]"

MODEL = Path(__file__).with_name("choice.json")


@dataclass(frozen=True, slots=True)
class Chooser:
    weights: Mapping[str, float]
    rules: Sequence[Rule]

    def rank(self, signals: Signals) -> float:
        return sum([weight * signals[name] for name, weight in self.weights.items()])

    def accepts(self, signals: Signals) -> bool:
        return sum(_vote(rule, signals) for rule in self.rules) > 0

    def choose(self, groups: Sequence[Signals]) -> int | None:
        best = max(range(len(groups)), key=lambda place: self.rank(groups[place]), default=None)
        return best if best is not None and self.accepts(groups[best]) else None


@cache
def fitted_chooser() -> Chooser:
    return Chooser(**json.loads(MODEL.read_text(encoding="utf-8")))


def _vote(rule: Rule, signals: Signals) -> float:
    while not isinstance(rule, float):
        name, threshold, low, high = rule
        rule = low if signals[name] <= threshold else high
    return rule
