"""Everything that can be taken from one page on its own."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from deepsift.errors import InputError
from deepsift.inputs.documents import Document
from deepsift.page.controls import Form
from deepsift.page.forms import read_forms
from deepsift.page.main_text import main_text
from deepsift.page.paging import next_page
from deepsift.page.parse import title_of
from deepsift.page.records import Record, find_records
from deepsift.page.tree import Dom, read_dom
from deepsift.text.urls import normalize

if TYPE_CHECKING:
    from deepsift.forms.bayes import Bayes
    from deepsift.forms.recognition import Recognizer

Method = Literal["auto", "dvf", "bayes"]
_SCHEME = re.compile(r"[\x00- ]*[a-z][a-z0-9+.\t\r\n-]*:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ExtractedRecord:
    text: str  # on one line
    links: tuple[str, ...]
    fields: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class ExtractedForm:
    search: bool
    query_interface: bool  # a search with two or more controls to fill in
    type: str
    probability: float  # of being a search
    action: str
    method: str


@dataclass(frozen=True, slots=True)
class Extraction:
    url: str
    title: str
    main_text: str  # a line for each block
    records: tuple[ExtractedRecord, ...] = ()  # a list's items or a thread's posts
    next_page: str | None = None
    forms: tuple[ExtractedForm, ...] = ()  # one for each <form>, in document order


class _WithoutAddress(Dom):
    """A page saved without its address, whose relative links can only stay as they are."""

    def resolve(self, reference: str) -> str | None:
        if self.base or _SCHEME.match(reference):
            return super().resolve(reference)
        return reference.strip() or None


class Extractor:
    """`dvf` changes how records are found, and `bayes` how forms are recognised."""

    def __init__(self, methods: Collection[Method] = (), form_model: Path | None = None) -> None:
        if unknown := [each for each in methods if each not in get_args(Method)]:
            raise InputError(f"There is no method {unknown[0]!r}. Choose auto, dvf or bayes.")
        if form_model and "bayes" in methods:
            raise InputError("The method bayes has its own model. Leave out --form-model.")
        self._methods = methods
        self._own = None
        if form_model:
            from deepsift.forms.recognition import Recognizer

            self._own = Recognizer.load(form_model)

    def extract(self, document: Document) -> Extraction:
        if document.html is None:
            return Extraction(document.url, "", document.text)
        dom = read_dom(document.html, normalize(document.url) or "", document.charset)
        if not dom.url:
            dom = _WithoutAddress(*(getattr(dom, field.name) for field in fields(dom)))
        listing = find_records(dom, method="dvf" if "dvf" in self._methods else "auto")
        return Extraction(
            url=document.url,
            title=title_of(dom),
            main_text=main_text(dom),
            records=tuple(map(_extracted, listing.records)),
            next_page=next_page(dom),
            forms=tuple(map(self._recognize, read_forms(dom))),
        )

    def _recognize(self, form: Form) -> ExtractedForm:
        found = (self._own or _shipped("bayes" in self._methods)).recognize(form)
        chance = round(found.probability, 4)
        return ExtractedForm(
            found.search, found.query_interface, found.type, chance, form.action, form.method
        )


def extract(
    html: str | bytes, url: str = "", *, method: Method | Collection[Method] = "auto"
) -> Extraction:
    """A page's title, main text, records, next page and forms. Links are resolved against `url`."""
    methods = (method,) if isinstance(method, str) else method
    return Extractor(methods).extract(Document("", html=html, url=url))


def _extracted(record: Record) -> ExtractedRecord:
    return ExtractedRecord(record.text, tuple(a.url for a in record.links), dict(record.fields))


@cache
def _shipped(bayes: bool) -> "Bayes | Recognizer":
    """Imported at the first form, so that pages without one need not wait for NumPy."""
    if bayes:
        from deepsift.forms.bayes import Bayes

        return Bayes.shipped()
    from deepsift.forms.recognition import Recognizer

    return Recognizer.shipped()
