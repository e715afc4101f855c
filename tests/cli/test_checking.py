import shutil


def test_faults_decide_the_exit_status(serve, crawl, run):
    crawl("--keep", "all", "--seed", serve({"/": "<p>Listing"}).url)
    assert (run("check").status, run("check").out) == (0, "")
    shutil.rmtree("deepsift-data/index")
    found = run("check")
    assert found.status == 1 and "missing" in found.out and "--repair" in found.err
    mended = run("check", "--repair", "--format", "jsonl")
    assert (mended.status, [(a["part"], a["repaired"]) for a in mended.rows]) == (
        0,
        [("index", True)],
    )
