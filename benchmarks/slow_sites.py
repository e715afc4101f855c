"""Many endless sites on loopback that can be made slow, and that count what they answer."""

import asyncio
import random
import resource
import time
from contextlib import contextmanager
from threading import Thread
from types import SimpleNamespace

from scale import Endless
from speed import Static


class Sites:
    """An address with its port is a site of its own, so each has a port of 127.0.0.1."""

    def __init__(self):
        self.seeds, self.servers, self.draw = [], [], random.Random(0)
        self.latency = 0  # the mean, in seconds
        self.first_at = None  # of any request, on the monotonic clock
        self.pages = self.bytes = 0  # answered
        self.waited = 0  # seconds, summed over those pages

    async def open(self, count):
        start = asyncio.get_running_loop().create_server
        for number in range(count):
            self.servers.append(await start(lambda: Slow(self), "127.0.0.1", 0))
            port = self.servers[-1].sockets[0].getsockname()[1]
            self.seeds.append(f"http://127.0.0.1:{port}/page/{number}")

    async def close(self):
        for server in self.servers:
            server.close()


class Slow(Static):
    def __init__(self, sites):
        super().__init__(Endless())
        self.sites = sites

    def connection_made(self, transport):
        self.wire = transport
        super().connection_made(SimpleNamespace(write=self.hold_back))

    def hold_back(self, reply):
        """Latencies vary, or answers would come in waves. The robots.txt's 404 comes at once."""
        sites = self.sites
        sites.first_at = sites.first_at or time.monotonic()
        if reply.startswith(b"HTTP/1.1 404"):
            self.wire.write(reply)
        else:
            seconds = sites.latency * sites.draw.uniform(0.5, 1.5)
            asyncio.get_running_loop().call_later(seconds, self.send, reply, seconds)

    def send(self, reply, seconds):
        if not self.wire.is_closing():
            self.wire.write(reply)
            self.sites.pages += 1
            self.sites.bytes += len(reply)
            self.sites.waited += seconds


@contextmanager
def slow_sites(count):
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    sites, loop = Sites(), asyncio.new_event_loop()
    loop.run_until_complete(sites.open(count))
    thread = Thread(target=loop.run_forever)
    thread.start()
    try:
        yield sites
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.run_until_complete(sites.close())
        loop.close()
