"""Sending a digest. An address may hold a secret, so none is ever shown or stored."""

import asyncio
import base64
import hashlib
import json
import re
import sys
import warnings
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from deepsift.errors import FetchError, InputError, ProxyError, Reason
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.messages import Request
from deepsift.net.proxies import Proxies
from deepsift.report.digest import Digest
from deepsift.text.urls import normalize

if TYPE_CHECKING:
    from apprise import Apprise

_TIMEOUT = 20
_SCHEME = re.compile(r"([a-z][a-z0-9]{0,19})://", re.IGNORECASE)
# Apprise knows only the plainest of the forms that Discord hands out.
_DISCORD = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/(.*)")
_ON_THIS_MACHINE = ("blink1", "dbus", "glib", "gnome", "macosx", "syslog", "windows")


@dataclass(frozen=True, slots=True)
class Address:
    label: str  # safe to show
    is_webhook: bool  # it takes Deepsift's own JSON
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        """Tells addresses apart. It is slow to make and too short to give a password away."""
        return hashlib.pbkdf2_hmac("sha256", self.url.encode(), b"deepsift", 20_000, 4).hex()


def parse_address(url: str, number: int) -> Address:
    scheme = match[1].lower() if (match := _SCHEME.match(url)) else ""
    if hook := _DISCORD.fullmatch(url):
        url = "https://discord.com/api/webhooks/" + hook[1].replace("thread_id=", "thread=")
    is_webhook = scheme in ("http", "https") and not _is_a_services(url)
    address = Address(f"notify address {number}", is_webhook, url)
    if not (scheme and url.isprintable() and _is_usable(address)):
        raise InputError(
            f"The {address.label} is neither a webhook's http(s) URL nor an Apprise URL such as "
            "tgram://TOKEN/CHAT. Check --notify and DEEPSIFT_NOTIFY."
        )
    return Address(f"{address.label} ({scheme})", address.is_webhook, url)


def send(address: Address, digest: Digest, proxy: str | None = None) -> None:
    """Raises `FetchError` unless the digest was accepted."""
    try:
        if address.is_webhook:
            asyncio.run(_post(address.url, digest, proxy))
        else:
            _relay(address.url, digest, Proxies(proxy))
    except ProxyError as error:  # other addresses may need no proxy
        raise FetchError(Reason("other", str(error).rstrip("."))) from None


def _relay(url: str, digest: Digest, proxies: Proxies) -> None:
    hosts = _direct_hosts(url) if proxies else []
    if not all(map(proxies.exempts, hosts)):
        cure = "To let it go direct, name its server in NO_PROXY"
        cause = "cannot carry this kind of address, so nothing was sent"
        raise FetchError(Reason("proxy", f"{cause}. {cure}"))
    arguments = url, digest.title, digest.text
    if not (_notify(*arguments) if hosts else proxies.call(_notify, *arguments)):
        doubt = ", or the proxy does not work" if proxies and not hosts else ""
        raise FetchError(Reason("other", f"the service did not accept it{doubt}"))


def _notify(url: str, title: str, text: str) -> bool:
    return bool(_apprise(url).notify(text, title, body_format="text"))


def _direct_hosts(url: str) -> list[str]:
    """The servers that Apprise would call in a protocol of their own, such as SMTP."""
    others = (each for each in _apprise(url) if not _speaks_http(type(each)))
    return [
        str(getattr(each, "smtp_host", None) or getattr(each, "xmpp_host", None) or each.host)
        for each in others
        if type(each).__module__.rpartition(".")[2] not in _ON_THIS_MACHINE
    ]


def _speaks_http(plugin: type) -> bool:
    """Those that do use Requests, which is what takes the proxy."""
    kinds = (kind for kind in plugin.__mro__ if "send" in vars(kind))
    return hasattr(sys.modules[next(kinds).__module__], "requests")


def _is_a_services(url: str) -> bool:
    """Whether this is a webhook of Discord, Teams or the like, which takes only its own format."""
    from apprise import NotificationManager

    with (
        warnings.catch_warnings(action="ignore", category=DeprecationWarning),
        suppress(ValueError),
    ):
        plugins = NotificationManager().plugins()  # type: ignore[no-untyped-call]
        return any(plugin.parse_native_url(url) for plugin in plugins)
    return False


def _is_usable(address: Address) -> bool:
    if not address.is_webhook:
        return len(_apprise(address.url)) > 0
    try:
        return bool(urlsplit(address.url).hostname and normalize(address.url))
    except ValueError:
        return False


def _apprise(url: str) -> "Apprise":
    from apprise import Apprise, AppriseAsset

    # Without these, a service would be told to load Apprise's logo from the web.
    services = Apprise(asset=AppriseAsset(app_id="Deepsift", image_url_mask="", image_url_logo=""))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        services.add([url])  # this loads all its plugins, and some of them are dated
    return services


async def _post(url: str, digest: Digest, proxy: str | None) -> None:
    target, parts = normalize(url) or "", urlsplit(url)
    headers = {"Content-Type": "application/json"}
    if parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    body = json.dumps(asdict(digest), ensure_ascii=False).encode()
    # The user named this host, so it may be a private one. Its redirects are not followed.
    async with Client(Guard(), timeout=_TIMEOUT, proxy=proxy, trusted=[target]) as client:
        response = await client.send(Request(target, "POST", tuple(headers.items()), body))
    if not 200 <= response.status < 300:
        raise FetchError(Reason("http_status", status=response.status))
