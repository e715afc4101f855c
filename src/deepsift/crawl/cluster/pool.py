"""The workers of one crawl, as Ray actors. Ray places and restarts them."""

import logging
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from deepsift.crawl.cluster.worker import Job, WorkerActor
from deepsift.errors import DeepsiftError

log = logging.getLogger(__name__)
RESTARTS = 100  # of one worker in one crawl
_CPUS = 0.5  # a worker mostly waits for sites
_FOR_FIRST, _FOR_REST, _FOR_END = 60, 15, 30  # seconds of waiting for workers


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the calling program has made is used, and left open."""
    if ray.is_initialized():
        yield
        return
    _connect(address)
    try:
        yield
    finally:
        ray.shutdown()


def _connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    on_term = signal.getsignal(signal.SIGTERM)
    try:
        if address != "auto":  # a closed port is told at once, and in plain words
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), 10).close()
        with _one_try():
            ray.init(address, logging_level=logging.ERROR)
    except (OSError, RayError, RuntimeError, ValueError) as error:
        raise DeepsiftError(
            f"Cannot join the Ray cluster at {address}: {_gist(error)} Start it with "
            "`ray start`, and run Deepsift on one of its nodes, with the same RAY_AUTH_MODE."
        ) from error
    finally:
        with suppress(ValueError, TypeError):  # in another thread, where Ray left it alone
            signal.signal(signal.SIGTERM, on_term)


@contextmanager
def _one_try() -> Iterator[None]:
    """At some other program's port, Ray's usual twenty tries would take a quarter of an hour."""
    name = "RAY_gcs_server_port_wait_time_s"
    is_ours = name not in os.environ
    os.environ.setdefault(name, "1")
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop(name, None)


def nodes() -> int:
    return sum(node["Alive"] and "CPU" in node["Resources"] for node in ray.nodes())  # type: ignore[no-untyped-call]


class WorkerPool:
    def __init__(self, job: Job) -> None:
        actor: Any = ray.remote(WorkerActor).options(
            num_cpus=_CPUS, scheduling_strategy="SPREAD", max_restarts=RESTARTS, max_task_retries=-1
        )
        self._job, self._actors = job, [actor.remote() for _ in range(job.workers)]
        self._checks: list[ray.ObjectRef[None]] = []
        self._tasks: list[ray.ObjectRef[None]] = []

    def start(self, stop: Event) -> None:
        """All begin together if they can, so that sites need not change hands."""
        self._checks = checks = [actor.check.remote(self._job) for actor in self._actors]
        ready = _wait(checks, 1, _FOR_FIRST, stop) and _wait(checks, len(checks), _FOR_REST, stop)
        if stop.is_set():
            return
        if not ready:
            raise DeepsiftError(
                f"Ray started no worker in {_FOR_FIRST} seconds. Each needs {_CPUS} free CPUs: "
                "look at `ray status`."
            )
        if ready < len(checks):
            log.warning(
                "Ray has started %d of %d workers. The others join when it finds room for them.",
                ready,
                len(checks),
            )
        self._tasks = [a.work.remote(self._job, index) for index, a in enumerate(self._actors)]

    def has_stopped(self) -> bool:
        """Whether some worker was told to stop. If one has failed, its error is raised."""
        return bool(self._tasks and _finished(self._tasks, 1, 0))

    def shutdown(self, ask_to_stop: Callable[[], bool]) -> None:
        """Workers are asked until none is at work, as one may be starting up just now."""
        deadline = time.monotonic() + _FOR_END
        try:
            while ask_to_stop() and time.monotonic() < deadline:
                time.sleep(0.1)
            if calls := self._tasks or self._checks:  # or Ray would report them as failed
                ray.wait(calls, num_returns=len(calls), timeout=2)
        finally:
            for actor in self._actors:
                ray.kill(actor)


def _wait(calls: "list[ray.ObjectRef[None]]", number: int, seconds: float, stop: Event) -> int:
    deadline = time.monotonic() + seconds
    while _finished(calls, number, 0.2) < number:
        if stop.is_set() or time.monotonic() > deadline:
            return _finished(calls, number, 0)
    return number


def _finished(calls: "list[ray.ObjectRef[None]]", number: int, seconds: float) -> int:
    done, _ = ray.wait(calls, num_returns=number, timeout=seconds)
    try:
        return len(ray.get(done))
    except RayTaskError as error:
        if isinstance(error.cause, DeepsiftError):
            raise error.cause from None
        raise  # a fault of ours, with the worker's traceback
    except RayError as error:
        raise DeepsiftError(
            f"Ray cannot keep a worker running: {_gist(error)} Check that every node has "
            "Deepsift with its extra, and enough memory, then run the same command to go on."
        ) from error


def _gist(error: Exception) -> str:
    """Without the traceback that may follow, or advice on a flag that is not ours."""
    said = str(error).strip().partition("\n")[0].partition(" Please specify")[0]
    return said.rstrip(".") + "."
