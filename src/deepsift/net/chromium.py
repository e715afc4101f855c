"""One Chromium process that has no network of its own."""

import asyncio
import logging
import os
import shutil
import signal
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from deepsift.errors import DeepsiftError, InputError

if TYPE_CHECKING:
    from playwright.async_api import Browser, Playwright

log = logging.getLogger(__name__)
_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_FLAGS = (
    # Whatever is not intercepted goes to a proxy whose name, like every other, does not resolve.
    "--proxy-server=http://offline.invalid",
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--disable-gpu",
    "--js-flags=--max-old-space-size=512",
)
_START_SECONDS, _STOP_SECONDS = 30, 5


def locate() -> str:
    """Chromium's path. If it or Playwright is missing, the error says how to get it."""
    if find_spec("playwright") is None:
        raise InputError(
            "Rendering needs Chromium and the browser extra. "
            "In a clone, run: pip install '.[browser]'"
        )
    named = os.environ.get("DEEPSIFT_CHROMIUM")
    if path := next(filter(None, map(shutil.which, [named] if named else _NAMES)), None):
        return path
    if named:
        raise DeepsiftError(f"DEEPSIFT_CHROMIUM is {named!r}, which is not a program. Correct it.")
    raise DeepsiftError(
        "Rendering needs Chromium. Install it (on Debian: apt install chromium), "
        "or give its path in DEEPSIFT_CHROMIUM."
    )


class Chromium:
    """Starts when it is first needed, and again after `stop`."""

    def __init__(self) -> None:
        self._starting: asyncio.Task[Browser] | None = None
        self._driver: Playwright | None = None
        self._pid: int | None = None
        self._sandboxed = not (hasattr(os, "geteuid") and os.geteuid() == 0)  # root cannot have it

    async def running(self) -> "Browser":
        if self._starting and self._starting.done() and not self._pid:
            await self.stop()  # it has died since the last page
        self._starting = self._starting or asyncio.create_task(self._start(locate()))
        return await asyncio.shield(self._starting)  # half a start could not be stopped

    async def stop(self) -> None:
        """It holds nothing worth saving, and a hung one would not answer a request to close."""
        if self._starting:
            await asyncio.shield(asyncio.gather(self._starting, return_exceptions=True))
        if self._pid:
            with suppress(OSError):
                if hasattr(os, "killpg") and os.getpgid(self._pid) == self._pid:
                    os.killpg(self._pid, signal.SIGKILL)
                else:
                    os.kill(self._pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        self._pid = None
        if self._driver:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._driver.stop(), _STOP_SECONDS)
        self._starting = self._driver = None

    async def _start(self, path: str) -> "Browser":
        from playwright.async_api import async_playwright

        try:
            async with asyncio.timeout(_START_SECONDS):
                self._driver = await async_playwright().start()
                browser = await self._launch(self._driver, path)
                session = await browser.new_browser_cdp_session()
                processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
        except Exception as error:  # Playwright reports a dead driver as a bare Exception
            cause = str(error).partition("\n")[0] or "timed out"
            raise DeepsiftError(
                f"{path} did not start ({cause}). Give a working Chromium in DEEPSIFT_CHROMIUM."
            ) from None
        self._pid = next(each["id"] for each in processes if each["type"] == "browser")
        browser.on("disconnected", self._forget)
        return browser

    async def _launch(self, driver: "Playwright", path: str) -> "Browser":
        from playwright.async_api import Error

        try:
            return await driver.chromium.launch(
                executable_path=path,
                args=_FLAGS,
                chromium_sandbox=self._sandboxed,
                handle_sigint=False,  # Ctrl-C is for the crawl, which then stops the browser
            )
        except Error as error:
            if not self._sandboxed or "sandboxing failed" not in str(error):
                raise
        log.warning("This system denies Chromium its sandbox, so it runs without one.")
        self._sandboxed = False
        return await self._launch(driver, path)

    def _forget(self, _: "Browser") -> None:
        self._pid = None  # the number may go to another process
