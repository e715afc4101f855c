"""What people type or paste into the workbench, and paging through what they find."""

import re

import httpx2
import pytest

from deepsift import Workspace
from deepsift.text.urls import defang
from deepsift.workspace import searching


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "data")


@pytest.fixture
def client(workspace, workbench):
    with httpx2.Client(base_url=workbench(workspace), trust_env=False, timeout=60) as client:
        yield client


def words_of(workspace, state="accepted"):
    return {each.word for each in workspace.keywords("t") if each.state == state}


def test_every_typed_keyword_is_kept(client, workspace):
    lines = ["cheap pills", "keyword", "#pillsforsale", "代开发票，办证、刻章"]
    typed = {"name": "t", "keywords": "\r\n".join(lines), "seeds": "http://127.0.0.1:9/"}
    assert client.post("/settings", data=typed).status_code == 303
    assert words_of(workspace) == {*lines[:3], "代开发票", "办证", "刻章"}
    client.post("/keywords?topic=t", data={"words": "办证、刻章", "to": "rejected"})
    assert words_of(workspace, "rejected") == {"办证", "刻章"}
    client.post("/sites/exclude?topic=t", data={"domain": "a[.]example，b.example"})
    assert workspace.settings("t")["exclude"] == ["a.example", "b.example"]


@pytest.mark.parametrize("expand", [True, False])
def test_paging_gives_each_match_once(client, workspace, serve, monkeypatch, expand):
    monkeypatch.setattr(searching, "_FIRST_TIER", 3)
    texts = [f"tablet {'filler ' * (n // 3)}" for n in range(36)] + ["t4blet", "pastille"] * 4
    links = "".join(f"<a href=/{n}></a>" for n in range(24, 36))  # the worst texts gain most
    site = serve({f"/{n}": f"<p>{text} n{n}x</p>{links}" for n, text in enumerate(texts)})
    seeds = [f"{site.url}/{n}" for n in range(len(texts))]
    workspace.crawl("t", seeds=seeds, keep="all", allow_net="127.0.0.1", delay=0, render="never")
    workspace.set_keywords("t", ["tablet", "pastille"], "accepted")
    whole = workspace.search("tablet", expand=expand, limit=1000).matches
    assert len({match.url for match in whole}) == len(whole) == (44 if expand else 40)
    assert [a.score for a in whole] == sorted((a.score for a in whole), reverse=True)
    for limit in (2, 7):
        query = {"query": "tablet", "expand": expand, "limit": limit}
        pages = [
            client.get("/api/search", params={**query, "offset": offset}).json()["matches"]
            for offset in range(0, 50, limit)
        ]
        assert [match["url"] for page in pages for match in page] == [a.url for a in whole]
    query = {"query": f"tablet site:{defang(site.url)}", "without": [] if expand else ["pastille"]}
    shown = "".join(client.get("/search", params={**query, "page": n}).text for n in (1, 2, 3))
    assert re.findall(r" n(\d+)x", shown) == [a.url.rpartition("/")[2] for a in whole]
