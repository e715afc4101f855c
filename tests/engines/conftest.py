import asyncio
import json
import os
import select
import subprocess
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from deepsift.engines import channel
from deepsift.engines.meta import MetaSearch

SYSTEM_PYTHON = "/usr/bin/python3"
START_SEARX = """
from searx.webapp import app
from werkzeug.serving import make_server
server = make_server("127.0.0.1", 0, app, threaded=True)
print(server.server_port, flush=True)
server.serve_forever()
"""
DOCUMENTS = {
    **{
        f"/watches/{number}": (
            f"Replica watch shop {number}",
            f"Buy a replica watch, model {number}, at factory price. Mirror quality, discreet box.",
        )
        for number in range(1, 8)
    },
    "/zh": ("高仿手表批发", "高仿手表厂家直销，一比一复刻，支持货到付款。"),
    "/ru": ("Реплики часов", "Точные реплики часов с доставкой, оплата переводом."),
    "/garden": ("Growing tomatoes", "Water tomatoes in the morning and mulch the bed."),
}


@pytest.fixture(autouse=True)
def isolated(monkeypatch):
    """No real credential can reach a real service, and retries do not dawdle."""
    for name in list(os.environ):
        if name.startswith(("GOOGLE_ADS_", "BRAVE_")):
            monkeypatch.delenv(name)
    monkeypatch.setattr(channel, "RETRY_PAUSE", 0)


class Session:
    """A `MetaSearch` that a test can call without `await`."""

    def __init__(self, runner, specs, budget, delay):
        self.run, self.budget, self.charged = runner.run, budget, 0
        self.meta = MetaSearch(specs, timeout=10, delay=delay, proxy=None, charge=self.charge)
        self.run(self.meta.__aenter__())

    def charge(self):
        allowed = self.charged < self.budget
        self.charged += allowed
        return allowed

    def search(self, query="watch", page=1):
        return self.run(self.meta.search(query, page))

    def suggest(self, query="watch"):
        return self.run(self.meta.suggest(query))

    def ideas(self, keyword="watch"):
        return self.run(self.meta.ideas(keyword))

    @property
    def failure(self):
        (message,) = self.meta.failures.values()
        return message


@pytest.fixture
def engines():
    """`engines(*specs)` opens a `Session` that lasts until the test ends."""
    sessions = []
    with asyncio.Runner() as runner:

        def start(*specs, budget=1000, delay=0):
            sessions.append(Session(runner, specs, budget, delay))
            return sessions[-1]

        yield start
        for session in sessions:
            runner.run(session.meta.__aexit__(None, None, None))


@pytest.fixture
def as_json():
    def reply(value, status=200, headers=None):
        return status, {"Content-Type": "application/json", **(headers or {})}, json.dumps(value)

    return reply


@pytest.fixture
def asked():
    """`asked(hit)` is a request's query parameters."""
    return lambda hit: dict(parse_qsl(urlsplit(hit.path).query, keep_blank_values=True))


@dataclass
class Searx:
    url: str
    site: object  # serves DOCUMENTS
    index: object  # searx's only upstream, five results a page


@pytest.fixture
def searx(serve, as_json, asked, tmp_path):
    """Debian's searx on loopback, finding the pages of a loopback site."""
    if not Path("/usr/lib/python3/dist-packages/searx/webapp.py").exists():
        pytest.skip("searx is not installed (apt-get install searx)")
    page = '<html><meta charset="utf-8"><title>{0}</title><h1>{0}</h1><p>{1}</p></html>'
    site = serve({path: page.format(*document) for path, document in DOCUMENTS.items()})

    def find(hit):
        words, start = asked(hit)["q"].lower().split(), (int(asked(hit)["page"]) - 1) * 5
        rows = [
            {"url": site.url + path, "title": title, "text": text}
            for path, (title, text) in DOCUMENTS.items()
            if all(word in f"{title} {text}".lower() for word in words)
        ]
        return as_json({"rows": rows[start : start + 5], "also": "mirror quality"})

    index = serve({"/find": find})
    settings = tmp_path / "searx.yml"
    settings.write_text(json.dumps(searx_settings(index.url)))  # JSON is YAML
    log = tmp_path / "searx.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            [SYSTEM_PYTHON, "-c", START_SEARX],
            env={"SEARX_SETTINGS_PATH": str(settings), "HOME": str(tmp_path)},
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
        ) as server,
    ):
        try:
            ready = select.select([server.stdout], [], [], 90)[0]
            port = server.stdout.readline().strip() if ready else ""
            assert port.isdigit(), f"searx did not start:\n{log.read_text()}"
            yield Searx(f"http://127.0.0.1:{port}", site, index)
        finally:
            server.kill()


def searx_settings(index_url):
    """Whole settings, so nothing is inherited: no public engine, plugin, completer or checker."""
    return {
        "general": {"debug": False, "instance_name": "test"},
        "search": {"autocomplete": "", "default_lang": "", "max_ban_time_on_fail": 0},
        "server": {"secret_key": "only-for-tests", "base_url": False, "image_proxy": False},
        "ui": {
            "static_path": "/usr/share/python3-searx/static",
            "templates_path": "/usr/share/python3-searx/templates",
            "default_theme": "oscar",
        },
        "outgoing": {"request_timeout": 8.0},
        "enabled_plugins": [],
        "locales": {"en": "English"},
        "doi_resolvers": {"local": index_url},
        "default_doi_resolver": "local",
        "engines": [
            {
                "name": "local",
                "shortcut": "lo",
                "engine": "json_engine",
                "enable_http": True,
                "paging": True,
                "search_url": index_url + "/find?q={query}&page={pageno}",
                "results_query": "rows",
                "url_query": "url",
                "title_query": "title",
                "content_query": "text",
                "suggestion_query": "also",
            }
        ],
    }
