"""Which pictures are worth a request, and what they show.

A page that has earned it waits for its pictures, and then goes through the pipeline again.
"""

import asyncio
import hashlib
import logging
from base64 import b64decode
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from threading import Lock
from urllib.parse import unquote_to_bytes

from cachetools import LRUCache

from deepsift.crawl.extras import ExtraRequests, Sender
from deepsift.crawl.fetcher import Visit
from deepsift.errors import FetchError, Reason
from deepsift.net.messages import Request, Response
from deepsift.options import CrawlOptions
from deepsift.page.confined import ConfinedParser, Confinement, unreadable
from deepsift.page.parse import Page
from deepsift.page.pictures import Picture, pictures_of
from deepsift.page.tree import Dom
from deepsift.text.urls import site_of_url

log = logging.getLogger(__name__)
PICTURE_LIMITS = Confinement("deepsift.page.picture_text", "picture", seconds=30, megabytes=1536)
FOR_PAGE, FOR_SITE, UNHINTED_FOR_SITE = 4, 24, 6
_BUDGET_SHARE, _AT_LEAST = 0.2, 10  # requests
DOUBTFUL = 0.2  # a score
_FEW_WORDS = 100  # characters, below which a page's pictures may be all that it says
_SITES_KEPT = 5000
_EXTRA = ("PIL", "onnxruntime", "rapidocr", "zxingcpp")


@dataclass
class _Album:
    """A site's pictures, by their names."""

    texts: dict[str, str | None] = field(default_factory=dict)  # None until it has been read
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    unhinted: int = 0


class PictureReader:
    def __init__(self, options: CrawlOptions, extras: ExtraRequests) -> None:
        self._is_on = options.images and all(map(find_spec, _EXTRA))
        self._extras, self._parser = extras, ConfinedParser(PICTURE_LIMITS)
        self._left = max(_AT_LEAST, int(options.budget * _BUDGET_SHARE))
        self._albums: LRUCache[str, _Album] = LRUCache(_SITES_KEPT)
        self._by_content: LRUCache[bytes, str] = LRUCache(_SITES_KEPT)
        self._choosing, self._reading = Lock(), asyncio.Lock()

    def is_earned(self, page: Page, score: float, *, is_kept: bool) -> bool:
        return self._is_on and (is_kept or score >= DOUBTFUL or len(page.text) < _FEW_WORDS)

    def look(self, visit: Visit, dom: Dom) -> list[str]:
        """Notes on the visit what its pictures are known to show. Returns those yet to be read."""
        album, unread, shown = self._album(dom.url), list[str](), []
        for picture in dom.read(pictures_of):
            name = _name(picture.url)
            if text := album.texts.get(name):
                shown.append((name, text))
            elif text is None and len(unread) < FOR_PAGE and self._admit(album, name, picture, dom):
                unread.append(picture.url)
        visit.pictures = tuple(shown)
        inline = list(filter(_is_inline, unread))
        return unread if unread == inline or self._extras.spare() > 0 else inline

    async def read(self, page: str, urls: Sequence[str], send: Sender) -> None:
        album = self._album(page)
        async with album.turn:  # its other pages may want the same
            for url in urls:
                if album.texts.get(name := _name(url)) is not None:
                    continue
                try:
                    data = (
                        inline_picture(url)
                        if _is_inline(url)
                        else await self._fetch(page, url, send)
                    )
                    album.texts[name] = await self._text(data)
                except FetchError as error:
                    log.info("The picture %s was not read: %s.", name, error.reason)
                    album.texts[name] = ""

    def close(self) -> None:
        self._parser.close()

    def _album(self, page: str) -> _Album:
        with self._choosing:
            return self._albums.setdefault(site_of_url(page), _Album())

    def _admit(self, album: _Album, name: str, picture: Picture, dom: Dom) -> bool:
        if name in album.texts:
            return True
        if len(album.texts) >= FOR_SITE:
            return False
        if not picture.is_hinted and album.unhinted >= UNHINTED_FOR_SITE:
            return False
        if not _is_inline(picture.url) and self._refusal(dom.url, picture.url):
            return False
        album.texts[name] = None
        album.unhinted += not picture.is_hinted
        return True

    def _refusal(self, page: str, url: str) -> Reason | None:
        if self._left <= 0:
            return Reason("other", "pictures have had their share of the budget")
        return self._extras.refusal(page, url)

    async def _fetch(self, page: str, url: str, send: Sender) -> bytes:
        async def counted(request: Request) -> Response:
            if reason := self._refusal(page, request.url):
                raise FetchError(reason)
            self._left -= 1
            return await send(request)

        return await self._extras.fetch(page, url, counted)

    async def _text(self, data: bytes) -> str:
        """The sites of a campaign share their pictures."""
        digest = hashlib.sha256(data).digest()
        async with self._reading:
            if digest not in self._by_content:
                self._by_content[digest] = await asyncio.to_thread(self._parser.read, data)
            return self._by_content[digest]


def _is_inline(url: str) -> bool:
    return url.startswith("data:")


def _name(url: str) -> str:
    """A data: URI is too long to be shown."""
    if not _is_inline(url):
        return url
    return f"data:{hashlib.sha256(url.encode(errors='replace')).hexdigest()[:12]}"


def inline_picture(url: str) -> bytes:
    kind, _, content = url.partition(",")
    try:
        data = unquote_to_bytes(content)
        return b64decode(data + b"==") if kind.lower().endswith("base64") else data
    except ValueError:
        raise unreadable("the picture is damaged") from None
