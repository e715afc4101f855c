"""What an OpenSearch description document says."""

import re
from dataclasses import dataclass
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from deepsift.page.decoding import decode_data, is_wide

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
