from base64 import b64encode
from contextlib import closing, suppress
from http.client import HTTPConnection

import pytest

from deepsift import Workspace
from deepsift.errors import InputError
from deepsift.web.guard import check_exposure, host_names


@pytest.fixture(scope="module")
def url(workbench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("guard") / "none"
    return workbench(Workspace(folder), hosts=["Sift.Example", "сито.example"])


@pytest.mark.parametrize(
    ("status", "hosts"),
    [
        (200, ["localhost:9", "LOCALHOST.", "[::1]:9", "sift.example:443", "xn--h1amhf.example"]),
        (400, ["evil.example", "127.0.0.1.evil.example", "localhost@evil.example", "", "[::1"]),
    ],
)
def test_only_known_names_are_answered(url, ask, status, hosts):
    for host in hosts:
        for route in ("GET /api/topics", "GET /static/htmx.LICENSE"):
            assert ask(url, route, headers={"Host": host}).status == status, host


@pytest.mark.parametrize(
    ("passes", "headers"),
    [
        (True, {}),
        (True, {"Origin": "OWN"}),
        (True, {"Origin": "https://sift.example"}),
        (True, {"Origin": "https://sift.example:8443", "Sec-Fetch-Site": "same-origin"}),
        (False, {"Origin": "http://evil.example"}),
        (False, {"Origin": "http://127.0.0.1:1"}),
        (False, {"Origin": "null"}),
        (False, {"Sec-Fetch-Site": "cross-site"}),
        (False, {"Origin": "OWN", "Sec-Fetch-Site": "same-site"}),
    ],
)
def test_another_site_changes_nothing(url, ask, passes, headers):
    headers = {name: value.replace("OWN", url) for name, value in headers.items()}
    for route in ("POST /api/stop", "DELETE /api/verdicts"):
        assert ask(url, route, headers=headers, topic="t").status == (404 if passes else 403)
    assert ask(url, "GET /api/topics", headers=headers).status == 200


def test_a_password_covers_everything(workbench, ask, tmp_path):
    url = workbench(Workspace(tmp_path), password="па:роль")

    def basic(text):
        return {"Authorization": f"Basic {b64encode(text.encode()).decode()}"}

    for route in ("GET /", "GET /api", "GET /api/openapi.json", "GET /static/htmx.LICENSE"):
        for wrong in ({}, basic("a:па"), basic("па:роль"), {"Authorization": "Basic é="}):
            answer = ask(url, route, headers=wrong)
            assert answer.status == 401 and answer.headers["WWW-Authenticate"].startswith("Basic")
    assert ask(url, "GET /api/topics", headers=basic("anyone:па:роль")).json == []


def test_only_loopback_goes_without_a_password():
    for address in ("127.0.0.1", "127.8.0.1", "::1"):
        check_exposure(address, None)
    for address in ("0.0.0.0", "::", "192.0.2.1", "fe80::1%eth0", ""):
        check_exposure(address, "secret")
        with pytest.raises(InputError, match="DEEPSIFT_PASSWORD"):
            check_exposure(address, "")


@pytest.mark.parametrize("name", ["*", "https://sift.example/", "", "a..b"])
def test_an_allowed_host_is_a_plain_name(name):
    with pytest.raises(InputError, match="--allow-host"):
        host_names([name])


def test_every_answer_has_the_security_headers(url, ask):
    for route, host in (("/api", "localhost"), ("/none", "localhost"), ("/", "evil.example")):
        headers = ask(url, f"GET {route}", headers={"Host": host}).headers
        assert "script-src 'self';" in headers["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_a_huge_body_is_refused(url, ask):
    answer = ask(url, "POST /api/settings", b"", {"Content-Length": str(2**30)}, topic="t")
    assert answer.status == 413 and "16 MiB" in answer.json["error"]
    chunks = iter([b" " * 2**23] * 2 + [b"{}"])
    with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
        with suppress(ConnectionError):  # the answer may come before the last chunk is out
            connection.request("POST", "/api/settings?topic=t", chunks)
        assert connection.getresponse().status == 413
