"""Engines' keys and failures, as the API and the workbench show them."""

import html
import re

import httpx2
import pytest

from deepsift import Workspace
from deepsift.store import topics


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data")


@pytest.fixture
def client(workspace, workbench):
    url = workbench(workspace)
    with httpx2.Client(base_url=url, params={"topic": "t"}, trust_env=False, timeout=60) as opened:
        yield opened


def test_a_run_whose_only_engine_failed(workspace, client, serve):
    workspace.crawl("t", keywords=["pills"], engines=[f"searxng={serve({}).url}"], delay=0)
    status = client.get("/api/status").json()
    assert "HTTP 404" in status["error"]
    assert status["ending"] == "the search engines failed"
    for screen in ("/", "/topic"):
        page = client.get(screen).text
        assert "tag failed" in page
        assert "tag finished" not in page


def test_a_missing_variable_is_refused_at_once(client, serve):
    engine = f"searxng={serve({}).url}?key=${{DEEPSIFT_SECRET_ABSENT}}"
    answer = client.post("/api/crawl", json={"keywords": ["pills"], "engines": [engine]})
    assert answer.status_code == 400
    assert "DEEPSIFT_SECRET_ABSENT" in answer.json()["error"]


def test_the_form_neither_shows_nor_loses_a_key_that_was_stored(workspace, client, serve):
    site = serve({})
    engine = f"searxng={site.url}?auth=ab12+cd34ef"
    workspace.configure("t", keywords=["pills"], engines=[engine], delay=0)
    with workspace._writing("t") as (tx, topic):
        topics.save(tx, "t", {**topic.settings, "engines": [engine]})
    pages = [client.get(path).text for path in ("/settings", "/topic", "/api/settings")]
    shown = html.unescape(re.search(r'name="engines"[^>]*>([^<]*)', pages[0])[1])
    client.post("/settings", data={"engines": shown, "budget": "7"})
    assert workspace.settings("t")["budget"] == 7
    pages += [client.post("/topic/engines", data={"engines": a}).text for a in (shown, engine)]
    assert ["auth=ab12+cd34ef" in path for path in site.paths] == [True, True]
    assert "cd34" not in "".join(pages)
