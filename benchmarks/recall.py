"""Recall at budget and keep F1 of the real command on the test web.

Flags that this script does not know go to `deepsift crawl`, as in `recall.py --strategy bfs`.
`scripts/isolated python benchmarks/recall.py --workers 1 4` crawls on Ray and PostgreSQL, once with
each number of workers, and compares the later ones' recall with the first's.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import fmean

import distributed
from harness import DEEPSIFT, check, deepsift, rows, shared

FLAGS = ["--engine-budget", "100", "--delay", "0", "--allow-net", "127.0.0.0/24"]
FREE = ("start", "robots", "search", "suggest", "engine")  # kinds of request that are no fetch
# Timing decides which pages share a batch, so runs differ and the floors lie below the usual.
FLOORS = {
    "en": {"recall_at_budget": 0.62, "keep_f1": 0.80, "hidden_share": 0.50},
    "zh": {"recall_at_budget": 0.71, "keep_f1": 0.78, "hidden_share": 0.65},
}
MOST_GAP = 0.03  # in recall, between numbers of workers
# Written by a model after the settings were chosen, and never tuned on.
OTHER_KEYWORDS = {
    "birds": ["feathers", "beak"],
    "medicine": ["symptoms", "patient", "vaccine"],
    "railways": ["train", "steam engine"],
    "food": ["fruit", "flavour", "eaten"],
    "mathematics": ["algebra", "equation", "proof"],
    "business": ["market", "money", "bank"],
    "zh-sports": ["球员", "联赛"],
    "zh-health": ["患者", "医生", "药物"],
    "zh-jobs": ["简历", "薪酬", "职业"],
}
COLUMNS = ("recall_at_budget", "keep_f1", "hidden_share", "form_fetches", "engine_requests")


def tool(*words):
    return [sys.executable, "-B", shared("tools/testweb.py"), *map(str, words)]


@contextmanager
def serving(corpus, seed, log):
    command = tool("serve", shared(f"data/web/{corpus}"), "--seed", seed, "--log", log)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def crawl(topic, engine, log, folder, flags, command):
    """One server serves many crawls, so each is scored on its own part of the log."""
    before = log.read_text().splitlines()
    where = [topic["name"], "-w", folder / topic["name"]]
    keywords = [part for word in topic["keywords"] for part in ("-k", word)]
    given = [*keywords, "--engine", f"searxng={engine}", "--budget", topic["budget"]]
    deepsift("crawl", *where, *given, *FLAGS, *flags, command=command)
    part, reported = folder / "part.jsonl", folder / "reported.txt"
    part.write_text("\n".join(before[:1] + log.read_text().splitlines()[len(before) :]))
    reported.write_text("\n".join(page["url"] for page in rows("pages", *where)))
    scoring = tool("score", part, topic["name"], "--reported", reported)
    score = json.loads(subprocess.check_output(scoring)) | {"curve": curve(topic, part)}
    hidden = score["hidden_found"] / score["hidden_total"]
    return score | {"language": topic["corpus"][:2], "hidden_share": hidden}


def curve(topic, log):
    """Recall after each tenth of the budget."""
    requests = map(json.loads, log.read_text().splitlines())
    fetched = [each["page"] for each in requests if each["kind"] not in FREE]
    wanted, ends = set(topic["pages"]), (topic["budget"] * tenth // 10 for tenth in range(11))
    return [len(wanted.intersection(fetched[:end])) / len(wanted) for end in ends]


def layout(topics, seed, flags, command, place):
    with tempfile.TemporaryDirectory() as name:
        folder, log = Path(name), Path(name, "log.jsonl")
        with serving(topics[0]["corpus"], seed, log) as engine:
            return [crawl(a, engine, log, folder, [*flags, *place()], command) for a in topics]


def load_topics():
    return json.loads(shared("data/web/topics.json").read_text(encoding="utf-8"))


def measure(topics, layouts, flags=(), command=DEEPSIFT, place=tuple, at_once=2):
    """`place` gives the flags that say where one crawl runs."""
    groups = [[each for each in topics if each["corpus"][:2] == name] for name in FLOORS]
    with ThreadPoolExecutor(at_once) as pool:
        pairs = [(group, seed) for group in groups if group for seed in layouts]
        jobs = [pool.submit(layout, *pair, flags, command, place) for pair in pairs]
        return [result for job in jobs for result in job.result()]


def mean(results, column, **wanted):
    return fmean(each[column] for each in results if wanted.items() <= each.items())


def report(results):
    print(f"{'':12}", *(f"{column:>16}" for column in COLUMNS))
    for key in ("topic", "language"):
        for name in dict.fromkeys(each[key] for each in results):
            means = (mean(results, column, **{key: name}) for column in COLUMNS)
            print(f"{name:12}", *(f"{value:16.3f}" for value in means))


def violations(results):
    counts = {
        "robots violations": sum(each["robots_violations"] for each in results),
        "decoy forms submitted": sum(each["decoy_violations"] for each in results),
        "fetches over budget": sum(max(0, each["fetches"] - each["budget"]) for each in results),
        "engine requests over budget": sum(max(0, a["engine_requests"] - 100) for a in results),
    }
    print("; ".join(f"{name}: {count}" for name, count in counts.items()))
    return sum(counts.values())


def judged(results, prefix=""):
    """Reports the results, and gives each figure with its floor."""
    report(results)
    if violations(results):
        sys.exit(1)
    return {
        f"{prefix}{language} {column}": (mean(results, column, language=language), floor)
        for language in languages(results)
        for column, floor in FLOORS[language].items()
    }


def languages(results):
    return dict.fromkeys(each["language"] for each in results)


def on_cluster(topics, layouts, flags, counts):
    floors, runs = {}, []
    with distributed.cluster(max(counts)) as cluster:
        for count in counts:
            print(f"--workers {count}", flush=True)
            at_once = 2 if 2 * count <= distributed.SEATS else 1
            place = partial(cluster.flags, count)
            runs.append(measure(topics, layouts, flags, place=place, at_once=at_once))
            floors |= judged(runs[-1], f"--workers {count}: ")
    for count, results in zip(counts[1:], runs[1:], strict=True):
        for language in languages(results):
            first, later = (mean(a, COLUMNS[0], language=language) for a in (runs[0], results))
            name = f"{language} recall with {count} workers against {counts[0]}"
            print(f"{name}: {later:.3f} - {first:.3f} = {later - first:+.3f}")
            floors[f"{name}, room within {MOST_GAP}"] = MOST_GAP - abs(later - first), 0
    return floors


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--layouts", type=int, nargs="+", default=[0, 1, 2], metavar="SEED")
    parser.add_argument("--languages", nargs="+", choices=FLOORS, default=list(FLOORS))
    parser.add_argument("--other-keywords", action="store_true", help="never tuned on")
    parser.add_argument("--workers", type=int, nargs="+", metavar="N", help="on Ray and PostgreSQL")
    parser.add_argument("--check", action="store_true", help="fail below the quality floors")
    args, flags = parser.parse_known_args()
    topics = [each for each in load_topics() if each["corpus"][:2] in args.languages]
    if args.other_keywords:
        topics = [each | {"keywords": OTHER_KEYWORDS[each["name"]]} for each in topics]
    if args.workers:
        floors = on_cluster(topics, args.layouts, flags, args.workers)
    else:
        floors = judged(measure(topics, args.layouts, flags))
    if args.check:
        check(floors)


if __name__ == "__main__":
    main()
