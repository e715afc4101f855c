"""Pages drawn by Chromium, a few at a time."""

import asyncio
import logging

from deepsift.net.chromium import Chromium
from deepsift.net.cookies import Jar
from deepsift.net.messages import Rendered, Response
from deepsift.net.tab import Fetch, Tab

log = logging.getLogger(__name__)
_AT_ONCE = 3


class Browser:
    """Each page in hand has a Chromium to itself, so one that hangs takes no other with it."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._all = [Chromium() for _ in range(_AT_ONCE)]
        self._idle: asyncio.LifoQueue[Chromium] = asyncio.LifoQueue()  # a running one comes first
        for chromium in self._all:
            self._idle.put_nowait(chromium)

    async def start(self) -> None:
        """Fail now, and not at the first page, if Chromium cannot run."""
        await self._all[-1].running()

    async def render(self, document: Response, fetch: Fetch, jar: Jar) -> Rendered | None:
        """None if the page hangs or crashes. A `DeepsiftError` if Chromium does not start."""
        chromium = await self._idle.get()
        try:
            tab = Tab(await chromium.running(), document, fetch, jar, self._patience)
            try:
                return await tab.render()
            except Exception as error:  # whatever one page provokes must not end the crawl
                cause = "it hung" if isinstance(error, TimeoutError) else "the browser failed"
                log.warning("%s is read without its scripts: %s.", document.url, cause)
                await chromium.stop()
                return None
        finally:
            self._idle.put_nowait(chromium)

    async def aclose(self) -> None:
        await asyncio.gather(*(chromium.stop() for chromium in self._all))
