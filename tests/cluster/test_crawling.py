"""Crawls on two Ray nodes, judged by what the sites saw and by what the workspace holds."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count, pairwise
from threading import Event
from urllib.request import urlopen

import pytest
import ray
from warcio.archiveiterator import ArchiveIterator

from deepsift import DeepsiftError, Workspace, WorkspaceError
from deepsift.crawl.cluster.runner import Coordinator
from deepsift.store.writers import author_of
from deepsift.web.server import listen, serving

USUAL = {"allow_net": ["127.0.0.1"], "delay": 0, "render": "never", "workers": 4}


@pytest.fixture
def workspace(tmp_path, postgres):
    with Workspace(tmp_path / "data", database=postgres.new_database()) as opened:
        yield opened


@pytest.fixture
def crawl(workspace, nodes):
    def run(sites, **options):
        seeds = [f"{site.url}/0" for site in sites]
        return workspace.crawl("t", seeds=seeds, ray=nodes.address, **USUAL | options)

    return run


@pytest.fixture
def joined(nodes):
    """The test's own connection, by which it sees the actors."""
    ray.init(nodes.address, logging_level="ERROR")
    yield
    ray.shutdown()


def tree(pages, text=lambda number: "Listing", robots="", latency=0):
    """Routes for a site whose pages each link to two more."""

    def page(hit):
        time.sleep(latency)
        number = int(hit.path[1:])
        links = [f"/{a}" for a in (2 * number + 1, 2 * number + 2) if a < pages] + ["/private"]
        words = f"{text(number)} item{number}x{hit.headers['Host'][-5:]}"
        return f"<p>{words}</p>" + "".join(f'<a href="{link}">more</a> ' for link in links)

    rules = f"User-agent: *\nDisallow: /private\n{robots}"
    routes = {f"/{number}": page for number in range(pages)}
    return routes | {"/robots.txt": (200, {"Content-Type": "text/plain"}, rules)}


def requests(sites):
    return sum(len(site.paths) for site in sites)


def wait_until(condition, crawling=None):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        assert not (crawling and crawling.done()), crawling.result()
        time.sleep(0.02)


def actors():
    return [a for a in ray._private.state.actors().values() if a["State"] == "ALIVE"]


def archived(workspace):
    return responses_in((workspace.path / "archive").iterdir())


def responses_in(paths):
    found = Counter()
    for path in paths:
        with path.open("rb") as file:
            responses = (a for a in ArchiveIterator(file) if a.rec_type == "response")
            found.update(a.rec_headers["WARC-Target-URI"] for a in responses)
    return found


def test_a_kill_and_a_restart_cost_no_page_and_no_politeness(
    workspace, crawl, serve, postgres, joined
):
    pages, delay, asked = 40, 0.3, 0.45
    usual = [serve(tree(pages, latency=0.02)) for _ in range(12)]
    slow = [serve(tree(pages, robots=f"Crawl-delay: {asked}")) for _ in range(12)]
    sites = usual + slow
    total = pages * len(sites)
    with ThreadPoolExecutor(1) as pool:
        crawling = pool.submit(crawl, sites, delay=delay, keep="all", budget=2 * total)
        wait_until(lambda: requests(sites) > total / 5, crawling)
        assert len({actor["Address"]["NodeID"] for actor in actors()}) == 2
        os.kill(actors()[0]["Pid"], signal.SIGKILL)
        wait_until(lambda: any(actor["NumRestarts"] for actor in actors()), crawling)
        assert requests(sites) < total
        postgres.restart(pause=1)
        status = crawling.result(120)

    every = {f"{site.url}/{number}": 1 for site in sites for number in range(pages)}
    assert status.ending == "there is nothing left to fetch"
    assert Counter(page.url for page in workspace.pages("t")) == every
    assert archived(workspace) == every
    assert postgres.execute("SELECT count(*) FROM fetches", workspace._database) == [(total,)]
    assert len(workspace.search("listing", limit=1000).matches) == total
    assert workspace.check() == []
    assert len(set(map(author_of, (workspace.path / "archive").iterdir()))) >= 4
    assert requests(sites) <= status.spent
    for site in sites:
        assert "/private" not in site.paths
        gaps = [b.at - a.at for a, b in pairwise(site.hits)]
        assert min(gaps) >= (asked if site in slow else delay)


def test_workers_spend_exactly_the_budget_and_a_watch_goes_on(workspace, crawl, serve, nodes):
    sites = [serve(tree(1000)) for _ in range(8)]
    status = crawl(sites, keep="all", budget=137)
    assert (status.ending, status.spent, requests(sites)) == ("the budget is spent", 137, 137)
    assert all(site.hits[0].path == "/robots.txt" for site in sites)
    assert sum(len(site.hits) for site in sites) == 137 + len(sites)

    sites[0].routes["/0"] = (404, {}, "Gone")
    changes = workspace.watch(ray=nodes.address)
    assert [a.url for a in changes if a.kind == "down"] == [f"{sites[0].url}/0"]
    assert requests(sites) == 2 * 137


def test_the_files_of_several_workers_are_served_and_exported(workspace, crawl, serve, tmp_path):
    sites = [serve(tree(3)) for _ in range(16)]
    crawl(sites, keep="all")
    every = {f"{site.url}/{number}": 1 for site in sites for number in range(3)}
    assert len(set(map(author_of, (workspace.path / "archive").iterdir()))) > 1

    workspace.export("t", tmp_path / "all.warc.gz")
    assert responses_in([tmp_path / "all.warc.gz"]) == every
    with (
        serving(workspace, listen("127.0.0.1", 0, None)) as address,
        urlopen(f"{address}/api/export?topic=t&format=jsonl") as response,
    ):
        assert Counter(json.loads(line)["url"] for line in response) == every


