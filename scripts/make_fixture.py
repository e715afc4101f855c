"""Make the workspace that every later release must open. Run it once for each new format."""

import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from deepsift import Bank, Workspace
from deepsift.store.db.database import FORMAT

AD = "Replica watch {} for sale, with a sapphire bezel. 高仿手表"
ROWS = "".join(f'<li><h3><a href="/{n}">Model {n}</a></h3><p>{AD.format(n)}' for n in range(4))
FORM = '<form action="/find"><input name="q"><button>Search</button></form>'
FOOTER = '<footer><a href="https://t.me/clone_desk">Chat</a></footer>'


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(404 if self.path == self.server.gone else 200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        body = AD.format(self.path) if self.path[1:].isdigit() else f"{FORM}<ol>{ROWS}</ol>"
        self.wfile.write(f"<title>Replica watch</title>{body}{FOOTER}".encode())


def fill(workspace, bank):
    shops = [ThreadingHTTPServer(("127.0.0.1", 0), Shop) for _ in range(2)]
    for shop in shops:
        shop.gone = None
        threading.Thread(target=shop.serve_forever, daemon=True).start()
    seeds = [f"http://127.0.0.1:{shop.server_port}/" for shop in shops]
    local = {"allow_net": "127.0.0.1", "delay": 0, "scope": "seeds", "render": "never"}
    workspace.crawl("watches", keywords="replica watch", seeds=seeds, budget=30, **local)
    workspace.give_verdict("watches", "relevant", url=seeds[0] + "1")
    shops[0].gone = "/2"
    workspace.watch()
    workspace.campaigns("watches")
    texts = [(AD.format(n), "ad") for n in range(5)] + [(f"Tea {n}", "tea") for n in range(5)]
    Bank.train(texts).save(bank)
    workspace.crawl("banked", bank=bank, bank_labels="ad", seeds=seeds[:1], budget=3, **local)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(Path(folder, "w")) as opened:
            fill(opened, Path(folder, "bank"))
        target = Path(__file__).parents[1] / f"tests/fixtures/workspace-{FORMAT}"
        shutil.make_archive(str(target), "zip", opened.path)
