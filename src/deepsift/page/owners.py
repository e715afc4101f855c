"""Which form each control belongs to, by the rules of browsers."""

import re
from bisect import bisect
from collections.abc import Iterator

from turbohtml import Element

from deepsift.page.tree import Dom, source_of

_CONTROLS = ("input", "button", "select", "textarea")
_FORM_END = re.compile(r"</form[\s>]", re.IGNORECASE)
_Place = tuple[int, int]  # a line and a column of the markup


def controls_by_form(dom: Dom) -> dict[Element, list[Element]]:
    """Each form with its controls, both in document order."""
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
