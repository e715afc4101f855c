"""How long `deepsift --help` and `status` take, beside importing SQLAlchemy. They take turns."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import check

from deepsift import Workspace

COMMAND = Path(sys.executable).with_name("deepsift")


def seconds(*words):
    start = time.perf_counter()
    subprocess.run(words, capture_output=True, check=True)
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=21)
    rounds, floors = parser.parse_args().rounds, {}
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(folder) as workspace:
            workspace.configure("shops", keywords="replica watch", seeds="http://shop.example/")
        for most, *words in ((1, "--help"), (2, "status", "-w", folder)):
            pairs = [
                (seconds(COMMAND, *words), seconds(sys.executable, "-c", "import sqlalchemy"))
                for _ in range(rounds)
            ]
            ratio = median(ours / theirs for ours, theirs in pairs)
            print(f"{words[0]}: {median(a for a, _ in pairs):.2f} s, {ratio:.2f} times the import")
            floors[f"{words[0]}: the target over the ratio"] = most / ratio, 1
    check(floors)


if __name__ == "__main__":
    main()
