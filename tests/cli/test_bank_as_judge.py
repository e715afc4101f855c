from pathlib import Path

import pytest

from deepsift.compress.bank import Bank

LOANS = [
    "Instant loan approved today, no credit check, pay a small release fee first",
    "No credit check loan, instant approval, send the release fee by gift card",
    "Your loan is approved, pay the insurance fee first and the money is released",
    "Bad credit is no problem, instant loan after a small advance fee",
    "Get your approved loan released today after one advance fee",
    "Advance fee required before we release your instant loan, no credit check",
]
GARDEN = [
    "Water the tomatoes in the morning and mulch the beds in early summer",
    "Prune the roses in early spring and feed the beds with compost",
    "Sow beans in warm soil and water the seedlings every morning",
    "Compost and mulch keep the soil of the flower beds moist in summer",
    "Plant tomatoes and beans in the sunny beds after the spring frost",
    "Roses like rich soil, morning water and a layer of compost",
]


def save_bank(good, bad):
    Bank.train([(a, good) for a in LOANS] + [(a, bad) for a in GARDEN]).save("a.bank")


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": 'Mulch the roses and water the beds <a href="/a">.</a><a href="/b">.</a>',
            "/a": "Pay the advance fee and your instant loan is approved with no credit check",
            "/b": "Your loan is released today after a small fee, bad credit is no problem",
        }
    )


@pytest.mark.parametrize(
    ("other", "flags"),
    [("ham", []), ("garden", ["--bank-label", "loans"]), ("garden", ["-k", "instant loan fee"])],
)
def test_the_bank_decides_and_outlives_its_file(crawl, rows, site, other, flags):
    save_bank("loans", other)
    assert crawl("--bank", "a.bank", "--seed", site.url, "--budget", "2", *flags).status == 0
    Path("a.bank").unlink()
    assert crawl().status == 0
    kept = {page["url"].removeprefix(site.url): page["language"] for page in rows("pages", "t")}
    assert kept == {"/a": "en", "/b": "en"}
    assert "bank's probability of loans" in rows("why", "t", f"{site.url}/a")[0]["reason"]


@pytest.mark.parametrize("flags", [[], ["--bank-label", "scam"]])
def test_an_unclear_label_is_asked_for(crawl, site, flags):
    save_bank("loans", "garden")
    done = crawl("--bank", "a.bank", "--seed", site.url, *flags)
    assert done.status == 2
    assert "--bank-label. The bank has: garden, loans" in done.err
