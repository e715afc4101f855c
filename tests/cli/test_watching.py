import signal

import pytest


@pytest.fixture
def site(serve, crawl):
    site = serve({"/": "Offers"})
    crawl("--seed", site.url, "--keep", "all")
    site.routes["/"] = "Other offers"
    return site


def test_a_round_is_printed_and_listed(site, run, rows, serve):
    hook = serve({"*": (500, {}, "")})
    result = run("watch", "--once", "--notify", hook.url + "/s3cret", "--older-than", "90d")
    assert result.status == 1 and "changed" in result.out
    assert "failed: HTTP 500" in result.err and "s3cret" not in result.err
    assert [row["kind"] for row in rows("changes", "t")] == ["changed"]
    assert run("watch", "t", "--once").status == 0


def test_rounds_repeat_until_ctrl_c(site, run):
    def answer(hit):
        if len(site.paths) == 3:
            signal.raise_signal(signal.SIGINT)
        return "Offers"

    site.routes["/"] = answer
    result = run("watch", "--every", "0.1s")
    assert result.status == 130 and result.err.count("This round: no change") >= 2


def test_delete_needs_a_yes(site, run):
    assert "--yes" in run("delete", "t").err
    assert "now excluded" in run("delete", "t", "--site", site.host, "--yes").err
    assert run("delete", "t", "--yes").status == 0
    assert "no topic" in run("changes", "t").err


@pytest.mark.parametrize(
    "words", ["watch --every 0s", "watch --every 6", "prune --older-than 6m", "prune --max-size 20"]
)
def test_an_unclear_amount_is_refused(run, words):
    result = run(*words.split())
    assert result.status == 2 and f"{words.split()[1]} needs" in result.err
