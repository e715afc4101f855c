"""Sending a digest. An address may hold a secret, so none is ever shown or stored."""

import asyncio
import base64
import hashlib
import json
import re
import warnings
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from deepsift.errors import FetchError, InputError
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.messages import Request
from deepsift.report.digest import Digest
from deepsift.text.urls import normalize

if TYPE_CHECKING:
    from apprise import Apprise

_TIMEOUT = 20
_SCHEME = re.compile(r"([a-z][a-z0-9]{0,19})://", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Address:
    label: str  # safe to show
    is_webhook: bool
    url: str = field(repr=False)

    @property
    def key(self) -> str:
        """Tells addresses apart. It is slow to make and too short to give a password away."""
        return hashlib.pbkdf2_hmac("sha256", self.url.encode(), b"deepsift", 20_000, 4).hex()


def parse_address(url: str, number: int) -> Address:
    scheme = match[1].lower() if (match := _SCHEME.match(url)) else ""
    address = Address(f"notify address {number}", scheme in ("http", "https"), url)
    if not (scheme and url.isprintable() and _is_usable(address)):
        raise InputError(
            f"The {address.label} is neither a webhook's http(s) URL nor an Apprise URL such as "
            "tgram://TOKEN/CHAT. Check --notify and DEEPSIFT_NOTIFY."
        )
    return Address(f"{address.label} ({scheme})", address.is_webhook, url)


def send(address: Address, digest: Digest) -> None:
    """Raises `FetchError` unless the digest was accepted."""
    if address.is_webhook:
        asyncio.run(_post(address.url, digest))
    elif not _apprise(address.url).notify(digest.text, digest.title, body_format="text"):
        raise FetchError("the service did not accept it")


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


async def _post(url: str, digest: Digest) -> None:
    target, parts = normalize(url) or "", urlsplit(url)
    headers = {"Content-Type": "application/json"}
    if parts.username is not None:
        login = unquote(f"{parts.username}:{parts.password or ''}").encode()
        headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
    body = json.dumps(asdict(digest), ensure_ascii=False).encode()
    # The user named this host, so it may be a private one. Its redirects are not followed.
    async with Client(Guard(), timeout=_TIMEOUT, trusted=[target]) as client:
        response = await client.send(Request(target, "POST", tuple(headers.items()), body))
    if not 200 <= response.status < 300:
        raise FetchError(f"HTTP {response.status}")
