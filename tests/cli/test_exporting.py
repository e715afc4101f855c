from pathlib import Path


def test_export_prints_or_writes(run, crawl, serve):
    crawl("--seed", serve({"/": "<title>高仿</title><p>часы"}).url, "--keep", "all")
    assert [row["title"] for row in run("export", "t").rows] == ["高仿"]
    printed = run("export", "t", "--format", "csv").out
    assert printed == run("pages", "t", "--format", "csv").out

    written = run("export", "t", "--out", "高仿.csv")
    assert (written.status, written.out, written.err) == (0, "", "Wrote 1 page to 高仿.csv.\n")
    assert Path("高仿.csv").read_text() == f"\ufeff{printed}"

    for words, message in [
        (["t", "--format", "table"], "use `pages`"),
        (["t", "--format", "xlsx"], "--out"),
        (["t", "--out", "missing/a.csv"], "folder that exists"),
        (["other", "--format", "csv"], "no topic"),
    ]:
        refused = run("export", *words)
        assert (refused.status, refused.out) == (2, "") and message in refused.err
