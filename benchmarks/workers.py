"""Pages a second from slow sites with 1, 2 and 4 workers on Ray, and what a page costs.

Run it as `scripts/isolated python benchmarks/workers.py`. The peer is the embedded crawl on SQLite.

The sites are slow on purpose. A worker has only so many requests under way, so here it is bound by
waiting, and more workers help although they share one machine. The figures say nothing of workers
that are bound by their CPUs, nor of a database across a network. Where "Cores busy" nears the
machine's number, the machine was the limit. Workers poll, so a page costs more in a slow crawl than
in a fast one: `--latency 0` shows the latter. The pages are small, and so are their bytes on disk.

Each crawl goes on from a copy of one workspace, which is past the narrow start of a topic's crawl.
Rates and costs are those of a span in mid-crawl, in which the sites count the pages. Sizes on disk
are of the whole workspace at the end, with its queue. A topic learns anew after some hundreds of
pages, which a span shorter than the usual may hold or miss.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, contextmanager
from pathlib import Path

import distributed
from harness import DEEPSIFT, check, deepsift, rows
from meters import Meter, cpu_seconds
from slow_sites import slow_sites

SITES = 1000
CASES = {"all": ["--keep", "all"], "topic": ["-k", "replica watch"]}
SETTLING, PATIENCE = 20, 120  # seconds
LEAST_GAIN = 0.7  # of a rate in proportion to the workers
# Each row's title, and the running total that it gives a page, in what unit.
COSTS = {
    "Command's CPU ms": ("driver", 1000),
    "Workers' CPU ms": ("workers", 1000),
    "PostgreSQL's CPU ms": ("postgres", 1000),
    "Deadlocks, in thousandths": ("deadlocks", 1000),
    "A shared lock held, ms": ("locked", 1000),
    "Statements": ("statements", 1),
    "Transactions": ("transactions", 1),
    "Writing transactions": ("writes", 1),
    "WAL bytes": ("wal", 1),
}


class Trial:
    """The crawls of one run, which share their sites and their cluster."""

    def __init__(self, options, sites, cluster, meter):
        self.options, self.sites, self.cluster, self.meter = options, sites, cluster, meter

    def case(self, name):
        with tempfile.TemporaryDirectory() as folder:
            start = self.warm_up(Path(folder), CASES[name])
            columns = {None: self.crawl(shutil.copytree(start, Path(folder, "embedded")))}
            original = self.move(start).rpartition("/")[2]
            for workers in dict.fromkeys(self.options.workers):
                copy = shutil.copytree(start, Path(folder, str(workers)))
                url = self.move(copy, f"TEMPLATE {original}")
                columns[workers] = self.crawl(copy, url, workers)
        return columns

    def move(self, folder, options=""):
        url = self.cluster.postgres.new_database(options)
        deepsift("move", "-w", folder, "--database", url)
        return url

    def warm_up(self, folder, flags):
        self.sites.latency, seeds = 0, folder / "seeds.txt"
        seeds.write_text("\n".join(self.sites.seeds))
        flags = [*flags, "--seeds", seeds, "--allow-net", "127.0.0.1", "--render", "never"]
        flags += ["--delay", 0, "--budget", self.options.warm_up]
        deepsift("crawl", "t", "-w", folder / "start", *flags)
        return folder / "start"

    def crawl(self, folder, url=None, workers=0):
        flags = ["--delay", self.options.delay, "--budget", 10**6, *self.cluster.ray_flags(workers)]
        self.sites.latency, self.sites.first_at = self.options.latency, None
        began = time.monotonic()
        with crawling(folder, flags) as command:
            while not self.sites.first_at and command.poll() is None:
                if time.monotonic() > began + PATIENCE:
                    sys.exit(f"The crawl sent no request in {PATIENCE} seconds.")
                time.sleep(0.1)
            time.sleep(SETTLING)
            span = self.span(command.pid, url)
        if not span["stored" if url else "pages"]:
            sys.exit(f"The crawl finished no page in {self.options.seconds} seconds.")
        start = {"Seconds to the first request": self.sites.first_at - began}
        return rates(span) | start | costs(span) | self.sizes(folder, url)

    def span(self, pid, url):
        self.meter.forget_statements()
        before = self.totals(pid, url)
        share = self.meter.locked_share(self.options.seconds, url)
        span = self.totals(pid, url)
        span.subtract(before)
        span["locked"] = share * span["seconds"]
        if url is None:
            span["postgres"] = 0  # an idle server's own chores
        elif self.options.statements:
            for ms, calls, query in self.meter.costliest(url):
                print(f"{ms:8.0f} ms {calls:6} calls  {' '.join(query.split())[:150]}")
        return span

    def totals(self, pid, url):
        served = {name: getattr(self.sites, name) for name in ("pages", "bytes", "waited")}
        served["seconds"] = time.monotonic()
        stored = self.meter.totals(url) if url else {}
        return Counter({**served, **stored, **cpu_seconds(pid, self.meter)})

    def sizes(self, folder, url):
        status = rows("status", "-w", folder)[0]
        tables = self.meter.table_bytes(url) if url else size(folder.glob("deepsift.db*"))
        totals = {
            "Bytes of tables and their indexes": tables,
            "Archive bytes": size(folder.glob("archive/*")),
            "Search index bytes": size(folder.glob("index/**/*")),
            "Pages kept": status["kept"],
            "URLs queued": status["queued"],
        }
        return {f"{name} a page": total / status["fetched"] for name, total in totals.items()}


@contextmanager
def crawling(folder, flags):
    """The sites are endless, so the crawl is stopped as by Ctrl-C."""
    words = [*DEEPSIFT, "crawl", "t", "-w", folder, *map(str, flags)]
    with tempfile.TemporaryFile("w+") as log:
        command = subprocess.Popen(words, stdout=log, stderr=log)
        try:
            yield command
            command.send_signal(signal.SIGINT)
            if command.wait(PATIENCE) != 130:
                log.seek(0)
                sys.exit(f"The crawl ended by itself, with {command.returncode}:\n{log.read()}")
        finally:
            command.kill()
            command.wait()


def size(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


def rates(span):
    totals = {
        "Pages a second": span["pages"],
        "Pages stored in PostgreSQL a second": span["stored"],
        "Requests on the wire": span["waited"],
        "Cores busy": span["all"],
        "Share of time with a shared lock held": span["locked"],
    }
    return {name: total / span["seconds"] for name, total in totals.items()}


def costs(span):
    """Commits may lag behind the sites, and it is a stored page that has had its full cost."""
    pages = span["stored"] or span["pages"]
    found = {f"{name} a page": span[key] * unit / pages for name, (key, unit) in COSTS.items()}
    return found | {"Response bytes a page": span["bytes"] / span["pages"]}


def cell(value):
    return "" if not value else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def report(name, columns):
    speeds = {workers: column["Pages a second"] for workers, column in columns.items()}
    titles = {None: "Embedded, SQLite", 0: "Embedded, PostgreSQL", 1: "1 worker"}
    table = [[" ".join(CASES[name]), *(titles.get(a, f"{a} workers") for a in columns)]]
    table += [["---"] * len(table[0])]
    table += [["Times the embedded crawl", *(cell(a / speeds[None]) for a in speeds.values())]]
    table += [[row, *(cell(each[row]) for each in columns.values())] for row in columns[None]]
    print("", *(f"| {' | '.join(row)} |" for row in table), sep="\n", flush=True)
    return {
        f"{name}: {count} workers, a worker's share of the embedded rate": (
            speeds[count] / count / speeds[None],
            LEAST_GAIN,
        )
        for count in filter(None, columns)
    }


def parse():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--only", choices=CASES)
    add("--workers", type=int, nargs="+", default=[1, 2, 4], help="0: PostgreSQL without Ray")
    add("--latency", type=float, default=8, help="a site's mean, in seconds")
    add("--delay", type=float, default=1, help="between requests to a host")
    add("--seconds", type=float, default=60, help="of the measured span")
    add("--warm-up", type=int, default=2000, metavar="PAGES")
    add("--statements", action="store_true", help="list those that cost the database most")
    add("--check", action="store_true", help="fail if more workers gain too little")
    return parser.parse_args()


def main():
    options, floors = parse(), {}
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with (
        distributed.cluster(max(options.workers)) as cluster,
        closing(Meter(cluster.postgres)) as meter,
        slow_sites(SITES) as sites,
    ):
        print(
            f"{SITES} sites that answer in {options.latency} s, with a delay of {options.delay} s. "
            f"They, Ray, PostgreSQL and all workers share {os.cpu_count()} cores, so workers gain "
            "only while each is bound by waiting."
        )
        trial = Trial(options, sites, cluster, meter)
        for name in [options.only] if options.only else CASES:
            floors |= report(name, trial.case(name))
    if options.check:
        check(floors)


if __name__ == "__main__":
    main()
