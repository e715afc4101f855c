"""Records and main text from the real `extract` command: quality, CPU time and growth."""

import argparse
import gzip
import json
import resource
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from harness import check, rows, shared

sys.path.insert(0, str(shared("tools")))
from score_pages import score_records, score_text

ARTICLES = ("article", "news", "zh-article")


def read(name):
    with gzip.open(shared(f"data/pages/{name}.jsonl.gz"), "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(pages, *flags):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "pages.jsonl")
        given = ({key: page[key] for key in ("id", "url", "html")} for page in pages)
        lines = (json.dumps(page, ensure_ascii=False) + "\n" for page in given)
        path.write_text("".join(lines), encoding="utf-8")
        before = children_seconds()
        return rows("extract", path, *flags), children_seconds() - before


def extract(pages, start_up, *flags):
    """The command's rows, and its CPU milliseconds a page without `start_up`."""
    found, seconds = timed(pages, *flags)
    return found, 1000 * (seconds - start_up) / len(pages)


def report(name, pages, scores, milliseconds):
    kinds = defaultdict(list)
    for page, score in zip(pages, scores, strict=True):
        kinds["overall"].append(score.f1)
        kinds[page["kind"]].append(score.f1)
    means = {kind: fmean(values) for kind, values in kinds.items()}
    print(f"{name}: {milliseconds:.1f} CPU ms a page; F1", end=" ")
    print(", ".join(f"{kind} {value:.3f}" for kind, value in means.items()))
    return means


def records(pages, start_up, method):
    found, milliseconds = extract(pages, start_up, "--method", method)
    texts = ([record["text"] for record in row["records"]] for row in found)
    scores = map(score_records, (page["records"] for page in pages), texts)
    return report(f"records, {method}", pages, scores, milliseconds)


def main_text(pages, start_up):
    found, milliseconds = extract(pages, start_up)
    scores = (score_text(a["text"], b["main_text"]) for a, b in zip(pages, found, strict=True))
    means = report("main text (the pages it was fitted to)", pages, scores, milliseconds)
    wrong = [bool(b["records"]) for a, b in zip(pages, found, strict=True) if a["kind"] in ARTICLES]
    print(f"articles that yield records: {sum(wrong)} of {len(wrong)}")
    return means["overall"], milliseconds


def in_process(name, pages, function):
    function(pages[0]["html"])
    before = time.process_time()
    texts = [function(page["html"]) or "" for page in pages]
    milliseconds = 1000 * (time.process_time() - before) / len(pages)
    report(name, pages, map(score_text, (page["text"] for page in pages), texts), milliseconds)
    return milliseconds


def compare(pages, whole):
    import trafilatura

    from deepsift.page.main_text import main_text
    from deepsift.page.tree import read_dom

    alone = in_process("parsing and main text alone", pages, lambda a: main_text(read_dom(a)))
    peer = in_process("trafilatura", pages, trafilatura.extract)
    print(f"trafilatura takes {peer / alone:.1f} times that, {peer / whole:.1f} times the command")


def table(count):
    row = "<tr><td><a href='/{0}'>Item number {0}</a><td>Sold as it is, by post<td>${0}.50"
    return "<table>" + "".join(map(row.format, range(count)))


def nest(count):
    return "".join(f"<div>Level {number} of the page." for number in range(count))


def growth():
    from deepsift.forms.extraction import extract

    def seconds(html):
        before = time.process_time()
        extract(html, "http://shop.example/")
        return time.process_time() - before

    for name, build, count in (("rows", table, 1000), ("nested elements", nest, 2000)):
        small, large = (min(seconds(build(n)) for _ in range(3)) for n in (count, 10 * count))
        print(f"{count} to {10 * count} {name}: {small:.3f} to {large:.3f} s, x{large / small:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="hold the floors, without the peer")
    checking = parser.parse_args().check
    # The form makes the command load every model.
    _, start_up = timed([{"id": "1", "url": "", "html": "<form><input name=q></form>" + table(3)}])
    print(f"start-up, left out of the times below: {start_up:.2f} CPU s")
    lists, texts = read("records"), read("maintext")
    auto, dvf = records(lists, start_up, "auto"), records(lists, start_up, "dvf")
    text, milliseconds = main_text(texts, start_up)
    if checking:
        check(
            {
                "records": (auto["overall"], 0.92),
                "forum records": (auto["forum"], 0.88),
                "dvf records": (dvf["overall"], 0.58),
                "main text": (text, 0.82),
            }
        )
    else:
        compare(texts, milliseconds)
        growth()


if __name__ == "__main__":
    main()
