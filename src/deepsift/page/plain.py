"""A user's document as plain text."""

from deepsift.inputs.documents import Document
from deepsift.inputs.mail import without_quotes
from deepsift.page import tree
from deepsift.page.parse import parse_page

_QUOTES = "blockquote[type=cite], .gmail_quote, .yahoo_quoted, .moz-cite-prefix"


def plain_text(document: Document) -> str:
    """Of a page, that is its title and all visible text."""
    if document.html is None:
        return document.text
    if document.is_mail:
        root = tree.read_dom(document.html).document
        return without_quotes("\n".join(tree.lines_of(root.remove(f"head, {_QUOTES}"))))
    page = parse_page(document.html, charset=document.charset)
    return f"{page.title}\n{page.text}".strip()
