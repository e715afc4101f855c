"""HTTPS on loopback, with a throwaway certificate."""

import asyncio
import shutil
import ssl
import subprocess
from contextlib import closing

import aiohttp.connector
import pytest

from deepsift.errors import FetchError
from deepsift.net.client import Client
from deepsift.net.guard import Guard
from deepsift.net.messages import Request

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl"),
]


@pytest.fixture
def fetch(tmp_path, monkeypatch):
    """Gives the response or the error, and the request lines that the proxy and the site saw."""
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key -out cert"
    names = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:shop.test"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    seen = []

    async def site(reader, writer):
        with closing(writer):
            seen.append((await reader.readuntil(b"\r\n\r\n")).split(b" HTTP")[0].decode())
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi")

    async def proxy(reader, writer):
        with closing(writer):
            seen.append((await reader.readuntil(b"\r\n\r\n")).split(b" HTTP")[0].decode())
            writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            await writer.start_tls(context)
            await site(reader, writer)

    async def run(name):
        answer, tls = (proxy, None) if name else (site, context)
        async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls) as server:
            host = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
            through = name and f"http://{host}"
            async with Client(Guard(["127.0.0.1"]), timeout=10, proxy=through) as client:
                try:
                    return await client.send(Request(f"https://{name or host}/a"))
                except FetchError as error:
                    return error

    def start(*, tunnel_to=None, trusted=True):
        if trusted:
            trusting = ssl.create_default_context(cafile=tmp_path / "cert")
            monkeypatch.setattr(aiohttp.connector, "_SSL_CONTEXT_VERIFIED", trusting)
        return asyncio.run(run(tunnel_to)), seen

    return start


def test_a_page(fetch):
    response, seen = fetch()
    assert (response.body, response.address, seen) == (b"hi", "127.0.0.1", ["GET /a"])


def test_a_tunnel(fetch):
    response, seen = fetch(tunnel_to="shop.test")
    assert (response.body, seen) == (b"hi", ["CONNECT shop.test:443", "GET /a"])


def test_an_untrusted_certificate(fetch):
    error, seen = fetch(trusted=False)
    assert str(error).startswith("bad TLS certificate: self")
    assert (error.transient, seen) == (False, [])


def test_a_certificate_for_another_name(fetch):
    error, seen = fetch(tunnel_to="other.test")
    assert str(error).startswith("bad TLS certificate: Hostname mismatch")
    assert seen == ["CONNECT other.test:443"]
