from pathlib import Path

import pytest


@pytest.fixture
def site(serve, crawl):
    started = serve({"/": "<title>Shop\x1b[2J</title>Replica watch sale"})
    crawl("-k", "replica watch", "--seed", started.url)
    return started


def test_review_verdict_and_undo(site, run, rows):
    (page,) = rows("review", "t")
    shown = run("page", "t", page["url"]).out
    assert "Replica watch sale" in shown and "\x1b" not in shown
    (given,) = rows("verdict", "t", page["url"], "irrelevant", "--site", "--note", "a parody")
    assert (given["site"], given["url"], given["note"]) == (site.host, None, "a parody")
    assert rows("pages", "t") == [] and rows("verdict", "t") == [given]
    assert len(rows("search", "replica", "--verdict", "irrelevant", "--since", "2020-01-01")) == 1
    assert rows("verdict", "t", "--undo")[0]["undone_at"] and len(rows("pages", "t")) == 1
    assert run("verdict", "t", page["url"]).status == 2


def test_exclusions_from_a_file(site, run, rows):
    Path("list.csv").write_text(f"Domain;Why\nhxxp://A[.]example/x;ours\n{site.host};", "utf-16")
    assert run("exclude", "t", "--file", "list.csv").out.split() == [site.host, "a.example"]
    assert rows("sites", "t")[0]["excluded"]
    assert run("exclude", "t", site.host, "--undo").out.split() == ["a.example"]


def test_saving_trying_and_stopping(serve, crawl, run, rows):
    engine = serve({})
    assert crawl("-k", "fake", "--engine", f"searxng={engine.url}", "--save-only").status == 0
    assert engine.hits == [] and rows("harvest", "t") == [{"fetched": 0, "kept": 0}]
    tried = run("engines", "t")
    assert tried.status == 1 and "404" in tried.out
    assert "not being crawled" in run("stop", "t").err
