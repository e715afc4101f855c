"""Serves the fictional web: each site, and the search engine, on its own loopback port."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Self

from deepsift.demo.content import DemoSite, load_sites
from deepsift.demo.engine import DemoEngine
from deepsift.demo.publisher import DemoReply, Publisher


class DemoWeb:
    """Use it in a `with` block: the addresses exist only inside."""

    keywords = ("replica watch", "高仿")
    engine_url: str
    origins: Mapping[str, str]  # by the name of the site's file
    on_topic: frozenset[str]  # the scam pages that robots.txt lets a crawler see
    requests: list[str]  # every URL asked for, by GET or POST, the engine's too, in order

    def __enter__(self) -> Self:
        self.requests = []
        with ExitStack() as stack:
            self._serve(load_sites(), stack)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._stack.close()

    def _serve(self, sites: list[DemoSite], stack: ExitStack) -> None:
        # Sites link to each other, so every port is taken before any site starts.
        servers = {site.key: stack.enter_context(_Server(self.requests)) for site in sites}
        self.origins = {key: server.origin for key, server in servers.items()}
        pages = {
            self.origins[site.key] + page.path: page
            for site in sites
            for page in filter(site.allows, site.pages.values())
        }
        self.on_topic = frozenset(url for url, page in pages.items() if page.scam)
        for site in sites:
            servers[site.key].start(Publisher(site, self.origins).answer, stack)
        engine = stack.enter_context(_Server(self.requests))
        engine.start(DemoEngine(pages).answer, stack)
        self.engine_url = f"{engine.origin}/search"


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, log: list[str]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.log, self.origin = log, f"http://127.0.0.1:{self.server_address[1]}"

    def server_bind(self) -> None:
        TCPServer.server_bind(self)  # HTTPServer's own would ask DNS for this machine's name

    def start(self, answer: Callable[[str, str, str], DemoReply], stack: ExitStack) -> None:
        self.answer = answer
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        stack.callback(self.shutdown)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may hang up at any time
            super().handle()

    def do_GET(self) -> None:
        self._reply(self.path.partition("?")[2])

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        self._reply(self.rfile.read(int(length) if length.isdecimal() else 0).decode("latin-1"))

    def _reply(self, encoded: str) -> None:
        self.server.log.append(self.server.origin + self.path)
        reply = self.server.answer(self.command, self.path.partition("?")[0], encoded)
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        if reply.location:
            self.send_header("Location", reply.location)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, format: str, *args: object) -> None:
        """The terminal belongs to the crawl."""
