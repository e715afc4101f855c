"""A triage of a feed of loopback sites, most of them dead, slow or parked.

    python benchmarks/triage.py [--sites 10000] [--look] [--watch] [--crawl]

It checks each site's row, and compares the wall time with that of a bare aiohttp prober, which only
asks each site for its front page.
"""

import argparse
import asyncio
import json
import random
import resource
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp
import uvloop
from harness import cost_of

from deepsift import Workspace
from deepsift.errors import DeepsiftError

# Each kind's share of the feed in percent, and the state that it should get.
KINDS = {
    "shop": (5, "live"),
    "honest": (4, "live"),
    "slow": (1, "live"),
    "refusing": (48, "down"),
    "silent": (20, "down"),
    "suspended": (2, "down"),
    "parked": (14, "parked"),
    "default": (3, "parked"),
    "forbidding": (1, "forbidden"),
    "moved": (2, "redirecting"),
}
SLOW = 4  # seconds for each answer
GOODS = "diver chronograph pilot dress skeleton moonphase racing field".split()
NOTICES = {
    "parked": ("This domain is for sale", "Buy this domain. This domain may be for sale."),
    "suspended": ("Account Suspended", "This Account has been suspended. Contact your provider."),
    "default": ("Welcome to nginx!", "If you see this page, the nginx web server is installed."),
}


def page(kind, number, path):
    draw = random.Random(f"{number} {path}")
    if kind in NOTICES:
        title, text = NOTICES[kind]
        return f"<title>{title}</title><h1>{title}</h1><p>{text}</p>"
    if kind == "honest":
        title = f"Allotment society {number}"
        lines = [f"Plot {draw.randrange(99)} has had a fine crop of beans." for _ in range(20)]
    else:
        title = f"Replica watches, 1:1 quality, store {number}"
        offer = "Replica {} watch, only ${}. Order now on WhatsApp, with free shipping."
        lines = [offer.format(draw.choice(GOODS), draw.randrange(80, 400)) for _ in range(20)]
    menu = "".join(f'<a href="/{a}">{a}</a> ' for a in ("contact", "product/1", "checkout", "blog"))
    return f"<title>{title}</title><nav>{menu}</nav><h1>{title}</h1><p>{'</p><p>'.join(lines)}</p>"


class Site(asyncio.Protocol):
    def __init__(self, kind, number, target):
        self.kind, self.number, self.target = kind, number, target

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        if self.kind != "silent":
            wait = SLOW if self.kind == "slow" else 0.05
            asyncio.get_running_loop().call_later(wait, self.answer, data.split()[1].decode())

    def answer(self, path):
        head, body = "200 OK", ""
        if path == "/robots.txt":
            body = "User-agent: *\nDisallow: " + "/" * (self.kind == "forbidding")
        elif self.kind == "moved":
            head = f"302 Found\r\nLocation: {self.target}"
        else:
            body = page(self.kind, self.number, path)
        head += f"\r\nContent-Type: text/html\r\nContent-Length: {len(body)}"
        if not self.transport.is_closing():
            self.transport.write(f"HTTP/1.1 {head}\r\n\r\n{body}".encode())


def open_feed(count):
    """A socket for each site. One that is bound and does not listen refuses connections."""
    shares = [share for share, _ in KINDS.values()]
    feed = {}
    for kind in ["shop", *random.Random(0).choices(list(KINDS), shares, k=count - 1)]:
        held = socket.socket()
        held.bind(("127.0.0.1", 0))
        feed[f"127.0.0.1:{held.getsockname()[1]}"] = kind, held
    return feed


async def probe(sites, timeout):
    async def ask(session, site):
        async with room:
            try:
                async with session.get(f"http://{site}/") as response:
                    await response.read()
            except (TimeoutError, aiohttp.ClientError):
                pass

    room, connector = asyncio.Semaphore(2048), aiohttp.TCPConnector(limit=0)  # as many as a triage
    limit = aiohttp.ClientTimeout(timeout)
    async with aiohttp.ClientSession(connector=connector, timeout=limit) as session:
        await asyncio.gather(*(ask(session, site) for site in sites))


