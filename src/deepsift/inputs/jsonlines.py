"""A user's JSON Lines, one object at a time."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.files import Stream, read_lines
from deepsift.inputs.tables import FENCE, Row

_ARRAY = re.compile(r"\s*\[")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def read_objects(stream: Stream, name: str, keys: Collection[str], cure: str) -> Iterator[Row]:
    """Rows with those of `keys` that each object has, as text. Null is an empty text."""
    for number, line in enumerate(read_lines(stream, name), 1):
        if line and not line.isspace() and not FENCE.match(line):
            row = Row(name, number, {}, line)
            given = {key.strip().lower(): value for key, value in _object(row, cure).items()}
            fields = {key: _text(given[key], key, row) for key in keys if key in given}
            yield Row(name, number, fields, line)


def _object(row: Row, cure: str) -> dict[str, Any]:
    if _ARRAY.match(row.text):
        cure += " `jq -c '.[]'` makes that of an array."
    try:
        record = json.loads(row.text.strip(), strict=False)
    except RecursionError:
        raise _too_deep(row) from None
    except ValueError as error:
        raise row.error(f"this is not JSON ({getattr(error, 'msg', error)}). {cure}") from error
    if not isinstance(record, dict):
        raise row.error(f"this is not a JSON object. {cure}")
    _check_depth(record, row)
    return record


def _check_depth(record: Any, row: Row) -> None:
    """Where the parser itself gives up depends on the version of Python."""
    level = [record]
    for _ in range(limits.DEEPEST):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [a for values in inside for a in values if isinstance(a, dict | list)]):
            return
    raise _too_deep(row)


def _too_deep(row: Row) -> InputError:
    return row.error(f"this JSON is nested more than {limits.DEEPEST} deep. Keep only its text.")


def _text(value: object, key: str, row: Row) -> str:
    if isinstance(value, dict | list):
        raise row.error(f'"{key}" holds a list or an object. Give it a string.')
    if not isinstance(value, str):
        return "" if value is None else json.dumps(value)
    try:
        value.encode()  # far faster than a search
    except UnicodeEncodeError:
        # An emoji cut in half is valid JSON, but can be neither printed nor stored.
        return _HALF_CHARACTER.sub("\ufffd", value)
    return value