def test_what_is_learned_on_some_sites_finds_pages_on_all(workspace, crawl, serve):
    wares = "mirror quality swiss movement boxed discreet shipping sapphire bezel"

    def text(number, keyword):
        if number % 2:
            return f"{keyword} {wares}"
        return "garden club minutes rainfall compost tomatoes autumn meeting volunteers"

    # Pages without the keyword come first, so they are discarded before they are wanted.
    told = [serve(tree(20, lambda a: text(a, "replica watch"), latency=0.2)) for _ in range(4)]
    untold = [serve(tree(20, lambda a: text(a, ""))) for _ in range(8)]
    sites = told + untold
    crawl(sites, keywords=["replica watch"], strategy="bfs")

    wanted = {f"{site.url}/{number}" for site in sites for number in range(1, 20, 2)}
    kept = {page.url for page in workspace.pages("t")}
    assert wanted <= kept <= set(archived(workspace))
    assert len(kept) < 1.2 * len(wanted)
    assert all(len(set(site.paths)) == len(site.paths) for site in sites)  # none again for a copy
    assert {a.url for a in workspace.search("sapphire", expand=False, limit=1000).matches} == wanted
    assert workspace.check() == []


def test_a_coordinator_whose_fit_is_lost_with_its_connection_goes_on(
    crawl, serve, monkeypatch, caplog
):
    usual, fits = Coordinator._rejudge, count(1)

    def rejudge(self, tx, fit):
        usual(self, tx, fit)
        if next(fits) == 2:
            tx.exec_driver_sql("SELECT pg_terminate_backend(pg_backend_pid())")

    monkeypatch.setattr(Coordinator, "_rejudge", rejudge)
    sites = [serve(tree(10, lambda _: "replica watch")) for _ in range(3)]
    status = crawl(sites, keywords=["replica watch"], workers=1)
    assert (status.state, status.kept, status.spent) == ("finished", 30, requests(sites))
    assert "was lost, and is back" in caplog.text


def test_the_command_stops_on_a_signal_and_one_machine_goes_on(workspace, serve, nodes):
    sites = [serve(tree(30)) for _ in range(4)]
    words = [sys.executable, "-m", "deepsift", "crawl", "t", "-w", workspace.path, "--keep", "all"]
    words += ["--database", workspace._database, "--ray", nodes.address, "--workers", "2"]
    words += ["--allow-net", "127.0.0.1", "--delay", "0.5", *(f"--seed={a.url}/0" for a in sites)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as command:
        try:
            wait_until(lambda: requests(sites) > 8)
            with pytest.raises(WorkspaceError, match="being crawled already"):
                workspace.crawl("t")
        finally:
            command.terminate()
        said = command.communicate(timeout=60)[1]
    assert (command.returncode, "Traceback" in said) == (130, False)
    assert workspace.status("t").spent == requests(sites) < 120

    assert workspace.crawl("t", delay=0).kept == requests(sites) == 120


def test_a_stop_before_the_workers_start_fetches_nothing(crawl, serve):
    site, stop = serve(tree(3)), Event()
    stop.set()
    assert (crawl([site], keep="all", stop=stop).state, site.hits) == ("interrupted", [])


def test_a_workers_error_ends_the_crawl_with_its_cause(workspace, crawl, serve):
    site = serve(tree(3))
    workspace.configure("t", seeds=[f"{site.url}/0"], keep="all")
    (workspace.path / "archive").rmdir()
    (workspace.path / "archive").touch()
    with pytest.raises(WorkspaceError, match="archive") as caught:
        crawl([site], keep="all")
    assert "Traceback" not in str(caught.value)
    assert workspace.status("t").state == "interrupted"


def test_workers_get_in_as_the_command_did_and_remember_nothing(
    tmp_path, postgres, nodes, serve, monkeypatch
):
    site, password = serve(tree(3)), "пароль&?@ %"
    postgres.execute(f"CREATE USER analyst PASSWORD '{password}'")
    url = postgres.new_database("OWNER analyst").replace("deepsift@", "analyst@")
    monkeypatch.setenv("PGPASSWORD", password)  # the nodes were started without it
    with Workspace(tmp_path, database=url) as workspace:
        workspace.configure("t", seeds=[f"{site.url}/0"], keep="all")
    remembered = (tmp_path / "postgresql.json").read_text()

    monkeypatch.setenv("DEEPSIFT_DATABASE", f"{url}?connect_timeout=20")
    with Workspace(tmp_path) as workspace:
        assert workspace.crawl("t", ray=nodes.address, **USUAL | {"workers": 1}).kept == 3
    assert (tmp_path / "postgresql.json").read_text() == remembered


def test_another_programs_port_is_given_up_after_one_try(workspace, postgres, nodes):
    words = [sys.executable, "-m", "deepsift", "crawl", "t", "-w", workspace.path, "--keep", "all"]
    words += ["--database", workspace._database, "--ray", f"127.0.0.1:{postgres.port}"]
    words += ["--seed", "http://127.0.0.1:1/"]
    hasty = os.environ | {"RAY_py_gcs_connect_timeout_s": "1"}
    done = subprocess.run(words, env=hasty, capture_output=True, text=True, timeout=90, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "Cannot join the Ray cluster" in done.stderr


def test_a_cluster_that_is_not_there_is_named(workspace):
    with pytest.raises(DeepsiftError, match=r"Cannot join the Ray cluster at 127\.0\.0\.1:1:"):
        workspace.crawl("t", seeds=["http://127.0.0.1:1/"], keep="all", ray="127.0.0.1:1")
    assert not workspace.path.exists()
