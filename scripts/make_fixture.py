"""Make the workspace that every later release must open, its dump from PostgreSQL, and what it
lists. Run it once for each new format.
"""

import gzip
import json
import os
import shutil
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from first_format import FIXTURES, dump, plain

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
    [tie, *_] = workspace.campaigns("watches")[0].ties
    site = seeds[1].split("/")[2]
    workspace.give_verdict("watches", "relevant", site=site, label="counterfeit", note="Проверено")
    workspace.capture("watches", seeds[1])
    workspace.case("Часы", topic="watches", sites=[site], note="Reported by a buyer")
    workspace.triage(
        "listed", seeds, keywords="replica watch", allow_net="127.0.0.1", delay=0, render="never"
    )
    workspace.dismiss("listed", tie.value)
    workspace.users.add("analyst", "a password for the fixture")
    texts = [(AD.format(n), "ad") for n in range(5)] + [(f"Tea {n}", "tea") for n in range(5)]
    Bank.train(texts).save(bank)
    workspace.crawl("banked", bank=bank, bank_labels="ad", seeds=seeds[:1], budget=3, **local)


def listings(workspace):
    """What is stored and no later judge may change, as JSON."""
    found = {"users": workspace.users.list(), "cases": [workspace.case("Часы")]}
    for topic in workspace.topics():
        for name in "problems pages records forms keywords verdicts captures dismissals".split():
            found[f"{topic} {name}"] = list(getattr(workspace, name)(topic))
        found[f"{topic} status"] = workspace.status(topic)
    return json.loads(json.dumps(found, default=plain))


if __name__ == "__main__":
    os.environ["LOGNAME"] = "analyst"
    os.environ |= {"DEEPSIFT_AUTO_CAPTURE": "off", "DEEPSIFT_CHROMIUM": "no-such-program"}
    with tempfile.TemporaryDirectory() as folder:
        with Workspace(Path(folder, "w")) as opened:
            fill(opened, Path(folder, "bank"))
            text = json.dumps(listings(opened), ensure_ascii=False)
        shutil.make_archive(str(FIXTURES / f"workspace-{FORMAT}"), "zip", opened.path)
        (FIXTURES / f"workspace-{FORMAT}.json.gz").write_bytes(gzip.compress(text.encode()))
        (FIXTURES / f"postgresql-{FORMAT}.sql.gz").write_bytes(gzip.compress(dump(opened.path)))
