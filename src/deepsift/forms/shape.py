"""What a form is made of and may be, in the terms that its classifiers and safety rules share."""

import re
from dataclasses import dataclass

from deepsift.page.controls import Control, Form
from deepsift.text.fold import fold

SEARCH, OTHER = "search", "other"
HARMFUL = (
    "login",
    "registration",
    "password/login recovery",
    "contact/comment",
    "join mailing list",
    "order/add to cart",
)
TYPES = (SEARCH, *HARMFUL, OTHER)
BUTTONS = frozenset({"submit", "image", "button"})
BOXES = frozenset({"text", "search"})
_UNFILLED = BUTTONS | {"hidden", "reset"}
_GAPS = re.compile(r"[\W\d_]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True, slots=True)
class Recognition:
    """What a recogniser says of a form."""

    type: str
    probability: float  # of being a search
    search: bool
    query_interface: bool  # a search with two or more controls to fill in
    refusal: str | None  # why a crawl may not submit it


def fillable(form: Form) -> list[Control]:
    """The controls that a person fills in. A group of radio buttons or check boxes counts once."""
    found: dict[object, Control] = {}
    for place, control in enumerate(form.controls):
        if control.kind not in _UNFILLED:
            grouped = control.kind in ("radio", "checkbox") and control.name
            found.setdefault((control.kind, control.name) if grouped else place, control)
    return list(found.values())


def without_host(address: str) -> str:
    """The path and query. The host says whose form it is, not what the form does."""
    if not address.startswith(("http://", "https://", "//")):
        return address
    return address.partition("//")[2].partition("/")[2]


def target_of(form: Form) -> str:
    """The action, unless it is only the page that the form happens to stand on."""
    return "" if form.to_own_page else without_host(form.action)


def may_post(form: Form) -> bool:
    return form.method == "POST" or any(each.method == "POST" for each in form.controls)


def plain(text: str) -> str:
    """Folded words, with identifiers such as `txtUser_name2` taken apart."""
    return _GAPS.sub(" ", fold(_CAMEL.sub(" ", text))).strip()
