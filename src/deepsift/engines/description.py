"""OpenSearch description documents and their URL templates."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote, urlencode
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from deepsift.engines.replies import codec_of, count, failure, unexpected
from deepsift.net.messages import Request, Response
from deepsift.text.urls import normalize

PAGE_SIZE = 20
_FEEDS = ("application/rss+xml", "application/atom+xml", "application/xml", "text/xml")
_SUGGESTIONS = "application/x-suggestions+json"
_PLACEHOLDER = re.compile(r"\{([^{}?]*)(\??)\}")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding=["']([\w.:-]+)""")
_FORM = (("Content-Type", "application/x-www-form-urlencoded"),)


@dataclass(frozen=True, slots=True, repr=False)
class Template:
    url: str
    base: str | None = None
    post: bool = False
    parameters: tuple[tuple[str, str], ...] = ()
    encodings: tuple[str, ...] = ("UTF-8",)
    first_index: int = 1
    first_page: int = 1

    @property
    def pages(self) -> bool:
        parts = (self.url, *(value for _, value in self.parameters))
        return any("{startIndex" in part or "{startPage" in part for part in parts)

    def request(self, query: str, page: int = 1, skip: int = 0) -> Request:
        """The request for a page that follows `skip` earlier results."""
        encoding = self._encoding_for(query)
        values = {
            "searchTerms": query,
            "count": str(PAGE_SIZE),
            "startIndex": str(self.first_index + skip),
            "startPage": str(self.first_page + page - 1),
            "language": "*",
            "inputEncoding": encoding,
            "outputEncoding": "UTF-8",
        }
        codec = codec_of(encoding)
        escaped = {
            key: quote(value, "*", codec, "xmlcharrefreplace") for key, value in values.items()
        }
        pairs = [(name, _fill(value, values)) for name, value in self.parameters]
        form = urlencode(pairs, encoding=codec, errors="xmlcharrefreplace")
        return self._with_form(_fill(self.url, escaped), form)

    def _with_form(self, link: str, form: str) -> Request:
        url = normalize(link, self.base)
        if url is None:
            raise failure("Its template is not an HTTP URL. Give one: opensearch=TEMPLATE.")
        if self.post:
            return Request(url, "POST", _FORM, form.encode())
        return Request(url + ("&" if "?" in url else "?") + form if form else url)

    def _encoding_for(self, query: str) -> str:
        """The first declared encoding that can spell the query."""
        for encoding in self.encodings:
            codec = codec_of(encoding) or "utf-8"
            if query.encode(codec, "replace").decode(codec, "replace") == query:
                return encoding
        return self.encodings[0]


@dataclass(frozen=True, slots=True)
class Description:
    results: Template
    suggestions: Template | None = None


def _fill(template: str, values: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name, optional = match.groups()
        if optional and (name == "language" or name not in values):
            return ""
        if name not in values:
            raise failure(
                "Its template needs a value that only you can know. "
                "Fill it in, and give the template itself: opensearch=TEMPLATE.",
                match[0],
            )
        return values[name]

    return _PLACEHOLDER.sub(value, template)


def read_description(response: Response) -> Description:
    root = _parse(response)
    if root is None or root.tag.rpartition("}")[2] != "OpenSearchDescription":
        raise unexpected(response, "an OpenSearch description")
    declared = ((node.text or "").strip() for node in root.iterfind("{*}InputEncoding"))
    encodings = tuple(filter(codec_of, declared)) or ("UTF-8",)

    def find(types: tuple[str, ...], relations: set[str]) -> Template | None:
        urls = (url for url in root.iterfind("{*}Url") if _offers(url, types, relations))
        return next((_template(url, response.url, encodings) for url in urls), None)

    results = find(_FEEDS, {"results"})
    if results is None:
        raise failure(
            "Its description offers no RSS or Atom results. Use another kind of engine, "
            "or give the site as a --seed."
        )
    return Description(results, find((_SUGGESTIONS,), {"results", "suggestions"}))


def _parse(response: Response) -> Element | None:
    """Decoded here, because the XML parser knows no multi-byte legacy encoding."""
    declared = _DECLARED.match(response.body)
    codec = codec_of(declared[1].decode() if declared else response.charset) or "utf-8"
    if response.body.startswith((b"\xff\xfe", b"\xfe\xff")):
        codec = "utf-16"
    try:
        return fromstring(response.body.decode(codec, "replace").lstrip("\ufeff \t\r\n"))
    except (ParseError, ValueError):
        return None


def _offers(url: Element, types: tuple[str, ...], relations: set[str]) -> bool:
    media_type = url.get("type", "").partition(";")[0].strip().lower()
    related = relations.intersection(url.get("rel", "").split() or ["results"])
    return bool(url.get("template") and related) and media_type in types


def _template(url: Element, base: str, encodings: tuple[str, ...]) -> Template:
    methods = (value for name, value in url.items() if name.rpartition("}")[2] == "method")
    fields = [*url.iterfind("{*}Param"), *url.iterfind("{*}Parameter")]
    return Template(
        url.get("template", "").strip(),
        base,
        post=next(methods, "").upper() == "POST",
        parameters=tuple((field.get("name", ""), field.get("value", "")) for field in fields),
        encodings=encodings,
        first_index=count(url.get("indexOffset", "1")),
        first_page=count(url.get("pageOffset", "1")),
    )
