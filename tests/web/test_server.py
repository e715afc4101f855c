import signal
import subprocess
import sys
from threading import Event

import pytest

from deepsift import Workspace
from deepsift.errors import DeepsiftError, InputError
from deepsift.web.crawls import Crawls
from deepsift.web.server import listen


def test_a_taken_port_is_a_clear_error():
    with listen("127.0.0.1", 0, None) as taken, pytest.raises(DeepsiftError, match="is taken"):
        listen("127.0.0.1", taken.getsockname()[1], None)


def test_a_host_must_be_an_address():
    with pytest.raises(InputError, match="--host"):
        listen("a..b", 0, None)


@pytest.mark.slow
def test_a_signal_stops_a_crawl_where_it_resumes(serve, ask, tmp_path):
    reached = Event()
    links = "".join(f"<a href=/{n}>{n}</a>" for n in range(30))
    site = serve({"/": links, "*": lambda hit: reached.set() or f"Page {hit.path}"})
    site.routes["/robots.txt"] = (404, {}, "")
    options = {"seeds": [site.url], "allow_net": ["127.0.0.1"], "keep": "all", "render": "never"}
    words = [sys.executable, "-m", "deepsift", "serve", "--port", "0", "-w", tmp_path / "new"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes) as server:
        try:
            url = server.stdout.readline().split()[-1]
            assert url.startswith("http://127.0.0.1:") and ask(url, "GET /api/topics").json == []
            assert ask(url, "POST /api/crawl", {**options, "delay": 0.5}, topic="t").status == 202
            assert reached.wait(60)
            for route in ("POST /api/crawl", "POST /api/watch"):
                assert ask(url, route, topic="t").status == 409
        finally:
            server.send_signal(signal.SIGTERM)
        assert "Traceback" not in server.communicate()[1] and server.returncode == 0
    with Workspace(tmp_path / "new") as workspace:
        assert workspace.status("t").state == "interrupted"
        assert workspace.crawl("t", delay=0).state == "finished"
        assert len(list(workspace.pages("t"))) == 31


def test_a_failure_in_the_background_is_kept(serve, tmp_path):
    class Failing(Workspace):
        def crawl(self, topic, **options):
            raise DeepsiftError("The disk is full.")

    with Failing(tmp_path) as workspace:
        crawls = Crawls(workspace)
        crawls.start("t", keywords=["watch"], seeds=[serve({}).url])
        crawls.close()
        assert (crawls.error("t"), crawls.error("other")) == ("The disk is full.", None)


def test_a_watch_that_cannot_run_says_why(serve, tmp_path, monkeypatch):
    monkeypatch.delenv("DEEPSIFT_NOTIFY", raising=False)
    site = serve({})
    with Workspace(tmp_path) as workspace:
        workspace.configure("t", keep="all", seeds=[site.url], proxy=f"http://a:b@{site.host}")
        crawls = Crawls(workspace)
        crawls.watch("t")
        crawls.close()
        assert "password is never stored" in crawls.error("t")
