"""The answer for one text."""

from dataclasses import dataclass

UNKNOWN = "unknown"  # the label of a text that is unlike every class


@dataclass(frozen=True, slots=True)
class Prediction:
    label: str
    probability: float
    bits: float  # a character, under the best class
