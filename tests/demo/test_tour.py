import re
import shlex
import subprocess
import sys


def shell(line, folder):
    line = line.replace("deepsift", f"{shlex.quote(sys.executable)} -m deepsift", 1)
    return subprocess.run(line, shell=True, cwd=folder, capture_output=True, encoding="utf-8")


def test_the_demo_finds_the_scams_with_commands_that_can_be_pasted(tmp_path):
    demo = shell("deepsift demo --no-serve -w 'my folder'", tmp_path)
    assert demo.returncode == 0, demo.stderr
    score = re.search(r"kept (\d+) of this web's (\d+) scam pages, and (\d+)", demo.stderr)
    found, scams, others = map(int, score.groups())
    assert found > scams / 2 and others < found / 5
    crawl, _, pages, *_, search = re.findall(r"^\$ (.*)", demo.stderr, re.MULTILINE)
    assert "--allow-net 127.0.0.1" in crawl  # not pasted here: its sites are gone
    assert re.search(r"Path +1 +engine .*asked: .* form .* result ", demo.stdout, re.DOTALL)
    for line in (pages, search):
        pasted = shell(line, tmp_path)
        assert pasted.stdout and pasted.stdout in demo.stdout
    again = shell("deepsift demo --no-serve -w 'my folder'", tmp_path)
    assert again.returncode == 2 and "new folder" in again.stderr
