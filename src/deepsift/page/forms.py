"""A page's forms as plain values, and the identity of a form that a site repeats."""

import hashlib
import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

from turbohtml import Element, Node, Text

from deepsift.page import tree
from deepsift.page.controls import MULTIPART, PLAIN, URLENCODED, Control, Form, SelectOption
from deepsift.page.tree import Dom, source_of

_INPUT_TYPES = frozenset(
    "hidden text search tel url email password date month week time datetime-local number range "
    "color checkbox radio file submit image reset button".split()
)
_HINTS = ("id", "class", "role", "autocomplete", "inputmode")
_LABELS = ("aria-label", "placeholder", "title", "alt")
_LONGEST_LABEL, _LONGEST_TEXT, _MOST_PIECES = 200, 1000, 200
_SPACES = re.compile(r"[ \t\n\f\r]+")
_NUMBER = re.compile(r"\s*\+?([0-9]{1,9})")
_OUT_OF_SIGHT = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.IGNORECASE)
_SESSION = re.compile(r";[^/]*|/\((?:[A-Z]\(\w+\))+\)|\b[0-9a-fA-F]{24,}\b")
# Fields that choose what a script does. Any other hidden field may change from page to page.
_ROUTES = frozenset(
    "a act action c controller do m mod mode module op option post_type route searchtype task "
    "type".split()
)
_CONTROLS = ("input", "button", "select", "textarea")
_FORM_END = re.compile(r"</form[\s>]", re.IGNORECASE)
_Place = tuple[int, int]  # a line and a column of the markup


def read_forms(dom: Dom) -> tuple[Form, ...]:
    """Every <form>, in document order."""
    owned = _controls_by_form(dom)
    if not owned:
        return ()
    labels = {label.attr("for"): label for label in dom.document.select("label[for]")}
    return tuple(
        _form(form, elements, tuple(_control(each, labels, dom) for each in elements), dom)
        for form, elements in owned.items()
    )


def _form(form: Element, elements: list[Element], controls: tuple[Control, ...], dom: Dom) -> Form:
    action = (form.attr("action") or "").strip()
    return Form(
        action=_action(action, dom),
        method=_method(form.attr("method") or ""),
        controls=controls,
        name=form.attr("name") or "",
        hints=_joined(form, (*_HINTS, *_LABELS)),
        text=_text(form, elements),
        codec=_codec(form, dom),
        enctype=_enctype(form.attr("enctype") or ""),
        to_own_page=action[:1] in ("", "#", "?"),
    )


def _action(reference: str, dom: Dom) -> str:
    reference = reference.strip()
    if dom.base or ":" in reference:
        return dom.resolve(reference or dom.url) or ""
    return reference


def _method(word: str) -> str:
    return word.upper() if word.lower() in ("post", "dialog") else "GET"


def _enctype(word: str) -> str:
    return word.lower() if word.lower() in (MULTIPART, PLAIN) else URLENCODED


def _codec(form: Element, dom: Dom) -> str:
    labels = (form.attr("accept-charset") or "").replace(",", " ").split()
    if dom.codec != "utf-8":
        labels.append(dom.document.encoding or "")
    return next(filter(None, map(tree.sending_codec, labels)), "utf-8")


def _text(form: Element, elements: list[Element]) -> str:
    # A form that the parser closed early has its words in the rows of its controls.
    rows = () if form.text.strip() else (each.closest("tr") for each in elements)
    parts = dict.fromkeys(filter(None, rows)) or (form,)
    return _words(*parts)[:_LONGEST_TEXT]


def _words(*nodes: Node) -> str:
    return " ".join("".join(islice(_pieces(nodes), _MOST_PIECES)).split())


def _pieces(nodes: tuple[Node, ...]) -> Iterator[str]:
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if isinstance(node, Text):
            yield node.text
        elif isinstance(node, Element) and node.tag in ("select", "textarea", "datalist"):
            yield " "
        else:
            stack.extend(reversed(node.children))


def _control(element: Element, labels: Mapping[str | None, Element], dom: Dom) -> Control:
    kind, attr = _kind(element), element.attr
    if kind == "hidden":  # the most common by far, and it has little to say
        name, value = attr("name") or "", attr("value") or ""
        return Control(kind, name, value, hints=attr("id") or "", disabled=_disabled(element))
    action, method, enctype = attr("formaction"), attr("formmethod"), attr("formenctype")
    return Control(
        kind=kind,
        name=attr("name") or "",
        value=_value(element, kind),
        label=_label(element, kind, labels),
        hints=_joined(element, _HINTS),
        checked=attr("checked") is not None,
        disabled=_disabled(element),
        options=tuple(map(_option, element.iter_elements("option"))) if kind == "select" else (),
        multiple=attr("multiple") is not None,
        list_box=kind == "select" and (_number(attr("size")) or 0) > 1,
        sealed=_sealed(element),
        max_length=_number(attr("maxlength")),
        dirname=attr("dirname") or "",
        action=None if action is None else _action(action, dom),
        method=None if method is None else _method(method),
        enctype=None if enctype is None else _enctype(enctype),
    )


def _kind(element: Element) -> str:
    kind = (element.attr("type") or "").lower()
    if element.tag == "input":
        return kind if kind in _INPUT_TYPES else "text"
    if element.tag == "button":
        return kind if kind in ("button", "reset") else "submit"
    return element.tag


