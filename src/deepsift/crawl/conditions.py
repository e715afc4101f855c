"""Conditional requests: asking a server whether the copy that we hold is still good."""

from deepsift.net.messages import Headers, Request, Response

_ASKED_BY = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}
_LONGEST = 300


def conditions_for(response: Response) -> Headers:
    """The headers for the next request. A value that could not be sent back is left out."""
    pairs = ((asking, response.header(given)) for given, asking in _ASKED_BY.items())
    return tuple(
        (name, value)
        for name, value in pairs
        if 0 < len(value) <= _LONGEST and value.isascii() and value.isprintable()
    )


def still_holds(request: Request, response: Response) -> bool:
    return response.status == 304 and any(name in _ASKED_BY.values() for name, _ in request.headers)
