"""The link from one page of a list to the next."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from turbohtml import Element, Node, Text

from deepsift.page.tree import Dom

_ARROWS = "›>→⟩〉▶►▸❯➔»≫"
_NEXT = re.compile(
    r"(go to (the )?)?next( page| results?| [0-9]+( results| items)?)?|older (posts|entries)"
    r"|[下后後]一?[页頁]|далее|дальше|далі|впер[её]д|след|наст"
    r"|(следующая|наступна)( страница| сторінка| стр)?|(следующие|наступні)( [0-9]+)?"
)
_PADDING = _ARROWS + " .[]()-"
_PAGER = re.compile(r"pag(e[rs]|in|e[-_]?(nav|num|link|list|bar))|\b(pg|page)\b", re.IGNORECASE)
_NEXT_CLASS = re.compile(r"next|nxt", re.IGNORECASE)
_NOT_A_PAGE = re.compile(
    r"(next|下一?)[\s_-]*(article|post\b|story|thread|topic|product|photo|image|篇|主题|条)"
    r"|(следующ|наступн)\w+ (стат|запис|нов|тем|товар)",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"[0-9]+")
_NUMBER = re.compile(r"[\s\[(|,]*([0-9]{1,6})[\s\])|,]*")
_LONGEST_LABEL = 60
_NEAR = 4  # levels, or nodes, that are looked at around a link


def next_page(dom: Dom) -> str | None:
    """The address of the list's next page, by the surest sign that the page gives."""
    for link in _candidates(dom):
        reference = (link.attr("href") or "").strip()
        url = None if reference.startswith("#") else dom.resolve(reference)
        if reference and url and url != dom.url:
            return url
    return None


def _candidates(dom: Dom) -> Iterator[Element]:
    yield from filter(_is_of_a_list, dom.document.select("a[rel~=next i], link[rel~=next i]"))
    links = [(link, _label(link)) for link in dom.document.iter_elements("a")]
    yield from (link for link, label in links if _says_next(link, label) and _is_of_a_list(link))
    yield from (link for link, label in links if label.isdigit() and _follows_current(link, label))
    yield from _arrows(links)


def _label(link: Element) -> str:
    # Links can nest, through table cells, and reading each in full would take quadratic time.
    if link.find("a") is not None:
        return "…"
    text = link.text
    return " ".join(text.split()).lower() if len(text) < 20 * _LONGEST_LABEL else "…"


def _says_next(link: Element, label: str) -> bool:
    if words := label.strip(_PADDING):
        return _NEXT.fullmatch(words) is not None
    image = link.find("img") or link
    hints = (link.attr("aria-label"), link.attr("title"), image.attr("alt"))
    return any(_NEXT.fullmatch(hint.lower().strip(_PADDING)) for hint in hints if hint)


def _is_of_a_list(link: Element) -> bool:
    """Blogs mark the following article as "next" too, and give its headline."""
    label, title = _label(link), link.attr("title") or ""
    if _NOT_A_PAGE.search(f"{label} | {title} | {link.attr('class')}"):
        return False
    words = label.strip(_PADDING) or title.lower().strip(_PADDING)
    is_headline = len(words.split()) > 3 or (not words.isascii() and len(words) > 5)
    return not is_headline or bool(_NEXT.search(words) or re.search("page|[页頁]|стр", words))


def _follows_current(link: Element, label: str) -> bool:
    """Whether the number before this one is that of the page that we are on."""
    if not _NUMBER.fullmatch(label) or (before := _text_before(link)) is None:
        return False
    number = _NUMBER.fullmatch(before.text)
    if not number or int(number[1]) + 1 != int(label):
        return False
    holders = [each for each in islice(before.ancestors, 2) if isinstance(each, Element)]
    is_linked = any(each.tag == "a" and each.attr("href") not in (None, "#") for each in holders)
    if is_linked and not any(map(_is_marked_current, holders)):
        return False
    return _in_pager(link) or label in _DIGITS.findall(link.attr("href") or "")


def _text_before(link: Element) -> Node | None:
    node: Node | None = link
    for _ in range(6 * _NEAR):
        if node is None:
            break
        if (sibling := node.previous_sibling) is None:
            node = node.parent
            continue
        node = sibling
        for _ in range(_NEAR):
            if isinstance(node, Element) and (children := node.children):
                node = children[-1]
        if isinstance(node, Text) and any(map(str.isalnum, node.text)):
            return node
    return None


def _is_marked_current(element: Element) -> bool:
    names = (element.attr("class") or "").lower()
    return bool(element.attr("aria-current") or re.search(r"\b(on|cur|activ|select|this)", names))


def _arrows(links: Iterable[tuple[Element, str]]) -> list[Element]:
    """A bare arrow or icon counts only in a pager: sliders and "read more" links have them too."""
    bare = [(link, label) for link, label in links if not label.strip(_ARROWS)]
    named = [link for link, _ in bare if _NEXT_CLASS.search(_names(link, 1))]
    drawn = sorted((each for each in bare if each[1]), key=lambda each: _ARROWS.find(each[1]) % 99)
    return [link for link in (*named, *(link for link, _ in drawn)) if _is_paging(link)]


def _is_paging(link: Element) -> bool:
    if re.search("last|end\\b", f"{_names(link, 1)} {link.attr('title')}", re.IGNORECASE):
        return False
    before = _text_before(link)
    return _in_pager(link) or bool(before and _NUMBER.fullmatch(before.text))


def _in_pager(link: Element) -> bool:
    return _PAGER.search(_names(link, _NEAR - 1)) is not None


def _names(link: Element, levels: int) -> str:
    around = (each for each in islice(link.ancestors, levels) if isinstance(each, Element))
    return " ".join(each.attr(name) or "" for each in (link, *around) for name in ("class", "id"))
