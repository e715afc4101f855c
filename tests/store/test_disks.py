"""Real read-only and full disks, mounted in a namespace of the test's own."""

import subprocess
import sys

import pytest

SCRIPT = """
import pathlib, subprocess, sys
from deepsift import Workspace, WorkspaceError

folder, url = pathlib.Path(sys.argv[1]), sys.argv[2]

def mount(options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)

def crawl():
    with Workspace(folder) as w:
        try:
            w.crawl("t", seeds=url, allow_net="127.0.0.1", delay=0, keep="all", render="never")
        except WorkspaceError as error:
            return str(error)

def read():
    with Workspace(folder) as w:
        assert len(w.search("listing").matches) == len(list(w.export_lines("t"))) == 2
        assert w.check() == []

mount("size=8m")
for size in ("4k", "100k", "300k", "420k", "520k"):
    if subprocess.run(["mount", "-o", f"remount,size={size}", folder]).returncode == 0:
        error = crawl()
        assert "space" in error if size == "4k" else not error or "space" in error, error
mount("remount,size=8m")
assert crawl() is None
read()
mount("remount,ro")
assert "read-only" in crawl()
read()
"""


@pytest.mark.slow
def test_a_full_or_read_only_disk_damages_nothing(tmp_path, serve):
    if subprocess.run("unshare -Urm true", shell=True, capture_output=True).returncode:
        pytest.skip("needs unshare")
    site = serve({"/": "<p>Listing <a href=/a>more</a>", "/a": "<p>Listing two"})
    command = ["unshare", "-Urm", sys.executable, "-c", SCRIPT, tmp_path, site.url]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
