"""Cost a page with a huge frontier, and search times over many pages, on generated workspaces."""

import argparse
import asyncio
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
import wordfreq
from harness import DEEPSIFT, check, deepsift, rows
from speed import Static, started

from deepsift import Workspace

HOSTS, FETCHED = 20, 2000
WORDS = 200  # of a page
LANGUAGES = ("en", "zh", "ru")
# Rows go straight into the tables: getting them there by crawling would take hours.
SITE = "INSERT OR IGNORE INTO sites (topic_id, name, state) VALUES (1, ?, 'unknown')"
URLS = """
    WITH RECURSIVE each(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM each WHERE n + 1 < :count)
    INSERT INTO urls (topic_id, key, url, host, state, reason_detail, priority, not_before,
                      attempts, via, hops, listed, referrers, in_off_topic_record, query,
                      expected_yield, link_text, site_id)
    SELECT 1, random(), 'http://' || :host || '/item/' || n, :host, :state, '',
           :least + abs(random() % 100000) / 1e6, 0, 0, 'link', 0, 0, '{}', 0, '', 0, 'item ' || n,
           (SELECT id FROM sites WHERE name = :host)
    FROM each"""
FETCHES = """
    INSERT INTO fetches (id, url_id, run_id, fetched_at, status, reason_detail, address, title,
                         links, text, main_text, conditions)
    VALUES (?1, ?1, 1, 0, 200, '', '', ?2, '[]', ?3, '', '[]')"""
PAGES = """
    INSERT INTO pages (id, topic_id, fetch_id, score, kept, authority, sequence)
    SELECT url_id, 1, id, 0.9, 1, 0, (SELECT sequence + 1 FROM commits) FROM fetches"""


@cache
def lexicon(language):
    shares = wordfreq.get_frequency_dict(language, "small")
    words = [word for word in shares if word.isalpha()]
    return np.array(words, object), np.cumsum([shares[word] for word in words])


def prose(language, count, draw):
    """Words as frequent as they are in real text."""
    words, totals = lexicon(language)
    return words[totals.searchsorted(draw.random(count) * totals[-1])].tolist()


class Endless:
    """A site on which each page links to ten new ones, and every twentieth is on topic."""

    def get(self, path, default):
        if path == "/robots.txt":
            return default
        draw = np.random.default_rng(list(path.encode()))
        text = " ".join(prose("en", WORDS, draw)) + " replica watch" * 5 * (draw.random() < 0.05)
        anchors = zip(draw.integers(10**12, size=10), prose("en", 10, draw), strict=True)
        links = " ".join(f'<a href="/page/{number}">{word}</a>' for number, word in anchors)
        return f"<title>{path}</title><p>{text}</p><p>{links}</p>".encode()


async def serve():
    start = asyncio.get_running_loop().create_server
    servers = [await start(lambda: Static(Endless()), "127.0.0.1", 0) for _ in range(HOSTS)]
    print(*(f"127.0.0.1:{each.sockets[0].getsockname()[1]}" for each in servers), flush=True)
    await asyncio.Event().wait()


def new_topic(folder, host):
    """A connection to the database of a topic that has fetched one page."""
    flags = ["-k", "replica watch", "--delay", 0, "--allow-net", "127.0.0.1", "--budget", 1]
    deepsift("crawl", "t", "-w", folder, "--seed", f"http://{host}/", *flags)
    database = sqlite3.connect(folder / "deepsift.db")
    database.execute("PRAGMA cache_size=-400000")
    return closing(database)


def crawl_cost(folder, hosts, size):
    """One host has half of the queue, and the best half: the worst case for choosing."""
    with new_topic(folder, hosts[0]) as database, database:
        for number, host in enumerate(hosts):
            count, least = (size // 2 // (HOSTS - 1), 0.1) if number else (size // 2, 0.2)
            database.execute(SITE, [host])
            database.execute(
                URLS, {"host": host, "count": count, "least": least, "state": "queued"}
            )
    command = [*DEEPSIFT, "crawl", "t", "-w", folder, "--budget", str(FETCHED)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as crawl:
        usage = os.wait4(crawl.pid, 0)[2]
    status = rows("status", "-w", folder)[0]
    if status["fetched"] < FETCHED:
        sys.exit(f"The crawl ended early: {status}")
    cost, memory = (usage.ru_utime + usage.ru_stime) / FETCHED * 1000, usage.ru_maxrss / 1024
    print(f"{size:9,} queued: {cost:.1f} CPU ms a page, {memory:.0f} MB", flush=True)
    return cost, memory


def frontier(folder, hosts, size):
    small, _ = crawl_cost(folder / "small", hosts, size // 10)
    large, memory = crawl_cost(folder / "large", hosts, size)
    print(f"Ten times the queue: {large / small:.2f} times the cost")
    return {"1.5 / ratio of costs": (1.5 * small / large, 1), "MB under 1000": (1000 - memory, 0)}


def documents(ids):
    draw = np.random.default_rng(0)
    for id in ids:
        language = LANGUAGES[id % 3]
        words, gap = prose(language, WORDS, draw), "" if language == "zh" else " "
        yield id, gap.join(words[:6]), gap.join(words)


def queries(count):
    """One word, several, or a phrase, in each language. Rank 10 is as likely as rank 10,000."""
    draw = random.Random(0)
    for number in range(count):
        words = lexicon(LANGUAGES[number % 3])[0]
        a, b, c = (words[int(10 ** draw.uniform(1, 4))] for _ in range(3))
        yield draw.choice([a, f"{a} {b}", f"{a} {b} {c}", f'"{a} {b}"', f"{a} OR {b}"])


def fill(folder, host, size):
    with new_topic(folder, host) as database, database:
        database.executescript("DELETE FROM pages; DELETE FROM fetches")
        database.execute(URLS, {"host": host, "count": size, "least": 0, "state": "fetched"})
        ids = database.execute("SELECT id FROM urls WHERE url LIKE '%/item/%'").fetchall()
        database.executemany(FETCHES, documents(id for (id,) in ids))
        database.execute(PAGES)
        database.execute("UPDATE commits SET sequence = sequence + 1")
    deepsift("search", "first", "-w", folder)  # it builds the index


def search(folder, host, size):
    fill(folder, host, size)
    times, found = [], 0
    with Workspace(folder) as workspace:
        for query in queries(600):
            before = time.perf_counter(), time.process_time()
            found += bool(workspace.search(query).matches)
            times.append((time.perf_counter() - before[0], time.process_time() - before[1]))
    wall, cpu = np.percentile(np.array(times) * 1000, [50, 95], axis=0).T
    print(f"{size:,} pages, {found} of {len(times)} queries with matches")
    print(f"Median and 95th percentile: {wall.round(1)} ms, {cpu.round(1)} CPU ms")
    return {"ms under 50": (50 - wall[1], 0), "share with matches": (found / len(times), 0.5)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["frontier", "search"])
    parser.add_argument("--urls", type=int, default=1_000_000)
    parser.add_argument("--pages", type=int, default=200_000)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args, floors = parser.parse_args(), {}
    if args.serve:
        asyncio.run(serve())
    with started(__file__) as hosts, tempfile.TemporaryDirectory() as name:
        if args.only != "search":
            floors |= frontier(Path(name), hosts, args.urls)
        if args.only != "frontier":
            floors |= search(Path(name, "search"), hosts[0], args.pages)
    check(floors)


if __name__ == "__main__":
    main()
