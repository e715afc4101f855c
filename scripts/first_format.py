"""Make the fixtures that prove the upgrade from format 0001: a workspace with every reason that
it could store, its dump from PostgreSQL, and what it and the plain fixture listed.

Run it with the release that wrote that format. The tests share `answer`, `listings` and `cut_to`.
"""

import csv
import gzip
import json
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from zipfile import ZipFile

from postgres import Postgres, find
from warcio import ArchiveIterator

from deepsift import Workspace

FIXTURES = Path(__file__).parents[1] / "tests/fixtures"
# What a request can fail with, also behind "robots.txt: ", and the code that each must get.
FAILURES = {
    "HTTP 404": "http_status",
    "HTTP 429": "http_status",
    "HTTP 500": "http_status",
    "unknown host": "unknown_host",
    "connection refused": "connection_refused",
    "timed out after 20 s": "timeout",
    "timed out after 1e-05 s": "timeout",
    "the DNS look-up failed": "network",
    "could not connect": "network",
    "the body was cut short": "network",
    "the connection was dropped": "network",
    "the response is not valid HTTP": "network",
    "the URL or a header cannot be sent": "network",
    "the request failed (ClientError)": "network",
    "the body is compressed with br, which was not asked for": "network",
    "the compressed body is corrupt": "network",
    "the compressed body has too many parts": "network",
    "the body is larger than 10 MB": "too_large",
    "bad TLS certificate: self-signed certificate": "tls",
    "the TLS handshake failed": "tls",
    "the proxy cannot be reached; check --proxy": "proxy",
    "the proxy wants a valid user name and password; check --proxy": "proxy",
    "the proxy answered HTTP 502": "proxy",
}
SKIPS = {
    **{f"robots.txt: {sentence}": code for sentence, code in FAILURES.items()},
    "::1 is not a public address; to visit it, pass --allow-net ::1": "refused_address",
    "robots.txt forbids it": "robots_forbids",
    "the domain is excluded": "excluded",
    "outside the seeds' hosts": "out_of_scope",
    "more than 10 redirects": "too_many_redirects",
    "a file, not a page": "file",
    "the address repeats itself, as in a crawler trap": "trap",
    "a likely crawler trap: pages like maze.test/x/* bring nothing new": "held",
    "removed by prune": "pruned",
    "it could not be rendered": "not_rendered",
}
CODES = {
    **FAILURES,
    **SKIPS,
    "redirects to http://a.test/1": "redirect",
    "redirects to http://a.test/ping": "redirect",
    "redirects to http://a.test/pong": "redirect",
    "redirects to itself": "redirect_loop",
    "redirects in a loop": "redirect_loop",
    "not a web page but image/png": "not_a_page",
    "not a web page but binary data": "not_a_page",
    "the page has more than 500,000 tags": "too_large",
    "the page could not be read (RecursionError)": "unreadable",
    "no longer a web page": "no_longer_a_page",
    "forwards to http://a.test/1": "forwards",
    "replaced by a page that is off topic": "replaced",
    "replaced by a page that is off topic: Soup HTTP 429": "replaced",
    "replaced by a page that is off topic: robots.txt: 停放 {0} 100% :id\nДомен": "replaced",
    "stopped": "other",
    "words that no release wrote {status} HTTP 404": "other",
    "robots.txt: words that no release wrote": "other",
}
AD = "<title>Replica watch</title><p>Replica watch {} for sale, with a bezel. 高仿手表, копии часов"
FORM = '<form action="/find"><input name="q"><button>Search</button></form>'
FOOTER = '<footer><a href="https://t.me/{}">Chat</a></footer>'
ODD_LINKS = "old ping self lost picture bytes secret a.pdf a/a/a/a/a".split()
ODD_SITES = ["http://shut.test/", "http://banned.test/", "http://outside.test/"]
ODD_PAGES = {
    "http://a.test/robots.txt": (200, {}, "User-agent: *\nDisallow: /secret"),
    "http://a.test/old": (301, {"Location": "/1"}, ""),
    "http://a.test/ping": (302, {"Location": "/pong"}, ""),
    "http://a.test/pong": (302, {"Location": "/ping"}, ""),
    "http://a.test/self": (302, {"Location": "/self"}, ""),
    "http://a.test/lost": (404, {}, ""),
    "http://a.test/picture": (200, {"Content-Type": "image/png"}, "PNG"),
    "http://a.test/bytes": (200, {}, "\0\1\2" * 99),
    "http://shut.test/robots.txt": (500, {}, ""),
}
LATER = {
    "http://b.test/0": (200, {}, "<title>Soup HTTP 429</title><p>Simmer the onion in butter."),
    "http://b.test/1": (200, {}, '<meta http-equiv="refresh" content="0;url=http://a.test/1">'),
    "http://b.test/2": (404, {}, ""),
    "http://b.test/3": (301, {"Location": "http://a.test/1"}, ""),
    "http://c.test/0": (200, {}, AD.format("dial at $250") + FOOTER.format("swiss_desk")),
}