def _value(element: Element, kind: str) -> str:
    if kind == "textarea":
        return element.text[1:-1]  # without the spaces that the tree put around it
    if (value := element.attr("value")) is not None:
        return value
    if kind == "submit" and element.tag == "input":
        return "Submit"
    return "on" if kind in ("checkbox", "radio") else ""


def _label(element: Element, kind: str, labels: Mapping[str | None, Element]) -> str:
    label = labels.get(element.attr("id")) or element.closest("label")
    parts = [_words(label) if label else "", *map(element.attr, _LABELS)]
    if element.tag == "button":
        parts.insert(0, tree.line_of(element))
    elif kind in ("submit", "button", "reset"):
        parts.insert(0, element.attr("value"))
    return " ".join(" ".join(dict.fromkeys(filter(None, parts))).split())[:_LONGEST_LABEL]


def _option(element: Element) -> SelectOption:
    value, text, group = element.attr("value"), element.text[1:-1], element.closest("optgroup")
    return SelectOption(
        value=_SPACES.sub(" ", text).strip(" ") if value is None else value,
        text=" ".join(text.split()),
        selected=element.attr("selected") is not None,
        disabled=any(each and each.attr("disabled") is not None for each in (element, group)),
    )


def _disabled(element: Element) -> bool:
    if element.attr("disabled") is not None:
        return True
    return element.closest("fieldset[disabled]") is not None and element.matches(":disabled")


def _sealed(element: Element) -> bool:
    marked = element.attr("readonly") is not None or element.attr("hidden") is not None
    return marked or bool(_OUT_OF_SIGHT.search(element.attr("style") or ""))


def _number(text: str | None) -> int | None:
    match = text and _NUMBER.match(text)
    return int(match[1]) if match else None


def _joined(element: Element, names: tuple[str, ...]) -> str:
    return " ".join(filter(None, map(element.attr, names)))[:_LONGEST_LABEL]


def form_from_json(data: Mapping[str, Any]) -> Form:
    """The inverse of `asdict`."""
    return Form(**{**data, "controls": tuple(map(_control_from, data.get("controls", ())))})


def _control_from(data: Mapping[str, Any]) -> Control:
    options = tuple(SelectOption(**option) for option in data.get("options", ()))
    return Control(**{**data, "options": options})


def form_key(form: Form) -> str:
    """Equal for one form on every page of its site, whatever its tokens and prefilled words."""
    address, _, query = (form.template or form.action).partition("?")
    address = "/".join(address.split("/", 3)[:3]) if form.to_own_page else _SESSION.sub("", address)
    query_counts = form.template or (form.method == "POST" and not form.to_own_page)
    fixed = parse_qsl(query) if query_counts else []
    fixed += [(each.name, each.value) for each in form.controls if each.kind == "hidden"]
    routes = sorted({pair for pair in fixed if pair[0].lower() in _ROUTES})
    unseen = ("hidden", "submit", "image", "button", "reset")
    fields = sorted({each.name for each in form.controls if each.kind not in unseen})
    return hashlib.sha256(ascii((address, form.method, routes, fields)).encode()).hexdigest()[:16]


def _controls_by_form(dom: Dom) -> dict[Element, list[Element]]:
    """Each form with its controls, by the rules of browsers. Both are in document order."""
    owned: dict[Element, list[Element]] = {form: [] for form in dom.document.iter_elements("form")}
    if not owned:
        return owned
    by_id = {form.attr("id"): form for form in reversed(owned) if form.attr("id")}
    owners = {each: _owner(each, by_id) for each in dom.document.iter_elements(_CONTROLS)}
    strays = [each for each, form in owners.items() if not form and each.attr("form") is None]
    if strays:
        owners.update(_adopted(strays, list(owned), dom))
    for control, form in owners.items():
        if form in owned:
            owned[form].append(control)
    return owned


def _owner(control: Element, by_id: dict[str | None, Element]) -> Element | None:
    named = control.attr("form")
    return control.closest("form") if named is None else by_id.get(named)


def _adopted(
    strays: list[Element], forms: list[Element], dom: Dom
) -> Iterator[tuple[Element, Element]]:
    """A table or a misplaced end tag closes a form early, yet it owns all up to its </form>."""
    forms = sorted(forms, key=_place)
    starts = [_place(form) for form in forms]
    strays = [stray for stray in strays if _place(stray) > starts[0]]
    ends = list(_ends(source_of(dom))) if strays else []
    for stray in strays:
        last = bisect(starts, _place(stray)) - 1
        if bisect(ends, starts[last]) == bisect(ends, _place(stray)):
            yield stray, forms[last]


def _place(element: Element) -> _Place:
    return element.source_line or 0, element.source_col or 0


def _ends(source: str) -> Iterator[_Place]:
    if "\r" in source:
        source = source.replace("\r\n", "\n").replace("\r", "\n")
    line, line_start, done = 1, 0, 0
    for match in _FORM_END.finditer(source):
        line += source.count("\n", done, match.start())
        line_start = max(line_start, source.rfind("\n", done, match.start()) + 1)
        done = match.start()
        yield line, done - line_start
