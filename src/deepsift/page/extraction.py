"""Everything that can be taken from one page on its own."""

import re
from dataclasses import dataclass, fields
from typing import Literal

from deepsift.errors import InputError
from deepsift.inputs.documents import Document
from deepsift.page.main_text import main_text, title_of
from deepsift.page.paging import next_page
from deepsift.page.records import Record, find_records
from deepsift.page.tree import Dom, read_dom
from deepsift.text.urls import normalize

Method = Literal["auto", "dvf"]
_SCHEME = re.compile(r"[\x00- ]*[a-z][a-z0-9+.\t\r\n-]*:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Extraction:
    url: str
    title: str
    main_text: str  # a line for each block
    records: tuple[Record, ...] = ()  # a list's items or a thread's posts
    next_page: str | None = None


class _WithoutAddress(Dom):
    """A page saved without its address, whose relative links can only stay as they are."""

    def resolve(self, reference: str) -> str | None:
        if self.base or _SCHEME.match(reference):
            return super().resolve(reference)
        return reference.strip() or None


def extract(html: str | bytes, url: str = "", *, method: Method = "auto") -> Extraction:
    """A page's title, main text, records and next page. Links are resolved against `url`."""
    return extract_document(Document("", html=html, url=url), method)


def extract_document(document: Document, method: Method) -> Extraction:
    if method not in ("auto", "dvf"):
        raise InputError(f"There is no method {method!r}. Choose auto or dvf.")
    if document.html is None:
        return Extraction(document.url, "", document.text)
    dom = read_dom(document.html, normalize(document.url) or "", document.charset)
    if not dom.url:
        dom = _WithoutAddress(*(getattr(dom, field.name) for field in fields(dom)))
    return Extraction(
        url=document.url,
        title=title_of(dom),
        main_text=main_text(dom),
        records=find_records(dom, method=method).records,
        next_page=next_page(dom),
    )