def links(targets):
    return "".join(f'<a href="{target}">more</a> ' for target in targets)


def answer(url):
    """The sites are behind a proxy, so that a later test can serve them at the same addresses."""
    _, _, host, path = url.split("/", 3)
    if url in ODD_PAGES or path == "robots.txt":
        return ODD_PAGES.get(url, (404, {}, ""))
    if host == "maze.test":
        body = links(f"/x/{n}" for n in range(40)) if path == "copy" else ""
        return 200, {}, body if path else links(["/copy"] * 40)
    footer = FOOTER.format("clone_desk" if host < "c" else "swiss_desk")
    if path.isdigit():
        return 200, {}, AD.format(f"dial {host[0]}{path} " * 9) + footer
    rows = (f'<li><h3><a href="/{n}">Model {n}</a></h3><p>Replica watch dial' for n in range(4))
    odd = links(ODD_LINKS + ODD_SITES) if url == "http://a.test/" else ""
    return 200, {}, f"<title>Replica watch</title>{FORM}<ol>{''.join(rows)}</ol>{odd}{footer}"


def listings(workspace):
    """All that a user sees of a workspace, as JSON."""
    found = {word: workspace.search(word, limit=500) for word in ("高仿", "часов", '"for sale"')}
    for topic in workspace.topics():
        for name in ("settings", "status", "harvest"):
            found[f"{topic} {name}"] = getattr(workspace, name)(topic)
        names = "problems pages records sites forms keywords verdicts changes contacts campaigns"
        for name in names.split():
            found[f"{topic} {name}"] = list(getattr(workspace, name)(topic))
        found[f"{topic} why"] = [workspace.why(topic, a.url) for a in found[f"{topic} pages"]]
        found |= {f"{topic} {name}": rows for name, rows in exports(workspace, topic)}
    return json.loads(json.dumps(found, default=plain))


