"""Searches that a site declares for machines: schema.org's SearchAction, and OpenSearch."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from deepsift.page.controls import Form
from deepsift.page.decoding import decode_data, is_wide
from deepsift.page.tree import Dom, sending_codec
from deepsift.text.urls import host_of, normalize

_TERMS = "{searchTerms}"
_STAND_IN = "0searchterms0"  # unlike braces, it passes through URL normalising unchanged
_VARIABLE = re.compile(r"\{([?&]?)([\w.-]+)\}")
_PAGES = ("text/html", "application/xhtml+xml")
_MOST = 8
PLACEHOLDER = re.compile(r"\{([^{}?]*)(\??)\}")  # its name, and a mark if it is optional
_ROOT = "OpenSearchDescription"


@dataclass(frozen=True, slots=True, repr=False)  # a template may hold a key
class Endpoint:
    """One <Url>, as it is written."""

    template: str
    media_type: str = ""
    relations: frozenset[str] = frozenset()
    post: bool = False
    parameters: tuple[tuple[str, str], ...] = ()
    encodings: tuple[str, ...] = ()
    first_index: str = "1"
    first_page: str = "1"


def declared_searches(dom: Dom) -> tuple[Form, ...]:
    """The page's SearchActions, from JSON-LD and microdata."""
    targets = (*_linked_targets(dom), *_microdata_targets(dom))
    forms = (_form(_expanded(target), dom.base, "utf-8") for target in targets)
    return tuple(dict.fromkeys(filter(None, forms)))[:_MOST]


def _linked_targets(dom: Dom) -> Iterator[str]:
    for script in dom.linked_data:
        if "SearchAction" not in script:
            continue
        for thing in _objects(script):
            if "SearchAction" in str(thing.get("@type")):
                yield from _templates(thing.get("target"))


def _objects(script: str) -> list[dict[str, object]]:
    """Every object at any depth. Those before a syntax error, such as a last comma, count too."""
    found: list[dict[str, object]] = []

    def note(thing: dict[str, object]) -> dict[str, object]:
        found.append(thing)
        return thing

    start = re.search(r"\{|\[\s*\{", script)  # past the comment or CDATA mark that some put first
    with suppress(ValueError, RecursionError):
        decoder = json.JSONDecoder(object_hook=note, strict=False)
        decoder.raw_decode(script, start.start() if start else 0)
    return found


def _templates(target: object) -> Iterator[str]:
    for each in target if isinstance(target, list) else [target]:
        point = each if isinstance(each, dict) else {"urlTemplate": each}
        template = point.get("urlTemplate")
        if isinstance(template, str) and point.get("httpMethod", "GET") in ("GET", "get"):
            yield template


def _microdata_targets(dom: Dom) -> Iterator[str]:
    for action in dom.document.select("[itemtype$='/SearchAction']")[:_MOST]:
        for element in action.select("[itemprop~=target], [itemprop~=urlTemplate]"):
            yield element.attr("content") or element.attr("href") or ""


def _expanded(target: str) -> str:
    """A target's one variable is the words, whatever it is called. With more, we cannot tell."""
    target = re.sub("%7[Bb]([\\w.-]+)%7[Dd]", r"{\1}", target).replace("&amp;", "&")
    if len({name for _, name in _VARIABLE.findall(target)}) != 1:
        return ""
    return _VARIABLE.sub(lambda match: (match[1] and f"{match[1]}{match[2]}=") + _TERMS, target)


def _form(template: str, base: str, codec: str) -> Form | None:
    """None unless the words are all that is missing, and go into the path or the query."""
    link = template.replace(_TERMS, _STAND_IN)
    url = None if "{" in link else normalize(link, base, codec)
    if not url or _STAND_IN not in url or _STAND_IN in host_of(url):
        return None
    action = url.partition("?")[0].partition(_STAND_IN)[0]
    return Form(action, codec=codec, template=url.replace(_STAND_IN, _TERMS))


def description_links(dom: Dom) -> tuple[str, ...]:
    """The addresses of the page's OpenSearch descriptions."""
    links = dom.document.select("link[rel~=search i][type*=opensearchdescription i][href]")
    urls = (dom.resolve(link.attr("href") or "") for link in links)
    return tuple(dict.fromkeys(filter(None, urls)))[:_MOST]


def read_description(body: bytes, url: str) -> Form | None:
    """The search that an OpenSearch description offers to browsers, if the body is one."""
    forms = (
        _described(each, url)
        for each in read_endpoints(body) or ()
        if each.media_type in _PAGES and "results" in each.relations and not each.post
    )
    return next(filter(None, forms), None)


def _described(endpoint: Endpoint, base: str) -> Form | None:
    known = {label: codec for label in endpoint.encodings if (codec := sending_codec(label))}
    label = next(iter(known)) if known and "utf-8" not in known.values() else "UTF-8"
    defaults = {
        "count": "20",
        "startIndex": endpoint.first_index,
        "startPage": endpoint.first_page,
        "language": "*",
        "inputEncoding": label,
        "outputEncoding": "UTF-8",
    }

    def value(match: re.Match[str]) -> str:
        name, optional = match.groups()
        if name == "searchTerms":
            return _TERMS
        return "" if optional else defaults.get(name, match[0])

    codec = known.get(label, "utf-8")
    return _form(PLACEHOLDER.sub(value, _with_parameters(endpoint, codec)), base, codec)


def _with_parameters(endpoint: Endpoint, codec: str) -> str:
    query = "&".join(
        "=".join(quote(part, "{}?:", codec, "xmlcharrefreplace") for part in pair)
        for pair in endpoint.parameters
    )
    mark = "&" if "?" in PLACEHOLDER.sub("", endpoint.template) else "?"
    return endpoint.template + (query and mark + query)


def read_endpoints(body: bytes, charset: str | None = None) -> tuple[Endpoint, ...] | None:
    """A description's endpoints, or None for any other document."""
    root = _parse(body, charset)
    if root is None or root.tag.rpartition("}")[2] != _ROOT:
        return None
    encodings = tuple((node.text or "").strip() for node in root.iterfind("{*}InputEncoding"))
    return tuple(
        _endpoint(url, encodings) for url in root.iterfind("{*}Url") if url.get("template")
    )


def _parse(body: bytes, charset: str | None) -> Element | None:
    """Decoded here, because the XML parser knows no multi-byte legacy encoding."""
    if not is_wide(body) and body.find(_ROOT.encode(), 0, 16384) < 0:
        return None
    try:
        return fromstring(decode_data(body, charset).lstrip("\ufeff \t\r\n"))
    except (ParseError, ValueError):
        return None


def _endpoint(url: Element, encodings: tuple[str, ...]) -> Endpoint:
    methods = (value for name, value in url.items() if name.rpartition("}")[2] == "method")
    fields = [*url.iterfind("{*}Param"), *url.iterfind("{*}Parameter")]
    return Endpoint(
        template=url.get("template", "").strip(),
        media_type=url.get("type", "").partition(";")[0].strip().lower(),
        relations=frozenset(url.get("rel", "").split() or ["results"]),
        post=next(methods, "").upper() == "POST",
        parameters=tuple((field.get("name", ""), field.get("value", "")) for field in fields),
        encodings=encodings,
        first_index=url.get("indexOffset", "1"),
        first_page=url.get("pageOffset", "1"),
    )
