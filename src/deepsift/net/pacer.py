"""Politeness within one process: who may send to a host, and when."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

MAX_HOSTS = 20_000
_AT_ONCE = 4  # requests to a host that has no gap


@dataclass(slots=True)
class _Host:
    gap: float
    ended: float = -math.inf  # the last request, on the monotonic clock
    held: float = 0  # until then, on the wall clock
    took: float = 0  # seconds, by the last request
    sending: int = 0
    users: int = 0  # sending or waiting
    line: asyncio.Lock = field(default_factory=asyncio.Lock)
    freed: asyncio.Event = field(default_factory=asyncio.Event)

    def wait(self) -> float:
        return max(self.ended + self.gap - time.monotonic(), self.held - time.time())

    async def admit(self, may_send: Callable[[], bool]) -> None:
        """Only the first in line watches the clock, and it looks again after every wait."""
        async with self.line:
            while True:
                if self.sending >= (1 if self.gap else _AT_ONCE):
                    self.freed.clear()
                    await self.freed.wait()
                elif (seconds := self.wait()) > 0:
                    await asyncio.sleep(seconds)
                elif not may_send():
                    await asyncio.sleep(0.1)
                else:
                    self.sending += 1
                    return

    def release(self, started: float) -> None:
        self.sending -= 1
        self.ended = time.monotonic()
        self.took = self.ended - started
        self.freed.set()


class Pacer:
    """Keeps `delay` seconds between the end of one request to a host and the start of the next."""

    def __init__(self, delay: float, may_send: Callable[[], bool] = lambda: True) -> None:
        """While `may_send` says no, every request waits."""
        self._delay, self._may_send = delay, may_send
        self._hosts: dict[str, _Host] = {}  # the least recently used first
        self._room = MAX_HOSTS

    @asynccontextmanager
    async def turn(self, host: str) -> AsyncIterator[None]:
        """Wraps one request. First come, first served."""
        state = self._touch(host)
        state.users += 1
        try:
            await state.admit(self._may_send)
            started = time.monotonic()
            try:
                yield
            finally:
                state.release(started)
        finally:
            state.users -= 1

    def slow_down(self, host: str, delay: float) -> None:
        """Raise a host's gap to `delay`. It is never lowered."""
        state = self._touch(host)
        state.gap = max(state.gap, delay)

    def hold(self, host: str, until: float) -> None:
        """Start no request to a host before the wall-clock time `until`."""
        state = self._touch(host)
        state.held = max(state.held, until)

    def ready_at(self, host: str) -> float:
        """The earliest wall-clock time for a host's next request. It may be in the past."""
        if (state := self._hosts.get(host)) is None:
            return 0.0
        since_end = 0 if state.sending else time.monotonic() - state.ended
        return max(state.held, time.time() - since_end + state.gap)

    def gap(self, host: str) -> float:
        return self._hosts[host].gap if host in self._hosts else self._delay

    def interval(self, host: str) -> float:
        """About how long from one request's start to the next. It is never less than the gap."""
        if (state := self._hosts.get(host)) is None:
            return self._delay
        return state.gap + int(state.took) / (1 if state.gap else _AT_ONCE)  # steady, if coarse

    def _touch(self, host: str) -> _Host:
        state = self._hosts.pop(host, None) or _Host(self._delay)
        if len(self._hosts) >= self._room:
            self._forget()
        self._hosts[host] = state
        return state

    def _forget(self) -> None:
        """Drop the older idle hosts, beginning with those that have nothing to remember."""
        idle = [(host, state) for host, state in self._hosts.items() if not state.users]
        idle.sort(key=lambda item: (item[1].wait() > 0, item[1].gap > self._delay))
        for host, _ in idle[: max(0, len(idle) - MAX_HOSTS // 2)]:
            del self._hosts[host]
        self._room = len(self._hosts) + MAX_HOSTS // 2
