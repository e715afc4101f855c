"""Lengths of time and sizes, as people type them."""

import re
from collections.abc import Mapping
from datetime import timedelta

from deepsift.errors import InputError

_AMOUNT = re.compile(r"([0-9]{1,12}(?:\.[0-9]+)?) ?([a-z]+)")
_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}
_BYTES = {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("", 1000), ("b", 1000), ("ib", 1024))
} | {"b": 1}
_LONGEST = 100 * _SECONDS["y"]


def interval(text: str) -> float:
    """In seconds."""
    return _time(text, "--every", _SECONDS | {"m": 60})


def age(text: str | None) -> timedelta | None:
    """There is no "m": someone who meant months would lose all but the last minutes."""
    return None if text is None else timedelta(seconds=_time(text, "--older-than", _SECONDS))


def size(text: str | None) -> int | None:
    if text is None:
        return None
    if (amount := int(_amount(text, _BYTES))) < 1:
        raise InputError(f"--max-size needs a size above 0, such as 500MB or 20GB, not {text!r}.")
    return amount


def _time(text: str, flag: str, units: Mapping[str, int]) -> float:
    if not 0.001 <= (seconds := _amount(text, units)) <= _LONGEST:
        raise InputError(
            f"{flag} needs a time above 0 and up to 100y, such as 30min, 6h or 90d, not {text!r}."
        )
    return seconds


def _amount(text: str, units: Mapping[str, int]) -> float:
    """0 if it is not understood."""
    match = _AMOUNT.fullmatch(text.strip().lower())
    return float(match[1]) * units.get(match[2], 0) if match else 0
