"""Links that are really buttons: their markup says that they act rather than lead somewhere."""

import re
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml import Element

from deepsift.page.tree import Dom, line_of

_SENDING = ", ".join(
    [
        *(f"a[{a}]:not([{a}=get i])" for a in ("data-method", "data-turbo-method")),
        "a[data-ajax-method]:not([data-ajax-method=get i])",
        *(f"a[{a}]" for a in ("data-confirm", "data-turbo-confirm", "hx-confirm")),
        *(f"a[hx-{method}]" for method in ("post", "put", "patch", "delete")),
        "a[onclick*='confirm(']",
    ]
)
_CLASS = re.compile(r"^(?:js|btn|button|action|icon|fa|bi|glyphicon)[-_]|[-_](?:btn|button|link)$")


class Face(NamedTuple):
    """How one link presents itself."""

    url: str
    anchor: str
    hints: tuple[str, ...]  # its tooltip, and what its classes and those of its icon name
    sends: bool  # a script would send it by another method, or ask first
    nofollow: bool


def faces(dom: Dom, among: Container[str] | None = None) -> Iterator[Face]:
    """Of all links, or of those that lead to one of these addresses."""
    sending = set(dom.document.select(_SENDING))
    # Links can nest, and reading each in full would take quadratic time.
    may_nest = dom.document.select_one("a a") is not None
    for link, url in dom.links:
        if (among is None or url in among) and link.tag == "a":
            anchor = "" if may_nest and link.find("a") is not None else line_of(link)
            icon = None if anchor else link.select_one("img, i, span")
            hints = _hints(link) if icon is None else _hints(link) + _hints(icon)
            nofollow = "nofollow" in (link.attr("rel") or "")
            yield Face(url, anchor, hints, bool(sending) and link in sending, nofollow)


def _hints(element: Element) -> tuple[str, ...]:
    tip = element.attr("title") or element.attr("aria-label") or element.attr("alt")
    names = _names((element.attr("class") or "")[:200])
    return (tip, *names) if tip else names


@lru_cache(maxsize=5000)
def _names(classes: str) -> tuple[str, ...]:
    return tuple(_CLASS.sub("", name) for name in classes.split())
