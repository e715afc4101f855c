"""Pages a CPU second of the real command, beside Scrapy, on Debian's manuals served on loopback.

Needs `scrapy` and `trafilatura`, and the Debian packages in `MANUALS`. Each figure is of the whole
process, with its start-up and its children. Deepsift runs on one core, and then on two.
"""

import argparse
import asyncio
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import unquote

from harness import DEEPSIFT, check, rows

MANUALS = {
    "python3.11-doc": "/usr/share/doc/python3.11/html",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "python-django-doc": "/usr/share/doc/python-django-doc/html",
}
FLAGS = ["--scope", "seeds", "--delay", "0", "--allow-net", "127.0.0.1", "--budget", "100000"]
FLAGS += ["--render", "never"]  # Scrapy has no browser either
# The manuals all but lack the words of one topic, and use those of the other here and there.
RACES = {
    "all": (["--keep", "all"], "trafilatura", 6),
    "absent": (["-k", "phishing", "-k", "credit card"], "links", 1.3),
    "present": (["-k", "smtp", "-k", "mail server"], "links", 1.3),
}


class Static(asyncio.Protocol):
    """Answers from memory, so that the server takes little from the crawler's cores."""

    def __init__(self, pages):
        self.pages, self.received = pages, b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        *requests, self.received = (self.received + data).split(b"\r\n\r\n")
        for request in requests:
            body = self.pages.get(unquote(request.split()[1].partition(b"?")[0]), b"")
            head = f"HTTP/1.1 {'200 OK' if body else '404 Not Found'}\r\n"
            head += f"Content-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
            self.transport.write(head.encode() + body)


async def serve():
    seeds = []
    for folder in map(Path, MANUALS.values()):
        pages = {f"/{a.relative_to(folder)}": a.read_bytes() for a in folder.rglob("*.html")}
        server = await asyncio.get_running_loop().create_server(
            lambda pages=pages: Static(pages), "127.0.0.1", 0, backlog=512
        )
        seeds.append(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/index.html")
    print(*seeds, flush=True)
    await asyncio.Event().wait()


@contextmanager
def started(script):
    """Runs a script's server, and gives the addresses that it prints."""
    command = [sys.executable, script, "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()
        finally:
            server.terminate()


def run_scrapy(kind, out, *seeds):
    """Writes a line a page. Known links are dropped before they become costly requests."""
    import scrapy
    from scrapy.crawler import CrawlerProcess

    if kind == "trafilatura":
        from trafilatura import extract
    homes, seen = tuple(seed.removesuffix("index.html") for seed in seeds), set(seeds)

    class Spider(scrapy.Spider):
        name, start_urls = "manuals", seeds

        def parse(self, response):
            text = extract(response.text) if kind == "trafilatura" else None
            yield {"url": response.url, "text": text}
            for href in {a.partition("#")[0] for a in response.xpath("//a/@href").getall()}:
                if (url := response.urljoin(href)).startswith(homes) and url not in seen:
                    seen.add(url)
                    yield scrapy.Request(url)

    settings = {
        "FEEDS": {out: {"format": "jsonlines"}},
        "CONCURRENT_REQUESTS": 48,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 48,
        "DOWNLOAD_DELAY": 0,
        "ROBOTSTXT_OBEY": True,
        "LOG_LEVEL": "ERROR",
        "HTTPPROXY_ENABLED": False,
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
    }
    process = CrawlerProcess(settings)
    process.crawl(Spider)
    process.start()


def timed(*command):
    """CPU and wall seconds. The server is not counted, as it has not ended yet."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment)
    if done.returncode:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"cpu": cpu, "wall": time.monotonic() - start}


def ours(seeds, flags, folder, cores):
    where = ["manuals", "-w", folder / f"on-{cores}"]
    usable = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    cost = timed(
        "taskset",
        "-c",
        usable,
        *DEEPSIFT,
        "crawl",
        *where,
        *(f"--seed={a}" for a in seeds),
        *FLAGS,
        *flags,
    )
    status = rows("status", *where[1:])[0]
    return cost | {"pages": status["fetched"], "kept": status["kept"]}


def theirs(seeds, kind, folder):
    cost = timed(sys.executable, __file__, "--scrapy", kind, folder / "items.jsonl", *seeds)
    items = [json.loads(line) for line in (folder / "items.jsonl").read_bytes().splitlines()]
    return cost | {"pages": len(items), "kept": sum(bool(item["text"]) for item in items)}


def rate(name, result):
    speed = result["pages"] / result["cpu"]
    figures = "{pages:5} pages {kept:5} kept {cpu:6.1f} CPU s {wall:6.1f} s".format(**result)
    print(f"{name:20} {figures} {speed:6.1f} pages a CPU second", flush=True)
    return speed


def race(name, seeds):
    flags, peer, floor = RACES[name]
    with tempfile.TemporaryDirectory() as folder:
        alone = ours(seeds, flags, Path(folder), 1)
        peers = rate(f"scrapy {peer}", theirs(seeds, peer, Path(folder)))
        result = ours(seeds, flags, Path(folder), 2)
    on_one, ratio = (rate(f"{name}, {a}", b) / peers for a, b in (("1 core", alone), ("2", result)))
    gain = alone["wall"] / result["wall"]
    print(f"{name}: {ratio:.2f} times Scrapy. One core: {on_one:.2f}, in {gain:.2f} times the time")
    floors = {f"{name}: ratio": (ratio, floor), f"{name}: pages": (result["pages"], 2000)}
    floors[f"{name}: gain from a second core"] = gain, 1.6
    if peer == "links":
        floors[f"{name}: share discarded"] = 1 - result["kept"] / result["pages"], 0.9
    return floors


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=RACES)
    parser.add_argument("--serve", action="store_true", help="only serve, and print the seeds")
    parser.add_argument("--scrapy", nargs="+", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if missing := [name for name, folder in MANUALS.items() if not Path(folder).is_dir()]:
        sys.exit(f"The pages are missing: apt-get install {' '.join(missing)}")
    if args.serve:
        asyncio.run(serve())
    elif args.scrapy:
        run_scrapy(*args.scrapy)
    else:
        with started(__file__) as seeds:
            results = [race(name, seeds) for name in RACES if args.only in (None, name)]
        check({name: figure for floors in results for name, figure in floors.items()})


if __name__ == "__main__":
    main()
