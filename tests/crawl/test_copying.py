"""A page that a verdict keeps gets its copy at once, and exports admit where it did not."""

import json
import threading
from datetime import timedelta
from zipfile import ZipFile

import pytest
from warcio.archiveiterator import ArchiveIterator

from deepsift.workspace import copying

TEA = "<title>Tea</title><p>Green tea leaves are steeped in warm water for a while.<p>Price {} EUR"
TOPIC = {"keywords": ["cheap pills"], "keep": "relevant", "render": "never"}
PATHS = ["/same", "/edited", "/parked", "/gone", "/barred"]


@pytest.fixture
def site(serve, crawl, kept):
    site = serve(dict.fromkeys(PATHS, TEA.format(10)))
    crawl(*(site.url + path for path in PATHS), **TOPIC)
    assert kept() == []
    site.hits.clear()
    return site


def records(path):
    with path.open("rb") as file:
        return {
            (each.rec_type, each.rec_headers["WARC-Target-URI"]): each.content_stream().read()
            for each in ArchiveIterator(file, check_digests="raise")
        }


def test_a_sites_verdict_saves_what_it_can_and_names_the_rest(site, workspace, tmp_path, caplog):
    site.routes |= {
        "/edited": TEA.format(11) + '<a href="/new">cheap pills</a>',
        "/parked": "This domain is for sale",
        "/gone": (404, {}, ""),
        "/robots.txt": "User-agent: *\nDisallow: /barred",
    }
    workspace.configure("t", delay=0.1)
    before = workspace.status("t")
    workspace.give_verdict("t", "relevant", site=site.host)
    assert sorted(site.paths) == sorted(PATHS[:4])
    assert all(b.at - a.at >= 0.1 for a, b in zip(site.hits, site.hits[1:], strict=False))
    after = workspace.status("t")
    assert (after.state, after.spent, after.kept) == (before.state, before.spent, 5)
    assert "Green tea" in workspace.page("t", f"{site.url}/parked").text
    workspace.prune(older_than=timedelta(microseconds=1))
    missing = {a.url.removeprefix(site.url): a for a in workspace.missing_copies("t")}
    assert sorted(missing) == sorted(PATHS[1:]) and missing["/gone"].reason == "HTTP 404"
    assert "robots.txt" in missing["/barred"].reason and missing["/edited"].has_later_copy
    for name in ("a.warc.gz", "a.zip"):
        caplog.clear()
        assert workspace.export("t", tmp_path / name) == 3
        assert all(site.url + path in caplog.text for path in missing)
    held = records(tmp_path / "a.warc.gz")
    assert held["response", f"{site.url}/same"] == TEA.format(10).encode()
    for path in missing:
        assert b"Price 10" in held["resource", f"urn:text:{site.url}{path}"]
        assert (site.url + path).encode() in held["warcinfo", None]
    with ZipFile(tmp_path / "a.zip") as bundle:
        pages = json.loads(bundle.read("manifest.json"))["pages"]
        files = [page["missing"]["texts"][0]["file"] for page in pages if "missing" in page]
        assert len(files) == 4 and all(b"Price 10" in bundle.read(file) for file in files)
        assert b"/gone (HTTP 404)" in bundle.read("MISSING.txt")
    assert workspace.check() == []


def test_nobody_waits_for_a_slow_site(site, workspace, monkeypatch):
    answer = threading.Event()
    site.routes["/same"] = lambda hit: answer.wait(60) and TEA.format(10)
    monkeypatch.setattr(copying, "PATIENCE", 0)
    workspace.give_verdict("t", "relevant", url=(url := f"{site.url}/same"))
    assert not workspace.page("t", url).has_copy and workspace.status("t").state == "finished"
    (thread,) = workspace._copiers.running
    answer.set()
    thread.join(60)
    assert workspace.page("t", url).has_copy and site.paths == ["/same"]


def test_a_proxy_whose_password_is_not_stored_is_not_bypassed(site, workspace, serve):
    workspace.configure("t", proxy=f"http://me:secret@{serve({}).host}")
    workspace.give_verdict("t", "relevant", url=(url := f"{site.url}/same"))
    reasons = {each.url: each.reason for each in workspace.missing_copies("t")}
    assert site.hits == [] and "proxy" in reasons[url] and len(workspace.verdicts("t")) == 1


def test_a_verdict_during_a_crawl_gets_a_copy(serve, crawl, workspace):
    def meanwhile(hit):
        workspace.give_verdict("t", "relevant", url=tea.url)
        return "Nothing"

    other = serve({"/": meanwhile})
    tea = serve({"/": TEA.format(10) + f'<a href="{other.url}">cheap</a>'})
    crawl(tea.url, budget=2, **TOPIC)
    assert other.paths == ["/"] and "Price 10" in workspace.saved_copy("t", tea.url)
