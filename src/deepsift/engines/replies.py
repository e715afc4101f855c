"""Reading replies of any shape without trusting them."""

import codecs
import json
import re

from deepsift.engines.protocol import EngineHit
from deepsift.errors import EngineError
from deepsift.net.messages import Response
from deepsift.page.decoding import decode_data

BUSY = frozenset({408, 429, 500, 502, 503, 504})
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def codec_of(charset: str | None) -> str | None:
    """Python's codec for a declared charset. Servers that say GB2312 send its supersets."""
    try:
        "a".encode(charset or "", "xmlcharrefreplace").decode(charset or "", "replace")
        name = codecs.lookup(charset or "").name
    except (LookupError, ValueError):
        return None
    return "gb18030" if name in ("gb2312", "gbk") else name


def parse_json(response: Response) -> object:
    """The body's JSON value, or None."""
    try:
        return json.loads(decode_data(response.body, response.charset))
    except (ValueError, RecursionError):
        return None


def at(value: object, *path: str) -> object:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def items(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def text(value: object) -> str:
    """One printable line, or the empty string if the value is not a string."""
    return " ".join(_UNPRINTABLE.sub(" ", value).split()) if isinstance(value, str) else ""


def texts(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(text, items(value))))


def count(value: object) -> int:
    """A whole number, which may arrive as a string. Anything else is 0."""
    digits = str(value).strip() if isinstance(value, int | str) else ""
    return int(digits) if digits.isdecimal() and len(digits) < 19 else 0


def read_hits(rows: object, snippet: str) -> tuple[EngineHit, ...]:
    return tuple(
        EngineHit(text(at(row, "url")), text(at(row, "title")), text(at(row, snippet)))
        for row in items(rows)
    )


def read_suggestions(response: Response) -> tuple[str, ...]:
    """The terms of `[query, [terms], ...]`, or of a flat list."""
    check_status(response)
    match parse_json(response):
        case [_, list(terms), *_] | list(terms):
            return texts(terms)
    raise unexpected(response, "a list of suggestions")


def failure(message: str, said: object = None, *, transient: bool = False) -> EngineError:
    """The server's own words go last, where cutting a long message spares the cure."""
    words = text(said)
    return EngineError(f"{message} It said: {words}" if words else message, transient=transient)


def unexpected(response: Response, wanted: str) -> EngineError:
    if response.body.lstrip()[:1] == b"<" and "html" in response.media_type:
        return failure(
            f"It sent an HTML page instead of {wanted}. Check the URL, "
            "and that no login or bot check stands in front of the engine."
        )
    return failure(f"Its reply is not {wanted}. Check the engine's kind and URL.", transient=True)


def check_status(response: Response, said: object = None) -> None:
    """Raise for any status but success. One bad query (400) does not condemn an engine."""
    status = response.status
    if 300 <= status < 400:
        said = response.header("location").partition("?")[0]
    if not 200 <= status < 300:
        transient = status in BUSY or status in (400, 414, 422) or status > 504
        raise failure(f"HTTP {status}: {_advice(status)}", said, transient=transient)


def _advice(status: int) -> str:
    if status < 400:
        return "a redirect, which is never followed. Use the engine's final URL."
    if status in (401, 403):
        return "access is refused. Ask the operator to admit this machine."
    if status in (404, 405, 410):
        return "there is no search service at this address. Check the URL."
    if status == 429:
        return "too many requests. Raise --delay, or try again later."
    if status in BUSY or status >= 500:
        return "the server is failing. Try again later, or look at its log."
    return "the request was rejected. Check the URL and its parameters."
