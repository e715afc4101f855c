"""Documents from a file, a folder or standard input, one at a time."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from deepsift.errors import InputError
from deepsift.inputs import limits, mail, warc
from deepsift.inputs.files import STDIN, Stream, decode, head_text, name_of, open_bytes, read_whole
from deepsift.inputs.jsonlines import read_objects
from deepsift.inputs.tables import read_table

_TEXT_HEADINGS = ("text", "content", "body", "message", "文本", "内容", "內容", "正文", "текст")
_LABEL_HEADINGS = ("label", "class", "category", "标签", "標籤", "类别", "метка", "категория")
_FIELDS = ("id", "text", "html", "url", "label")
_LITTER = ("thumbs.db", "desktop.ini", "__macosx")
_HTML = re.compile(r"\s*<(?:!doctype\s|!--|\?xml\s|[a-z][a-z0-9]*[\s/>])", re.IGNORECASE)
_JSON = re.compile(r'\s*\{\s*"')
_HEADER = r"(?:[\w-]+:.*\n(?:[ \t].*\n)*)"
_MAIL = re.compile(rf"(?={_HEADER}*?from:){_HEADER}*?(?:received|message-id|mime-version):", re.I)


@dataclass(frozen=True)
class Document:
    """Plain `text`, or `html` for the caller to parse: bytes if its encoding is still unknown."""

    id: str
    text: str = ""
    html: str | bytes | None = None
    url: str = ""
    label: str | None = None
    is_mail: bool = False  # then `html` may still hold quoted replies
    charset: str | None = None  # the one that its HTTP header declared


# A reader takes a stream, its name for messages, and the id to give or to number rows under.
_Reader = Callable[[Stream, str, str], Iterator[Document]]


def read_documents(path: Path, advance: Callable[[int], None] | None = None) -> Iterator[Document]:
    """The documents of a file, a folder or `-`. A folder's sub-folders are labels.

    `advance` is told of the bytes read, which add up to `size_of(path)`.
    """
    if path == STDIN or not path.is_dir():
        yield from _read_file(path, path.name, advance)
        return
    for file in _files(path, set()):
        place = file.relative_to(path)
        label = place.parts[0] if len(place.parts) > 1 else None
        for document in _read_file(file, place.as_posix(), advance):
            yield replace(document, label=document.label or label)


def held(documents: Iterable[Document], path: Path) -> Iterator[Document]:
    """The same documents, for a caller that keeps them all."""
    size = 0
    for count, document in enumerate(documents, 1):
        size += len(document.text) + len(document.html or "")
        if count > limits.MOST_HELD_TEXTS or size > limits.MOST_HELD_CHARACTERS:
            raise InputError(
                f"{name_of(path)}: at most {limits.MOST_HELD_TEXTS:,} texts and"
                f" {limits.MOST_HELD_CHARACTERS:,} characters can be held at once. Give a sample."
            )
        yield document


def size_of(path: Path) -> int | None:
    if path != STDIN and path.is_dir():
        return sum(file.stat().st_size for file in _files(path, set()))
    return path.stat().st_size if path != STDIN and path.is_file() else None


def _files(folder: Path, links: set[Path], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:  # a link back to a folder that is being read
        return
    if len(above) > limits.DEEPEST:
        raise InputError(
            f"{above[0]}: its folders are nested more than {limits.DEEPEST} deep. Flatten them."
        )
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Give a folder that you can read.") from error
    for entry in entries:
        if entry.name.startswith((".", "~$")) or entry.name.lower() in _LITTER:
            continue
        if entry.is_dir() and real / entry.name not in links:
            if entry.is_symlink():  # followed once, or links to links would multiply the paths
                links.add(real / entry.name)
            yield from _files(entry, links, (*above, real))
        elif entry.is_file():
            yield entry


def _read_file(path: Path, id: str, advance: Callable[[int], None] | None) -> Iterator[Document]:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    with open_bytes(path) as stream:
        named = (reader for reader, suffixes in _FORMATS if suffix in suffixes)
        reader = next(named, None) or _sniff(head_text(stream))
        done, size = 0, size_of(path)
        for document in reader(stream, name_of(path), id):
            _check_tags(document)
            if advance and size:
                # The place in the packed file. A reader that took it all may have closed it.
                position = size if stream.closed else _place(stream)
                advance(position - done)
                done = position
            yield document


def _check_tags(document: Document) -> None:
    html = document.html or ""
    if (html.count("<") if isinstance(html, str) else html.count(b"<")) > limits.MOST_TAGS:
        raise InputError(
            f"{document.id}: this page has more than {limits.MOST_TAGS:,} tags. Split it up."
        )


def _place(stream: Stream) -> int:
    return os.lseek(stream.fileno(), 0, os.SEEK_CUR)


def _sniff(head: str) -> _Reader:
    if _JSON.match(head):
        return _read_json_lines
    if warc.START.match(head):
        return _read_warc
    if mail.MBOX_START.match(head.encode()):
        return _read_mbox
    if _MAIL.match(head):
        return _read_mail
    return _read_html if _HTML.match(head) else _read_text


def _read_text(stream: Stream, name: str, id: str) -> Iterator[Document]:
    yield Document(id, text=decode(read_whole(stream, name), name))


def _read_html(stream: Stream, name: str, id: str) -> Iterator[Document]:
    yield Document(id, html=read_whole(stream, name))


def _read_warc(stream: Stream, name: str, id: str) -> Iterator[Document]:
    for page in warc.read_pages(stream, name):
        yield Document(f"{id}:{page.number}", html=page.body, url=page.url, charset=page.charset)


def _read_mail(stream: Stream, name: str, id: str) -> Iterator[Document]:
    yield from _message(read_whole(stream, name), name, id)


def _read_mbox(stream: Stream, name: str, id: str) -> Iterator[Document]:
    for number, raw in enumerate(mail.split_mbox(stream, name), 1):
        yield from _message(raw, f"{name}, message {number}", f"{id}:{number}")


def _message(raw: bytes, name: str, id: str) -> Iterator[Document]:
    match mail.read_body(raw, name):
        case (body, True):
            yield Document(id, html=body, is_mail=True)
        case (body, False):
            yield Document(id, text=mail.without_quotes(body), is_mail=True)


def _read_table(stream: Stream, name: str, id: str) -> Iterator[Document]:
    columns = {"text": _TEXT_HEADINGS, "label": _LABEL_HEADINGS, "id": ["id"], "url": ["url"]}
    for row in read_table(stream, name, columns):
        if not row.fields:
            raise row.error("no column is named text. Add a header such as id,text,label.")
        yield _document(row.fields, f"{id}:{row.line}")


def _read_json_lines(stream: Stream, name: str, id: str) -> Iterator[Document]:
    cure = 'Write one object a line, such as {"id": "1", "text": "..."}.'
    for row in read_objects(stream, name, _FIELDS, cure):
        if "text" not in row.fields and "html" not in row.fields:
            raise row.error(f'there is neither "text" nor "html". {cure}')
        yield _document(row.fields, f"{id}:{row.line}")


def _document(fields: Mapping[str, str], default_id: str) -> Document:
    return Document(
        id=fields.get("id") or default_id,
        text=fields.get("text", ""),
        html=fields.get("html") or None,
        url=fields.get("url", ""),
        label=fields.get("label", "").strip() or None,
    )


_FORMATS: tuple[tuple[_Reader, tuple[str, ...]], ...] = (
    (_read_text, (".txt", ".md")),
    (_read_html, (".html", ".htm", ".xhtml")),
    (_read_json_lines, (".jsonl", ".ndjson", ".json")),
    (_read_warc, (".warc",)),
    (_read_mail, (".eml",)),
    (_read_mbox, (".mbox", ".mbx")),
    (_read_table, (".csv", ".tsv", ".xlsx", ".xls")),
)