def judged(folder, live):
    """How many of the live sites have a page with a score."""
    try:
        with Workspace(folder) as workspace:
            return sum(row.site in live for row in workspace.sites("feed"))
    except DeepsiftError:  # the topic is not there yet
        return 0


def run(folder, kinds, options):
    listed, space = Path(folder, "feed.txt"), Path(folder, "workspace")
    listed.write_text("\n".join(kinds))
    words = (
        ["crawl", "feed", "--budget", "2000", "--seeds"] if options.crawl else ["triage", "feed"]
    )
    words += [listed, "-k", "replica watch", "--allow-net", "127.0.0.1", "-w", space]
    words += ["--timeout", str(options.timeout), *([] if options.crawl else ["--format", "jsonl"])]
    live = {site for site, kind in kinds.items() if kind in ("shop", "honest")}
    started, reached = time.monotonic(), {}
    with Path(folder, "rows").open("w+") as output:
        process = subprocess.Popen([sys.executable, "-m", "deepsift", *words], stdout=output)
        while process.poll() is None:
            is_looking = (options.look or options.crawl) and 100 not in reached
            time.sleep(2 if is_looking else 0.1)
            done = judged(space, live) if is_looking else 0
            for share in (a for a in (50, 90, 100) if 100 * done >= a * len(live)):
                reached.setdefault(share, round(time.monotonic() - started))
        output.seek(0)
        return time.monotonic() - started, reached, [json.loads(line) for line in output]


def check(rows, kinds):
    states = {row["site"]: row["state"] for row in rows}
    wrong = Counter((b, states.get(a)) for a, b in kinds.items() if states.get(a) != KINDS[b][1])
    shops = {site for site, kind in kinds.items() if kind in ("shop", "slow")}
    first = sum(row["site"] in shops for row in rows[: len(shops)])
    print(f"{len(rows)} rows, {len(kinds) - wrong.total()} with the right state", dict(wrong) or "")
    print(f"{first} of the first {len(shops)} rows are the shops")
    return len(rows) == len(kinds) and not wrong


async def measure(options):
    feed, loop = open_feed(options.sites), asyncio.get_running_loop()
    kinds, target = {site: kind for site, (kind, _) in feed.items()}, f"http://{next(iter(feed))}/"
    for number, (kind, held) in enumerate(feed.values()):
        if kind != "refusing":
            await loop.create_server(lambda a=kind, b=number: Site(a, b, target), sock=held)
    started = time.monotonic()
    await asyncio.to_thread(uvloop.run, probe(kinds, options.timeout))
    bare = time.monotonic() - started
    with tempfile.TemporaryDirectory() as folder:
        took, reached, rows = await asyncio.to_thread(run, folder, kinds, options)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        if options.watch:
            words = ["watch", "--once", "-w", Path(folder, "workspace")]
            cost = await asyncio.to_thread(cost_of, *words)
            print("A watch's round: {:.1f} s of CPU, {:.0f} MB".format(*cost))
    print(f"{took:.1f} s, {took / bare:.2f} times the prober's {bare:.1f} s")
    print(f"{used.ru_utime + used.ru_stime:.1f} s of CPU, {used.ru_maxrss // 1024} MB")
    for share, seconds in reached.items():
        print(f"{share}% of the prompt live sites judged by {seconds} s")
    return options.crawl or check(rows, kinds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=10_000)
    parser.add_argument("--timeout", type=float, default=20)
    parser.add_argument(
        "--look", action="store_true", help="list the sites meanwhile, to time them"
    )
    parser.add_argument("--watch", action="store_true", help="then give the topic a watch's round")
    parser.add_argument("--crawl", action="store_true", help="give the feed to `crawl --seeds`")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sys.exit(not uvloop.run(measure(parser.parse_args())))


if __name__ == "__main__":
    main()
