"""What the benchmarks share: where the evaluation data is, the real command, and the report."""

import json
import os
import subprocess
import sys
from pathlib import Path

os.environ["DEEPSIFT_AUTO_CAPTURE"] = "off"  # a verdict is to cost no requests of its own
SHARED = Path(os.environ.get("DEEPSIFT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
DEEPSIFT = [sys.executable, "-m", "deepsift"]
# A process starts with its parent's peak of memory, so it is measured from a small one.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])
"""


def shared(path):
    if not (SHARED / path).exists():
        sys.exit(
            f"{SHARED / path} is missing. Set DEEPSIFT_SHARED to the evaluation data's folder."
        )
    return SHARED / path


def deepsift(*words, command=DEEPSIFT):
    """Run the real command, and return what it prints."""
    done = subprocess.run([*command, *map(str, words)], capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(f"deepsift {words[0]} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def cost_of(*words):
    """The CPU seconds and the peak MB of the real command."""
    return json.loads(deepsift(*words, command=[sys.executable, "-c", METER, *DEEPSIFT]))


def rows(*words):
    return [json.loads(line) for line in deepsift(*words, "--format", "jsonl").split("\n") if line]


def check(floors):
    """Exit with an error unless each figure, given as `name: (value, floor)`, is at its floor."""
    low = [
        f"{name}: {value:.3f} < {floor}" for name, (value, floor) in floors.items() if value < floor
    ]
    if low:
        sys.exit("Below the floor:\n" + "\n".join(low))
    print(f"All {len(floors)} floors hold.")
