"""False ties among real strangers, planted ties among them, and the cost of grouping."""

import argparse
import gzip
import json
import random
import time
from dataclasses import replace

from harness import check, shared

from deepsift.campaigns.groups import group
from deepsift.campaigns.owners import study
from deepsift.page.main_text import main_text
from deepsift.page.parse import page_of
from deepsift.page.templates import fingerprint
from deepsift.page.tree import read_dom
from deepsift.sites.points import Point
from deepsift.sites.signals import PageSighting, PageSignals, find_signals
from deepsift.text.urls import site_of_url

SPELLINGS = ("Telegram: @desk_{0}", "飞机 ＠desk_{0}", "пишите в тг desk_{0}", "t[.]me/desk_{0}")


def real_pages(step):
    for name in ("records", "maintext"):
        with gzip.open(shared(f"data/pages/{name}.jsonl.gz")) as lines:
            for row in map(json.loads, list(lines)[::step]):
                dom = read_dom(row["html"], row["url"])
                yield page_of(dom), fingerprint(dom), main_text(dom)


def sighting(page, content, site=None):
    return PageSighting(
        site or site_of_url(page.url), page.url, True, find_signals(page, content, {})
    )


def strangers(step):
    """Every page counts as kept and no record is marked, so no site can pass for a board."""
    pages = list(real_pages(step))
    seen = [sighting(page, content) for page, _, content in pages]
    templates = {a.site: [shapes] for a, (_, shapes, _) in zip(seen, pages, strict=True)}
    groups = group(study(seen, {}), templates)
    tied = sum(len(each.sites) for each in groups)
    print(f"{len(pages)} pages of {len(templates)} sites: {tied} sites are tied")
    for tie in (tie for each in groups for tie in each.ties):
        print(" ", *tie.sites, "|", tie.reason)
    firsts = {a.site: (page, text) for a, (page, _, text) in zip(seen, pages, strict=True)}
    chosen = random.Random(0).sample(list(firsts.values()), 40)
    return {"sites left alone": (1 - tied / len(templates), 0.99), **planted(chosen)}


def planted(pages):
    """Pairs of strangers get one handle in two spellings; each page gets a mirror, a little cut."""
    handled, mirrored = [], []
    for at, (page, content) in enumerate(pages):
        footer = SPELLINGS[at % len(SPELLINGS)].format(at // 2)
        handled.append(sighting(replace(page, text=f"{page.text}\n{footer}"), content))
        words = content.split(" ")
        cut = " ".join(word for n, word in enumerate(words, 1) if n % 20)
        bare = replace(page, text="", links=())
        mirrored += [sighting(bare, content, f"a{at}"), sighting(bare, cut, f"b{at}")]
    pairs, mirrors = (len(group(study(each, {}), {})) for each in (handled, mirrored))
    print(f"Planted: {pairs} of {len(pages) // 2} handles, {mirrors} of {len(pages)} mirrors found")
    return {"handles": (2 * pairs / len(pages), 0.95), "mirrors": (mirrors / len(pages), 0.9)}


def cost(count):
    """Ten pages a site. A third of the sites share handles in fives, and a third share texts."""
    pages = []
    for at in range(count):
        site, path = divmod(at, 10)
        family = site // 15
        handle = f"@desk_{family}" if site % 3 == 0 else f"@shop_{site}"
        sketch = random.Random(f"{family} {path}" if site % 3 == 1 else at).randbytes(512)
        found = PageSignals([Point("telegram", handle, handle)], {}, sketch)
        pages.append(PageSighting(f"s{site}", f"http://s{site}/{path}", True, found))
    start = time.process_time()
    groups = group(study(pages, {}), {})
    print(f"{count:,} pages: {len(groups)} campaigns in {time.process_time() - start:.1f} CPU s")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--check", action="store_true", help="use half the pages, and check floors")
if parser.parse_args().check:
    check(strangers(2))
else:
    strangers(1)
    cost(10_000)
    cost(100_000)
