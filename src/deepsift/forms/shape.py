"""What a form is made of, in the terms that its classifiers and safety rules share."""

from deepsift.page.controls import Control, Form

BUTTONS = frozenset({"submit", "image", "button"})
BOXES = frozenset({"text", "search"})
_UNFILLED = BUTTONS | {"hidden", "reset"}


def fillable(form: Form) -> list[Control]:
    """The controls that a person fills in. A group of radio buttons or check boxes counts once."""
    found: dict[object, Control] = {}
    for place, control in enumerate(form.controls):
        if control.kind not in _UNFILLED:
            grouped = control.kind in ("radio", "checkbox") and control.name
            found.setdefault((control.kind, control.name) if grouped else place, control)
    return list(found.values())


def target_of(form: Form) -> str:
    """The action's path and query. The host says whose form it is, not what the form does."""
    if not form.action.startswith(("http://", "https://", "//")):
        return form.action
    return form.action.partition("//")[2].partition("/")[2]
