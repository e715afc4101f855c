"""A user's labelled forms, read from JSON Lines."""

from collections.abc import Iterator
from pathlib import Path

from deepsift.forms.training import Example
from deepsift.forms.verdict import OTHER, TYPES
from deepsift.inputs.files import name_of, open_bytes
from deepsift.inputs.jsonlines import read_objects
from deepsift.inputs.tables import Row
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.tree import read_dom

_CURE = 'Write one object a line, such as {"html": "<form>...</form>", "label": "search"}.'
# The rarer types of the public data set, so that it can be given as it is.
_MINOR = ("poll", "display options", "navigation", "captcha")


def read_examples(path: Path) -> Iterator[Example]:
    with open_bytes(path) as stream:
        for row in read_objects(stream, name_of(path), ("html", "url", "label", "type"), _CURE):
            yield Example(_form(row), _type(row))


def _form(row: Row) -> Form:
    forms = read_forms(read_dom(row.fields.get("html", ""), row.fields.get("url", "")))
    if len(forms) != 1:
        raise row.error(f'"html" holds {len(forms)} forms, and must hold one. {_CURE}')
    return forms[0]


def _type(row: Row) -> str:
    label = (row.fields.get("label") or row.fields.get("type", "")).strip().lower()
    if label not in TYPES + _MINOR:
        cause = f"there is no type {label!r}" if label else 'the form has no "label"'
        raise row.error(f"{cause}. Choose one of: {', '.join(TYPES)}.")
    return OTHER if label in _MINOR else label
