"""Which format an address gets, and which way it goes."""

import json
import socket
from datetime import UTC, datetime

import pytest
import requests

from deepsift.errors import FetchError
from deepsift.report.alerts import parse_address, send
from deepsift.report.digest import digest_of
from deepsift.results import Change

CHANGE = Change(
    topic="t",
    url="http://shop.test/",
    title="高仿",
    kind="new",
    detail="",
    seen_at=datetime.now(UTC),
)
DIGEST = digest_of([CHANGE])
TOKEN = "a" * 64


def notify(url, **options):
    send(parse_address(url, 1), DIGEST, **options)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (f"https://discord.com/api/webhooks/123456789012345678/{TOKEN}", "content"),
        (f"https://ptb.discord.com/api/v10/webhooks/123456789012345678/{TOKEN}", "content"),
        ("https://chat.googleapis.com/v1/spaces/AAA/messages?key=k&token=t%3D", "text"),
        (
            "https://prod-1.westus.logic.azure.com:443/workflows/abc/triggers/manual/paths/invoke"
            "?api-version=2016-06-01&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=xyz",
            "attachments",
        ),
    ],
    ids=["discord", "discord-versioned", "google-chat", "teams"],
)
def test_a_service_gets_its_own_format(serve, monkeypatch, url, key):
    service, usual = serve({"*": "{}"}), requests.Session.send

    def divert(self, request, **options):
        request.url = service.url
        return usual(self, request, **options)

    monkeypatch.setattr(requests.Session, "send", divert)
    assert not parse_address(url, 1).is_webhook
    notify(url)
    body = json.loads(service.hits[0].body)
    assert "高仿" in str(body[key]) and "counts" not in body


@pytest.mark.parametrize("url", ["https://hooks.test/notify/abc", "https://discord.com.test/api/"])
def test_other_urls_get_ours(url):
    assert parse_address(url, 1).is_webhook


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http", "json"])
def test_alerts_go_by_the_proxy(serve, monkeypatch, scheme):
    hook, proxy, given = (serve({"*": ""}) for _ in range(3))
    url = f"{scheme}://{hook.host}/in"
    monkeypatch.setenv("ALL_PROXY", f"me:sesame@{proxy.host}")
    monkeypatch.setenv("NO_PROXY", "0.1")
    notify(url)
    assert (hook.paths, proxy.paths) == ([], [hook.url + "/in"])
    assert proxy.hits[0].headers["Proxy-Authorization"]
    notify(f"{scheme}://hook.test/in", proxy=given.url)
    assert given.paths == ["http://hook.test/in"]
    monkeypatch.setenv("NO_PROXY", "127.0.0.0/8")
    notify(url)
    assert (len(hook.hits), len(proxy.hits)) == (1, 1)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["http", "json"])
@pytest.mark.parametrize("kind", ["http", "socks5"])
def test_no_alert_passes_a_useless_proxy(serve, monkeypatch, scheme, kind):
    hook = serve({"*": ""})
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("ALL_PROXY", f"{kind}://me:sesame@127.0.0.1:{closed.getsockname()[1]}")
        with pytest.raises(FetchError, match="proxy") as caught:
            notify(f"{scheme}://{hook.host}/in")
    assert "sesame" not in str(caught.value) and not hook.hits


def test_mail_is_held_back(serve, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", serve({}).url)
    monkeypatch.setenv("NO_PROXY", "desk.test")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        with pytest.raises(FetchError, match="NO_PROXY"):
            notify(f"mailto://desk.test:{server.getsockname()[1]}?smtp=127.0.0.1&from=a@desk.test")
        with pytest.raises(BlockingIOError):
            server.accept()


def test_another_protocol_goes_direct_only_if_exempt(serve, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", serve({}).url)
    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.settimeout(10)
        url = f"rsyslog://127.0.0.1:{server.getsockname()[1]}"
        with pytest.raises(FetchError, match="NO_PROXY"):
            notify(url)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        notify(url)
        assert b"Deepsift" in server.recv(4096)
