"""What commands cost in a made-up topic of 50,000 sites, beside one of 5,000.

It fails if time or memory grows much faster than the topic.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from growth import apart
from harness import check, cost_of, rows
from large_workspace import TOPIC
from screens import built

LISTINGS = "status inbox sites pages records campaigns contacts signals changes queries harvest"
MOST_GROWTH = 12


def commands(folder):
    site = next(a["site"] for a in rows("sites", TOPIC, "-w", folder) if a["kept"] == 4)
    yield from ((name, [name, TOPIC, "--format", "jsonl"]) for name in LISTINGS.split())
    yield "cases", ["cases", "--format", "jsonl"]
    yield "similar", ["similar", TOPIC, site]
    yield "delete --site", ["delete", TOPIC, "--site", site, "--yes"]


def measure(original, folder):
    shutil.copytree(original, folder)
    return {name: cost_of(*words, "-w", folder) for name, words in commands(folder)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=50_000, help="each has 4 pages on average")
    parser.add_argument("--keep", type=Path, help="a folder in which built workspaces are reused")
    args, results = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        for size in (args.sites // 10, args.sites):
            apart(built, original := (args.keep or Path(name)) / str(size), size)
            results.append(measure(original, Path(name, f"copy-{size}")))
    floors = {}
    for command, small in results[0].items():
        large = results[1][command]
        print(f"| `{command}` | {small[0]:.1f}→{large[0]:.1f} | {small[1]:.0f}→{large[1]:.0f} |")
        for what, before, after in zip(("time", "memory"), small, large, strict=True):
            floors[f"{command}: room to grow, {what}"] = MOST_GROWTH * before / after, 1
    check(floors)


if __name__ == "__main__":
    main()
