import json
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from threading import Event
from urllib.parse import unquote_plus

import pytest

SHOP = "<title>Replica watch shop</title><p>Buy a replica watch, mirror quality, discreet box."
LINKS = "".join(f"<a href=/{number}>replica watch {number}</a> " for number in range(20))


def answer(value):
    return 200, {"Content-Type": "application/json"}, json.dumps(value)


@pytest.mark.slow
@pytest.mark.quick
def test_settings_are_remembered_and_the_next_commands_work(crawl, run, rows, serve):
    site = serve({"/robots.txt": "", "*": SHOP + LINKS})
    done = crawl("-k", "replica watch", "--seed", site.url, "--budget", "3")
    assert (done.status, done.out, len(site.paths)) == (0, "", 3)
    for line in done.err.partition("Next:\n")[2].strip().split("\n"):
        assert run(*shlex.split(line)[1:]).out
    assert run("crawl", "t").status == 0
    assert len(set(site.paths)) == len(site.paths) == rows("status")[0]["fetched"] == 6


def test_a_refused_seed_exits_1_with_the_cure(run, serve):
    site = serve({"/": SHOP})
    done = run("crawl", "t", "-k", "watch", "--seed", site.url)
    assert done.status == 1 and "--allow-net" in done.err and not site.hits


def test_a_failing_engine_is_not_nothing_found(crawl, run, rows, serve):
    engine = serve({"*": (403, {}, "Forbidden")})
    done = crawl("-k", "watch", "--engine", f"searxng={engine.url}")
    assert done.status == 1 and "json" in done.err.lower() and "engines failed" in done.err
    assert rows("status")[0]["engine_failures"]
    assert "finished" not in run("status").out + run("status", "t").out
    engine.routes = {"/search": answer({"results": []})}
    assert crawl().status == 0
    assert not rows("status")[0]["engine_failures"]


def test_keys_are_neither_stored_nor_printed(crawl, run, serve, stored, monkeypatch):
    monkeypatch.setenv("BRAVE_API_KEY", "sesame-key")
    engine = serve({"*": answer({"error": {"code": "QUOTA_LIMITED", "detail": "sesame-key"}})})
    engines = f"--engine brave={engine.url} --engine searxng={engine.url}/?tokens=sesame-token"
    done = crawl("-k", "watch", *engines.split())
    assert any(hit.headers["X-Subscription-Token"] == "sesame-key" for hit in engine.hits)
    assert any("sesame-token" in path for path in engine.paths)
    assert "sesame" not in done.err + run("status", "t").out and b"sesame" not in stored()
    assert "Give --engine again" in crawl().err


def test_a_proxy_password_is_neither_stored_nor_printed(crawl, serve, stored):
    site, proxy = serve({"/": SHOP}), serve({"*": SHOP})
    done = crawl("-k", "watch", "--seed", site.url, "--proxy", f"http://me:sesame@{proxy.host}")
    assert done.status == 0 and proxy.hits[0].headers["Proxy-Authorization"]
    assert "sesame" not in done.err and b"sesame" not in stored()
    assert "Give --proxy again" in crawl().err and not site.hits
    assert crawl("--proxy", "").status == 0


def test_a_plain_seed_leaves_the_sites_weight(crawl, rows, serve):
    site = serve({"/robots.txt": "", "*": SHOP})
    Path("seeds.txt").write_text(f"{site.url}/ 3\n{site.url}/a\n")
    Path("less.txt").write_text(f"{site.url}/ 0.5\n")
    for flags, weight in [
        ("--seeds seeds.txt", 3),
        (f"--seed {site.url}/ --seed {site.url}/b", 3),
        ("--seeds less.txt", 0.5),
    ]:
        assert crawl("-k", "watch", *flags.split()).status == 0
        assert rows("sites", "t")[0]["weight"] == weight


def test_keyword_and_planner_files_fill_the_library(crawl, rows, serve):
    Path("words.txt").write_text("# ours\nreplica watch\n高仿\n", encoding="utf-16")
    ideas = "".join(f"idea {number}\t{number}00\n" for number in range(1, 13))
    Path("ideas.csv").write_text(f"Keyword\tAvg. monthly searches\n{ideas}", encoding="utf-16")
    crawl(*f"--keywords words.txt --planner ideas.csv --seed {serve({}).url} --budget 0".split())
    library = rows("keywords", "t")
    assert [a["word"] for a in library if a["state"] == "accepted"] == ["replica watch", "高仿"]
    assert sorted(a["volume"] for a in library if a["volume"]) == list(range(300, 1300, 100))


@pytest.mark.parametrize("count", [5, 1])
def test_examples_alone_say_what_to_keep(crawl, rows, serve, count):
    site = serve({"/": SHOP, "/garden": "<p>Water tomatoes in the morning and mulch the bed."})
    shops = ("Crown", "Vault", "Outlet", "Depot", "Palace")[:count]
    texts = (f"{shop} shop: buy a mirror quality replica watch, discreet box." for shop in shops)
    Path("examples.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    crawl("--examples", "examples.jsonl", "--seed", site.url, "--seed", f"{site.url}/garden")
    assert [page["url"] for page in rows("pages", "t")] == [f"{site.url}/"]


def test_a_page_in_the_rarer_language_is_kept(crawl, rows, serve):
    pages = {f"/{number}": SHOP for number in range(7)}
    site = serve({**pages, "/zh": "<title>高仿手表批发</title>高仿手表厂家直销，支持货到付款。"})
    crawl("-k", "replica watch", "-k", "高仿", *(f"--seed={site.url}{a}" for a in site.routes))
    assert f"{site.url}/zh" in [page["url"] for page in rows("pages", "t")]


@pytest.mark.parametrize("offered", ["Repair", "watch repair"])
def test_a_rejected_word_is_never_sent(crawl, rows, serve, offered):
    engine = serve({"/search": answer({"results": [], "suggestions": [offered]})})
    crawl("-k", "watch", "-k", "repair", "--engine", f"searxng={engine.url}", "--budget", "0")
    library = rows("keywords", "t", "--reject", "REPAIR", "--accept", "高仿")
    states = {each["word"]: each["state"] for each in library}
    assert states == {"watch": "accepted", "高仿": "accepted", "repair": "rejected"}
    assert crawl("--budget", "5").status == 0
    sent = unquote_plus(" ".join(engine.paths)).lower()
    assert "高仿" in sent and "repair" not in sent


def test_ctrl_c_exits_130_and_the_run_goes_on(run, rows, serve):
    under_way = Event()
    site = serve({"/robots.txt": "", "/": SHOP + LINKS, "*": lambda hit: under_way.set() or SHOP})
    words = f"crawl t --keep all --seed {site.url} --allow-net 127.0.0.1 --budget 15".split()
    command = [sys.executable, "-m", "deepsift", *words, "--delay", "0.3"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert under_way.wait(60)
        process.send_signal(signal.SIGINT)
        err = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and "same command" in err and "Traceback" not in err
    assert rows("status")[0]["state"] == "interrupted"
    assert run(*words, "--delay", "0").status == 0
    assert len(set(site.paths)) == len(site.paths) == len(rows("pages", "t")) == 15
