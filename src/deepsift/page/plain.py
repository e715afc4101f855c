"""A user's document as plain text."""

from deepsift.inputs.documents import Document
from deepsift.page.parse import parse_page


def plain_text(document: Document) -> str:
    """Of a page, that is its title and all visible text."""
    if document.html is None:
        return document.text
    page = parse_page(document.html)
    return f"{page.title}\n{page.text}".strip()