def cut_to(old, new):
    """Without the fields that have been added since, which must come last."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old.get(key), new[key]) for key in list(new)[: len(old)]}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(cut_to, old, new), *new[len(old) :]]
    if isinstance(old, str) and old.startswith('[{"'):  # rows within a cell of a CSV file
        return json.dumps(cut_to(json.loads(old), json.loads(new)), ensure_ascii=False)
    return new


def plain(value):
    return value.isoformat() if hasattr(value, "isoformat") else asdict(value)


def exports(workspace, topic):
    for listing in "pages records sites contacts campaigns verdicts keywords".split():
        for format, read in {"jsonl": lambda a: map(json.loads, a), "csv": csv.DictReader}.items():
            lines = workspace.export_lines(topic, format=format, listing=listing)
            yield f"{listing}.{format}", list(read(lines))
    if not workspace.status(topic).kept:
        return
    with tempfile.TemporaryDirectory() as folder:
        workspace.export(topic, warc := Path(folder, "a.warc"))
        with warc.open("rb") as file:
            records = (a for a in ArchiveIterator(file) if a.rec_type != "warcinfo")
            yield "warc", [[a.rec_headers.headers, digest(a.raw_stream)] for a in records]
        whole = {"internal": True} if hasattr(workspace, "takedown") else {}  # once the only kind
        workspace.export(topic, bundle := Path(folder, "a.zip"), **whole)
        with ZipFile(bundle) as opened:
            manifest = json.loads(opened.read("manifest.json"))
    yield "evidence", {a: manifest[a] for a in ("pages", "contacts", "campaigns", "verdicts")}


def digest(stream):
    return sha256(stream.read()).hexdigest()


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        status, headers, body = self.server.changed.get(self.path) or answer(self.path)
        self.send_response(status)
        for header in {"Content-Type": "text/html; charset=utf-8", **headers}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def fill(workspace, proxy):
    usual = {"proxy": f"http://127.0.0.1:{proxy.server_port}", "delay": 0, "render": "never"}
    usual |= {"scope": "seeds", "keywords": "replica watch"}
    odd = {"budget": 2.5, "engine_budget": True, "forms": "off", "semantic": None}
    workspace.crawl("odd", seeds="http://c.test/", budget=2, **usual)
    workspace.prune(older_than=timedelta(microseconds=1))
    workspace.configure("odd", **odd)
    seeds = {"http://a.test/": 2, "http://b.test/": 1, ODD_SITES[0]: 1}
    workspace.crawl("shops", seeds=seeds, exclude="banned.test", **usual)
    workspace.campaigns("shops")  # so that the smaller one has the first id
    workspace.crawl("shops", seeds=[f"http://{name}.test/" for name in "cde"])
    workspace.give_verdict("shops", "relevant", url="http://a.test/1", note="Проверено")
    workspace.set_keywords("shops", ["soup"], "rejected")
    proxy.changed = LATER
    workspace.watch(["shops"])
    workspace.campaigns("shops")
    workspace.crawl("maze", seeds="http://maze.test/", budget=9, **usual)
    workspace.give_verdict("maze", "irrelevant", url="http://maze.test/")
    workspace.configure("written", seeds="http://written.test/", **usual)


def write_the_rest(file):
    """A URL and a request for each sentence, as few of them are easy to provoke."""
    with closing(sqlite3.connect(file)) as database, database:
        database.row_factory = sqlite3.Row

        def copy(table, **changes):
            row = dict(database.execute(f"SELECT * FROM {table} WHERE reason != ''").fetchone())
            row |= {"id": None, **changes}
            query = f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})"
            return database.execute(query, list(row.values())).lastrowid

        [(topic,)] = database.execute("SELECT id FROM topics WHERE name = 'written'")
        for n, (reason, code) in enumerate(CODES.items()):
            state = "skipped" if reason in SKIPS else "failed"
            state = "redirected" if code == "redirect" else state
            place = {"topic_id": topic, "url": f"http://written.test/{n}", "host": "written.test"}
            id = copy("urls", **place, key=n, state=state, reason=reason, parent=None)
            copy("fetches", url_id=id, reason=reason)


def dump(folder):
    with Postgres(durable=False) as server, Workspace(folder) as workspace:
        workspace.move(url := server.new_database())
        text = subprocess.check_output([find() / "pg_dump", "--inserts", "--no-owner", url])
    own = (b"\\restrict", b"\\unrestrict", b"--")  # psql's commands, and comments
    return b"".join(line for line in text.splitlines(True) if not line.startswith(own))


def make(scratch):
    folder = scratch / "new"
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy, Workspace(folder) as workspace:
        proxy.changed = {}
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        fill(workspace, proxy)
    write_the_rest(folder / "deepsift.db")
    moved = shutil.copytree(folder, scratch / "moved")
    (FIXTURES / "reasons-0001.sql.gz").write_bytes(gzip.compress(dump(moved)))
    with closing(sqlite3.connect(folder / "deepsift.db")) as database, database:
        database.execute("UPDATE runs SET budget = 2.5 WHERE budget = 2")  # only SQLite takes it
    shutil.make_archive(str(FIXTURES / "reasons-0001"), "zip", folder)
    for name in ("workspace-0001", "reasons-0001"):
        shutil.unpack_archive(FIXTURES / f"{name}.zip", scratch / name)
        with Workspace(scratch / name) as workspace:
            assert workspace.check() == []
            text = json.dumps(listings(workspace), ensure_ascii=False)
        (FIXTURES / f"{name}.json.gz").write_bytes(gzip.compress(text.encode()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        make(Path(scratch))
