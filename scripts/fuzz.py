"""Fuzzes Deepsift's own parsers with atheris, one after another.

    .venv/bin/uv pip install -p .venv atheris      # not a dependency; Linux and macOS only
    python scripts/fuzz.py [TARGET...] [--seconds 10] [--out FOLDER]
    python scripts/fuzz.py --replay FILE...        # needs no atheris

A finding is any exception but a DeepsiftError (so also a Rust panic or a warning), a crash, or a
slow input. Its input is kept in the folder as TARGET-..., and the exit status is 1. Nothing is
sent anywhere: engines get their replies from memory.
"""

import argparse
import ast
import hashlib
import os
import random
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import suppress
from pathlib import Path

SLOW = 1.0  # CPU seconds
SWOLLEN = 30_000  # bytes: enough for quadratic time to show
SWELLING_SHARE = 0.3  # of the time


def fault(target, data: bytes) -> str | None:
    """What goes wrong with this input, and where."""
    from deepsift.errors import DeepsiftError

    start = time.process_time()
    try:
        with suppress(DeepsiftError), warnings.catch_warnings(action="error"):
            target.run(data)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a Rust panic is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        last = [frame for frame in frames if "/deepsift/" in frame.filename] or frames
        return f"{type(error).__name__} at {last[-1].filename}:{last[-1].lineno}"
    return "slow" if time.process_time() - start > SLOW else None


def swollen(data: bytes) -> bytes:
    """With a short piece repeated many times, which libFuzzer would seldom try."""
    pick = random.Random(data)
    at = pick.randrange(len(data))
    piece = data[at : at + pick.choice([1, 1, 2, 3, 4, 6, 12])]
    return data[:at] + piece * (SWOLLEN // len(piece)) + data[at:]


class Run:
    """One target's turn. It goes on after a finding, and keeps one input for each place."""

    def __init__(self, name: str, target, seconds: float, out: Path) -> None:
        self.name, self.target, self.seconds, self.out = name, target, seconds, out
        self.start, self.swelling, self.inputs = time.process_time(), 0.0, 0
        self.faults: set[str] = set()

    def __call__(self, data: bytes) -> None:
        self.check(data)
        now = time.process_time()
        if data and self.swelling < SWELLING_SHARE * (now - self.start):
            self.check(swollen(data))
            self.swelling += time.process_time() - now
        if now - self.start > self.seconds:
            print(f"{self.name}: {self.inputs} inputs, {len(self.faults)} findings", flush=True)
            os._exit(bool(self.faults))  # libFuzzer's own limit is in wall-clock time

    def check(self, data: bytes) -> None:
        self.inputs += 1
        if (found := fault(self.target, data)) and found not in self.faults:
            self.faults.add(found)
            path = self.out / f"{self.name}-{hashlib.sha256(data).hexdigest()[:8]}"
            path.write_bytes(data)
            print(f"{path}: {found}", flush=True)


def dictionary(pattern: str) -> str:
    """The short strings in a parser's source, as libFuzzer's dictionary."""
    words = {"\u200b", "\u0301", "ﷺ", "İ", "²", "٣", "😀", "9" * 20, "1e999", "\\ud800"}
    for path in (Path(__file__).parents[1] / "src/deepsift").glob(pattern):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                words.add(node.value)
    short = sorted(word.encode(errors="ignore") for word in words if len(word) <= 20)
    return "".join('"\\x' + word.hex(" ").replace(" ", "\\x") + '"\n' for word in short if word)


def fuzz(name: str, target, seconds: float, out: Path) -> None:
    import atheris

    corpus, words = out / "corpus" / name, out / "corpus" / f"{name}.dict"
    corpus.mkdir(parents=True, exist_ok=True)
    words.write_text(dictionary(target.source))
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    with (out / "corpus" / f"{name}.log").open("w") as log:
        os.dup2(log.fileno(), 2)
    flags = [f"-dict={words}", f"-artifact_prefix={out}/{name}-", "-timeout=30", "-seed=1"]
    atheris.Setup([sys.argv[0], str(corpus), *flags], Run(name, target, seconds, out))
    atheris.Fuzz()


def fuzz_all(names: list[str], seconds: float, out: Path) -> bool:
    import atheris

    with atheris.instrument_imports(include=["deepsift"]):
        from fuzz_targets import TARGETS
    if unknown := set(names) - set(TARGETS):
        sys.exit(f"There is no target {min(unknown)}. Choose from {', '.join(TARGETS)}.")
    clean = True
    for name in names or TARGETS:
        for seed in TARGETS[name].seeds:  # what is loaded on first use must not count as slow
            fault(TARGETS[name], seed)
        if not (child := os.fork()):  # libFuzzer runs once in a process
            fuzz(name, TARGETS[name], seconds, out)
        if status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            print(f"{name}: failed with status {status}; see {out}", flush=True)
            clean = False
    return clean


def replay(paths: list[Path]) -> bool:
    from fuzz_targets import TARGETS

    faults = []
    for path in paths:
        target = TARGETS[path.name.partition("-")[0]]
        for seed in target.seeds:
            fault(target, seed)
        faults.append(fault(target, path.read_bytes()))
        print(f"{path}: {faults[-1] or 'fine'}")
    return not any(faults)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--seconds", type=float, default=10, help="of CPU, for each target")
    parser.add_argument("--out", type=Path, help="for findings and the corpus")
    parser.add_argument("--replay", type=Path, nargs="+", metavar="FILE")
    given = parser.parse_args()
    if given.replay:
        sys.exit(not replay(given.replay))
    folder = given.out or Path(tempfile.mkdtemp(prefix="deepsift-fuzz-"))
    sys.exit(not fuzz_all(given.targets, given.seconds, folder))
