"""What the API and the workbench say before evidence is lost, or where it is missing."""

import pytest

from deepsift import Workspace
from deepsift.errors import DeepsiftError
from deepsift.net.chromium import locate


@pytest.fixture
def workspace(tmp_path, serve):
    site = serve({"/tea": "Green tea is steeped", "/shop": "Cheap pills, buy cheap pills"})
    with Workspace(tmp_path / "w") as opened:
        seeds = [site.url + path for path in site.routes]
        opened.crawl("t", keywords="cheap pills", seeds=seeds, allow_net=["127.0.0.1"], delay=0)
        del site.routes["/tea"]
        opened.give_verdict("t", "relevant", url=f"{site.url}/tea")
        yield opened


def test_downloads_name_the_pages_without_a_copy(workspace, workbench, ask):
    url = workbench(workspace)
    (missing,) = ask(url, "GET /api/missing-copies", topic="t").json
    assert missing["url"].endswith("/tea") and missing["reason"] == "HTTP 404"
    for format in ("warc", "evidence"):
        headers = ask(url, "GET /api/export", topic="t", format=format).headers
        assert (headers["Missing-Copies"], headers["Missing-Copy-Urls"]) == ("1", missing["url"])
        assert "1-page-without-copy" in headers["Content-Disposition"]
    assert b"No archived copy of 1 page" in ask(url, "GET /exports", topic="t").body


def test_the_api_previews_a_prune(workspace, workbench, ask):
    body = {"older_than_days": 1e-9, "dry_run": True}
    assert ask(workbench(workspace), "POST /api/prune", body).json["pages"] == 1
    assert workspace.status("t").fetched == 2


def test_the_workbench_previews_a_prune(workspace, workbench):
    try:
        chromium = locate()
    except DeepsiftError as error:
        pytest.skip(str(error))
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=chromium).new_page()
        tab.set_default_timeout(60_000)
        tab.goto(f"{workbench(workspace)}/retention")
        for size, answer in [("0.02", "The least size that can be met"), ("", "remove 1 page")]:
            tab.fill("[name=days]", "0.0000001")
            tab.fill("[name=megabytes]", size)
            tab.get_by_role("button", name="Preview").click()
            tab.get_by_text(answer).wait_for()
            assert workspace.status("t").fetched == 2
        tab.check("[name=sure]")
        tab.get_by_role("button", name="Remove").click()
        tab.get_by_text("Removed 1 page").wait_for()
    assert workspace.status("t").fetched == 1
