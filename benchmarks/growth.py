"""CPU time and peak memory at a usual size and at ten times that, on generated input."""

import argparse
import asyncio
import csv
import json
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import openpyxl
import scale
from harness import check
from speed import started

from deepsift import Workspace, cli
from deepsift.compress.bank import Bank

MOST_GROWTH = 20  # linear is 10, and quadratic 100
NOISE_SECONDS, NOISE_MB = 0.05, 10  # a smaller figure counts as this much
PAGES = 100  # of a crawl
LOCAL = ["--allow-net", "127.0.0.1", "--delay", 0]


def texts(count):
    draw = np.random.default_rng(count)
    for number in range(count):
        language = scale.LANGUAGES[number % 3]
        yield (" " * (language != "zh")).join(scale.prose(language, 30, draw)), language


def lines(path, entries):
    path.write_text("\n".join(entries), "utf-8")
    return path


def table(path, count):
    rows = [("text", "label"), *texts(count)]
    if path.suffix == ".jsonl":
        lines(path, (json.dumps({"text": text, "label": label}) for text, label in rows[1:]))
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    return path


def keywords(folder, count, host):
    words = (scale.lexicon(scale.LANGUAGES[n % 3])[0][2000 + n] for n in range(count))
    listed = lines(folder / "words.txt", words)
    return ["crawl", "t", "-w", folder / "w", "--keywords", listed, "--seed", host, *LOCAL]


def saved_keywords(folder, count, host):
    return [*keywords(folder, count, host), "--save-only"]


def crawled_keywords(folder, count, host):
    return [*keywords(folder, count, host), "--budget", PAGES, "--strategy", "bfs"]


def seeds(folder, count, host):
    listed = lines(folder / "seeds.txt", (f"shop{n}[.]example/a 2" for n in range(count)))
    return [*saved_keywords(folder, 1, host), "--seeds", listed]


def exclusions(folder, count, host):
    run([*saved_keywords(folder, 1, host)])
    listed = lines(folder / "domains.txt", (f"shop{n}.example" for n in range(count)))
    return ["exclude", "t", "-w", folder / "w", "--file", listed]


def classify(suffix, folder, count, host):
    Bank.train(list(texts(60)), method="context").save(folder / "a.bank")
    return ["classify", table(folder / f"a.{suffix}", count), "--bank", folder / "a.bank"]


def language(suffix, folder, count, host):
    return ["language", table(folder / f"a.{suffix}", count)]


def train(folder, count, host):
    return ["train", table(folder / "a.csv", count), "--out", folder / "a.bank"]


def cluster(folder, count, host):
    return ["cluster", table(folder / "a.csv", count)]


def long_page(folder, count, host):
    item = '<li><h3><a href="/{0}">Item {0}</a></h3><p>{1[0]}</p><b>$ {0}</b></li>'
    items = (item.format(*each) for each in enumerate(texts(count)))
    return ["extract", lines(folder / "a.html", ["<ul>", *items])]


def deep_page(folder, count, host):
    levels = (f"<div><p>{text}</p>" for text, _ in texts(count))
    return ["extract", lines(folder / "a.html", levels)]


def export(suffix, folder, count, host):
    run([*keywords(folder, 1, host), "--keep", "all", "--budget", count])
    with Workspace(folder / "w") as workspace:
        if workspace.status("t").kept < 0.8 * count:
            sys.exit("The crawl to be exported ended early.")
    return ["export", "t", "-w", folder / "w", "--out", folder / f"a.{suffix}"]


# Each case's usual size, and what writes its input and returns its command.
CASES = {
    "keywords": (500, saved_keywords),
    f"keywords, crawling {PAGES} pages": (20, crawled_keywords),
    "seeds": (1000, seeds),
    "exclusions": (2000, exclusions),
    **{f"classify, {a} rows": (1000, partial(classify, a)) for a in ("csv", "jsonl", "xlsx")},
    **{f"language, {a} rows": (500, partial(language, a)) for a in ("csv", "jsonl", "xlsx")},
    "train, texts": (200, train),
    "cluster, texts": (500, cluster),
    "extract, records": (1000, long_page),
    "extract, levels": (400, deep_page),
    "export, pages as xlsx": (100, partial(export, "xlsx")),
}


def run(words):
    sys.argv = ["deepsift", *map(str, words)]
    with Path(os.devnull).open("w") as sink, redirect_stdout(sink), redirect_stderr(sink):
        try:
            cli.main()
        except SystemExit as end:
            if end.code:
                raise RuntimeError(f"{' '.join(sys.argv)} exited with {end.code}") from None


def prepare(name, folder, host):
    size, write = CASES[name]
    folders = {count: Path(folder, str(count)) for count in (max(size // 10, 9), size, size * 10)}
    for each in folders.values():
        each.mkdir()
    return [write(each, count, host) for count, each in folders.items()]


def measure(commands):
    """The first command only loads code and models, and its peak is taken off the others'."""
    figures = []
    for words in commands:
        start = time.process_time()
        run(words)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        figures.append((time.process_time() - start, peak))
    return [(seconds, peak - figures[0][1]) for seconds, peak in figures[1:]]


def apart(function, *arguments):
    """In a process of its own, so that one case's memory does not hide another's."""
    with ProcessPoolExecutor(1, get_context("fork")) as child:
        return child.submit(function, *arguments).result()


def growth(name, host):
    with tempfile.TemporaryDirectory() as folder:
        (seconds, mb), (more_seconds, more_mb) = apart(measure, apart(prepare, name, folder, host))
    cells = f"{seconds:.2f} | {more_seconds:.2f} | {mb:.0f} | {more_mb:.0f}"
    print(f"| {name} | {CASES[name][0]:,} | {cells} |", flush=True)
    return {
        f"{name}: room in time": (MOST_GROWTH * max(seconds, NOISE_SECONDS) / more_seconds, 1),
        f"{name}: room in memory": (MOST_GROWTH * max(mb, NOISE_MB) / max(more_mb, 1), 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="the start of the cases' names")
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return asyncio.run(scale.serve())
    if not (names := [name for name in CASES if name.startswith(options.only)]):
        parser.error(f"no case starts with {options.only!r}")
    list(texts(3))  # the children inherit the word lists
    print("| Input | Usual size | Seconds | At 10 times | MB | At 10 times |")
    with started(__file__) as hosts:
        return check({a: b for name in names for a, b in growth(name, hosts[0]).items()})


if __name__ == "__main__":
    main()
