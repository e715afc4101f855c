"""A form as plain values: enough to classify it, and to submit it without its page."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Option:
    value: str
    text: str
    selected: bool = False
    disabled: bool = False


@dataclass(frozen=True, slots=True)
class Control:
    kind: (
        str  # an input's type, "select" or "textarea"; a <button> is "submit", "button" or "reset"
    )
    name: str = ""
    value: str = ""
    label: str = ""  # its label, placeholder or title, or the text on a button
    hints: str = ""  # its id, class, role, autocomplete and the like
    checked: bool = False
    disabled: bool = False  # by itself or by a fieldset
    options: tuple[Option, ...] = ()


@dataclass(frozen=True, slots=True)
class Form:
    action: str  # absolute where the page's address is known; "" if it is no HTTP address
    method: str = "GET"
    controls: tuple[Control, ...] = ()  # in tree order, with those tied to it by `form=`
    name: str = ""
    hints: str = ""  # its id, class, role and the like
    text: str = ""  # the words between the controls, without the options
    codec: str = "utf-8"  # the Python codec in which it is sent
    enctype: str = "application/x-www-form-urlencoded"
    template: str = ""  # of a declared search: a URL in which {searchTerms} stands for the words
