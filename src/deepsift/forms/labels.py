"""A user's labelled forms, read from JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from deepsift.forms.training import Example
from deepsift.forms.verdict import OTHER, TYPES
from deepsift.inputs.files import name_of, open_bytes, read_lines
from deepsift.inputs.tables import Row
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

_CURE = 'Write one object a line, such as {"html": "<form>...</form>", "label": "search"}.'
# The rarer types of the public data set, so that it can be given as it is.
_MINOR = ("poll", "display options", "navigation", "captcha")


def read_examples(path: Path) -> Iterator[Example]:
    with open_bytes(path) as stream:
        for number, line in enumerate(read_lines(stream, name_of(path)), 1):
            if line.strip():
                row = Row(name_of(path), number, {}, line)
                fields = _fields(row)
                yield Example(_form(fields, row), _type(fields, row))


def _fields(row: Row) -> dict[str, str]:
    try:
        record = json.loads(row.text, strict=False)
    except (ValueError, RecursionError) as error:
        raise row.error(f"this is not JSON. {_CURE}") from error
    if not isinstance(record, dict):
        raise row.error(f"this is not a JSON object. {_CURE}")
    return {
        key.strip().lower(): value.encode(errors="replace").decode()
        for key, value in record.items()
        if isinstance(value, str)
    }


def _form(fields: dict[str, str], row: Row) -> Form:
    forms = read_forms(read_dom(fields.get("html", ""), fields.get("url", "")))
    if len(forms) != 1:
        raise row.error(f'"html" holds {len(forms)} forms, and must hold one. {_CURE}')
    return forms[0]


def _type(fields: dict[str, str], row: Row) -> str:
    label = (fields.get("label") or fields.get("type", "")).strip().lower()
    if label not in TYPES + _MINOR:
        cause = f"there is no type {label!r}" if label else 'the form has no "label"'
        raise row.error(f"{cause}. Choose one of: {', '.join(TYPES)}.")
    return OTHER if label in _MINOR else label
