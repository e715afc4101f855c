"""A form as plain values: enough to classify it, and to submit it without its page."""

from dataclasses import dataclass

URLENCODED = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
PLAIN = "text/plain"


@dataclass(frozen=True, slots=True)
class SelectOption:
    value: str
    text: str
    selected: bool = False
    disabled: bool = False


@dataclass(frozen=True, slots=True)
class Control:
    kind: str  # the type of an <input> or a <button>, or else "select" or "textarea"
    name: str = ""
    value: str = ""
    label: str = ""  # its label, placeholder or title, or the text on a button
    hints: str = ""  # its id, class, role, autocomplete and the like
    checked: bool = False
    disabled: bool = False  # by itself or by a fieldset
    options: tuple[SelectOption, ...] = ()
    multiple: bool = False
    list_box: bool = False  # a select that shows several rows, and so may have none chosen
    sealed: bool = False  # read-only or styled out of sight: nobody types in it or clicks it
    max_length: int | None = None
    dirname: str = ""
    # What a submit button puts in place of its form's own, or None.
    action: str | None = None
    method: str | None = None
    enctype: str | None = None


@dataclass(frozen=True, slots=True)
class Form:
    action: str  # absolute where the page's address is known; "" if it is no HTTP address
    method: str = "GET"
    controls: tuple[Control, ...] = ()  # in tree order, with those tied to it by `form=`
    name: str = ""
    hints: str = ""  # its id, class, role and the like
    text: str = ""  # the words between the controls, without the options
    codec: str = "utf-8"  # the Python codec in which it is sent
    enctype: str = URLENCODED
    template: str = ""  # of a declared search: a URL in which {searchTerms} stands for the words
    to_own_page: bool = False  # it names no path, so its action differs from page to page
