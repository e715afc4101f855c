"""Processes that do pure work for a crawl, so that it can use more than one core.

They are no `multiprocessing` pool, which would import the user's program again, and outlive a
parent that is killed. Each ends when its input does.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")
_MOST = 4  # more would only wait for what the crawl's own process must do
_AT_ONCE = 8  # items, as each exchange with a process waits for Python's lock


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Helpers:
    """If a process dies or a function raises, that work is done here instead."""

    def __init__(self, cores: int) -> None:
        self._wanted = min(cores, _MOST) if cores > 1 else 0
        self._children: list[subprocess.Popen[bytes]] = []
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._threads = ThreadPoolExecutor(max(self._wanted, 1))

    @property
    def are_running(self) -> bool:
        return bool(self._children)

    def start(self) -> None:
        with suppress(OSError):  # such as a limit on processes
            while self._wanted:
                self._wanted -= 1
                self._children.append(child := _spawn())
                self._idle.put(child)

    def submit(self, function: Callable[[A], B], items: Sequence[A]) -> list[Callable[[], B]]:
        """For each item, what waits for its result."""
        results = []
        for start in range(0, len(items), _AT_ONCE):
            some = items[start : start + _AT_ONCE]
            future = self._threads.submit(self._ask, function, some)
            results += [_result(future, at, function, item) for at, item in enumerate(some)]
        return results

    def map(self, function: Callable[[A], B], items: Sequence[A]) -> Iterable[B]:
        if not self.are_running:
            return map(function, items)
        return (result() for result in self.submit(function, items))

    def close(self) -> None:
        self._wanted, children, self._children = 0, self._children, []
        for child in children:
            child.kill()
        self._threads.shutdown()
        for child in children:
            with suppress(OSError), child:  # which closes its pipes
                pass

    def _ask(self, function: Callable[[A], B], items: Sequence[A]) -> dict[int, B]:
        child = self._idle.get()
        assert child.stdin and child.stdout
        try:
            child.stdin.write(pickle.dumps((function, items)))
            child.stdin.flush()
            return dict(pickle.load(child.stdout))
        except (OSError, EOFError, pickle.UnpicklingError):
            return {}
        finally:
            self._idle.put(child)


def _result(
    future: Future[dict[int, B]], at: int, function: Callable[[A], B], item: A
) -> Callable[[], B]:
    return lambda: done[at] if at in (done := future.result()) else function(item)


def _spawn() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        start_new_session=True,  # Ctrl-C is for the parent, which still has pages to commit
    )


def _serve() -> None:
    gc.set_threshold(200_000, 20, 20)  # as the command line does, and for the same reason
    while True:  # until `EOFError`
        (function, items), done = pickle.load(sys.stdin.buffer), {}
        for at, item in enumerate(items):
            with suppress(Exception):
                done[at] = function(item)
        sys.stdout.buffer.write(pickle.dumps(done))
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
