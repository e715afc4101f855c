"""How a request leaves the machine: through the guard, through the proxy, or on trust."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from yarl import URL

from deepsift.errors import InputError
from deepsift.net.guard import Guard, refusal
from deepsift.text.urls import normalize

_ADDRESS = re.compile(r"[0-9.]+|.*:.*")
_LOCAL_DOMAINS = (".local", ".localdomain", ".lan", ".internal", ".home.arpa")


class Route(Enum):
    GUARDED = auto()
    PROXIED = auto()
    TRUSTED = auto()


class Router:
    def __init__(self, guard: Guard, proxy: str | None, trusted: Iterable[str]) -> None:
        self.proxy = _proxy_url(proxy) if proxy else None
        self._guard = guard
        self._trusted = {
            _endpoint(URL(url, encoded=True)) for url in map(normalize, trusted) if url
        }

    def route(self, url: URL) -> Route:
        host, _ = endpoint = _endpoint(url)
        if endpoint in self._trusted:
            return Route.PROXIED if self.proxy and not _is_local(host) else Route.TRUSTED
        if not self.proxy:
            return Route.GUARDED
        # Names are the proxy's to resolve: a look-up from here would give the crawl away.
        if (address := _evident_address(host)) and not self._guard.permits(address):
            raise refusal(address)
        return Route.PROXIED


def _proxy_url(proxy: str) -> URL:
    try:
        url = URL(proxy.strip())
        if url.scheme in ("http", "https") and url.raw_host and url.port:
            return url
    except ValueError:
        pass
    # The value is not shown, since it may hold a password.
    raise InputError(
        "The proxy must be an http:// or https:// URL, such as http://user:password@host:3128, "
        "with any / ? # in the password percent-escaped. For SOCKS, put an HTTP proxy in front."
    )


def _endpoint(url: URL) -> tuple[str, int | None]:
    return url.raw_host or "", url.port


def _evident_address(host: str) -> str | None:
    """The address of a host, where that is known without a look-up."""
    name = host.rstrip(".")
    if name == "localhost" or name.endswith(".localhost"):
        return "127.0.0.1"
    return name if _ADDRESS.fullmatch(name) else None


def _is_local(host: str) -> bool:
    if address := _evident_address(host):
        return not Guard().permits(address)
    return "." not in host or host.rstrip(".").endswith(_LOCAL_DOMAINS)
