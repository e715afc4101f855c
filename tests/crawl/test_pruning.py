"""Evidence outlives retention, and a prune does what its preview says or nothing."""

import gzip
import json
import random
from datetime import timedelta
from zipfile import ZipFile

import pytest

from deepsift import Workspace

AT_ONCE = timedelta(microseconds=1)


@pytest.fixture
def workspace(tmp_path, database):
    with Workspace(tmp_path / "data", database=database) as opened:
        yield opened


def offer(price):
    return f"<title>Pills</title><p>Cheap pills without a prescription<p>Price {price} EUR"


def prices(workspace, tmp_path):
    workspace.export("t", out := tmp_path / "a.warc.gz")
    return [n for n in range(10, 20) if b"Price %d EUR" % n in gzip.decompress(out.read_bytes())]


def size(workspace):
    workspace._store().database.empty_log()
    return workspace._store().size()


@pytest.mark.parametrize("whole, limit", [(False, "age"), (True, "size")])
def test_each_judged_version_stays(serve, crawl, workspace, tmp_path, whole, limit):
    site = serve({"/": offer(10)})
    crawl(site.url)
    for price in range(11, 16):
        site.routes["/"] = offer(price) + f"<!-- {random.Random(price).randbytes(30_000).hex()} -->"
        workspace.watch()
        if price == 11:
            workspace.watch()  # which finds no change
        if price in (11, 13, 14):
            subject = {"site": site.host} if whole else {"url": site.url}
            workspace.give_verdict("t", "relevant", **subject)
    workspace.undo_verdict("t")
    if limit == "age":
        removal = workspace.prune(older_than=AT_ONCE)
    else:
        removal = workspace.prune(max_bytes=workspace.prune(max_bytes=1).least_bytes)
    assert {11, 13, 15} <= {*prices(workspace, tmp_path)} <= {10, 11, 13, 15}
    assert removal.pages == 0 and removal.versions >= 2 and workspace.check() == []


def test_a_version_on_its_way_is_not_taken_for_the_judged_one(serve, crawl, workspace, tmp_path):
    def meanwhile(hit):
        workspace.give_verdict("t", "relevant", url=site.url)
        return offer(11)

    site = serve({"/": offer(10)})
    crawl(site.url)
    for site.routes["/"] in (meanwhile, offer(12)):
        workspace.watch()
    workspace.prune(older_than=AT_ONCE)
    assert prices(workspace, tmp_path) == [10, 12]


def test_the_redirects_to_a_judged_page_stay(serve, crawl, workspace, tmp_path):
    site = serve({"/": (302, {"Location": "/shop"}, ""), "/shop": offer(10)})
    crawl(site.url)
    workspace.give_verdict("t", "relevant", url=f"{site.url}/shop")
    site.routes["/"] = (404, {}, "")
    workspace.watch()
    workspace.prune(older_than=AT_ONCE)
    workspace.export("t", tmp_path / "a.zip")
    with ZipFile(tmp_path / "a.zip") as bundle:
        (page,) = json.loads(bundle.read("manifest.json"))["pages"]
    assert [hop["url"] for hop in page["redirects"]] == [f"{site.url}/"]


def test_excluding_a_judged_site_does_not_free_its_pages(serve, crawl, workspace, tmp_path):
    site = serve({"/": offer(10)})
    crawl(site.url)
    workspace.give_verdict("t", "relevant", site=site.host)
    workspace.exclude("t", site.host)
    assert workspace.prune(older_than=AT_ONCE).pages == 0
    workspace.exclude("t", site.host, undo=True)
    assert prices(workspace, tmp_path) == [10]


@pytest.fixture
def bulky(serve, crawl):
    def page(n):
        words = (random.Random(n * 9999 + i).randbytes(4).hex() for i in range(3000))
        return f"{offer(n)}<p>{' '.join(words)}"

    site = serve({f"/{n}": page(n) for n in range(10, 15)})
    crawl(*(site.url + path for path in site.routes))
    return site


@pytest.mark.parametrize("age", [None, AT_ONCE])
def test_a_size_that_cannot_be_met_removes_nothing(bulky, workspace, kept, caplog, age):
    workspace.give_verdict("t", "relevant", url=f"{bulky.url}/12")
    refusal = workspace.prune(max_bytes=20_000, older_than=age)
    assert (refusal.pages, refusal.bytes, len(kept())) == (0, 0, 5)
    assert "Nothing was removed" in caplog.text and f"{refusal.least_bytes:,}" in caplog.text
    assert workspace.prune(max_bytes=int(refusal.least_bytes * 0.9)).least_bytes
    assert workspace.prune(max_bytes=refusal.least_bytes, older_than=age).least_bytes is None
    assert kept() == ["/12"] and 0.9 < size(workspace) / refusal.least_bytes <= 1


def test_a_dry_run_changes_nothing_and_tells_what_will_go(bulky, workspace, kept):
    limit = size(workspace) - 250_000
    preview = workspace.prune(max_bytes=limit, dry_run=True)
    assert len(kept()) == len(workspace.search("pills").matches) == 5 and workspace.check() == []
    removal = workspace.prune(max_bytes=limit)
    assert preview.pages == removal.pages == removal.kept == 5 - len(kept()) in (1, 2, 3, 4)
    assert preview.bytes == pytest.approx(removal.bytes, rel=0.3) and size(workspace) <= limit


@pytest.mark.parametrize("way", ["link", "redirect"])
def test_a_deleted_site_is_found_again_once_it_is_let_back_in(serve, crawl, workspace, kept, way):
    gone = serve({"/shop": offer(10)})
    target = f"{gone.url}/shop"
    ways = {"link": f'<a href="{target}">pills</a>', "redirect": (302, {"Location": target}, "")}
    crawl(serve({"/": ways[way]}).url)
    workspace.delete("t", site=gone.host)
    crawl()
    assert gone.paths == ["/shop"]
    workspace.exclude("t", gone.host, undo=True)
    crawl()
    assert gone.paths == ["/shop", "/shop"] and "/shop" in kept()
