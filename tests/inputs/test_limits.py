"""Input past a limit is refused, in a process with too little memory and time to read it all."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest

from deepsift.errors import InputError
from deepsift.inputs import limits
from deepsift.inputs.documents import Document, held, read_documents
from deepsift.workspace.options import plan

pytest.importorskip("resource")
MIB = limits.MIB
# One interpreter loads the code, and forks for each case.
CAPPED = """
import json, os, resource, sys
from pathlib import Path
import chardet, openpyxl, warcio.archiveiterator
from deepsift.errors import InputError
from deepsift.inputs import documents, lists, planner

chardet.detect("高仿".encode("gbk"))
readers = vars(documents) | vars(lists) | vars(planner)

def feed(start, repeated):
    source, sink = os.pipe()
    if not os.fork():
        try:
            os.close(source)
            os.write(sink, start.encode())
            for _ in range(20_000):
                os.write(sink, repeated.encode() * (100_000 // len(repeated)))
        finally:
            os._exit(0)
    os.dup2(source, 0)

for line in sys.stdin.readlines():
    reader, path, *piped = json.loads(line)
    if not (child := os.fork()):
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
        if piped:
            feed(*piped)
        try:
            print("read", sum(1 for _ in readers[reader](Path(path))), flush=True)
        except InputError as error:
            print(error, flush=True)
        os._exit(0)
    if status := os.waitpid(child, 0)[1]:
        print("killed", status, flush=True)
"""
WARC = "WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://a.example/\r\nContent-Length: "


def bomb(start, repeated=b"a"):
    """A gigabyte."""
    return gzip.compress(start) + gzip.compress(repeated * (MIB // len(repeated))) * 1024


def workbook(row):
    book, plain, out = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["text"])
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", row + b"</sheetData>"))
    return out.getvalue()


def mail(levels, parts):
    opening = 'Content-Type: multipart/mixed; boundary="{0}"\n\n--{0}\n'
    return "".join(map(opening.format, range(levels))) + f"\n--{levels - 1}\n" * parts


def files():
    page = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Encoding: gzip\r\n\r\n"
    page += gzip.compress(b"a" * (limits.LARGEST_DOCUMENT + 1), 1)
    return {
        "a.txt.gz": (bomb(b""), "compression bomb"),
        "twice.jsonl.gz": (gzip.compress(bomb(b"")), "compression bomb"),
        "a.warc.gz": (bomb(f"{WARC}{2**30}\r\n\r\nHTTP/1.1 404 No\r\n\r\n".encode()), "bomb"),
        "page.warc": (f"{WARC}{len(page)}\r\n\r\n".encode() + page + b"\r\n\r\n", "read 0"),
        "bomb.xlsx": (workbook(b"<row/>" * 3 * MIB), "compression bomb"),
        "far.xlsx": (workbook(b'<row r="2000000000"/>'), "more than 1,048,576 rows"),
        "wide.csv": ("id,text\na" + "," * 5_000_000, "line 2: there are more than 16,384 columns"),
        "deep.jsonl": ('{"a":' * 100_000, "line 1: this JSON is nested more than 100"),
        "101.jsonl": ('{"text":"","a":' + "[" * 100 + "]" * 100 + "}", "nested more than 100"),
        "100.jsonl": ('{"text":"","a":' + "[" * 99 + "]" * 99 + "}", "read 1"),
        "deep.eml": (mail(5000, 1), "more than 100 levels"),
        "parts.eml": (mail(1, 20_000), "more than 10,000 parts"),
        "blank.eml": ("Subject: a\n\n" + "\n" * 100_000 + "tea", "read 1"),
        "tags.html": ("<p>" * 600_000, "more than 500,000 tags"),
    }


# The reader, the name of the pipe, its start, what then goes on and on, and the message.
ENDLESS = [
    ("read_documents", "-", "", "a", "larger than the limit of 50 MiB"),
    ("read_documents", "-", "<p>", "tea ", "larger than the limit of 50 MiB"),
    ("read_documents", "-", '{"text": "', "a", "line 1: this line is longer"),
    ("read_documents", "-", "From a Mon 1:00\n", "a", "message at line 2: this is larger"),
    ("read_documents", "-", "WARC/1.0\r\nA: ", "a", "headers are larger"),
    ("read_documents", "pipe.csv", 'text\n"', "a" * 99 + "\n", "line 2: this row is longer"),
    ("read_documents", "pipe.xlsx", "PK\x03\x04", "a", "larger than the limit of 200 MiB"),
    ("read_keywords", "-", "", "a", "line 1: this line is longer"),
    ("read_keywords", "-", "", "a\n", "line 10001: a list may have at most 10,000"),
    ("read_keywords", "-", "", " " * 5000 + "\n", "larger than the limit of 32 MiB"),
    ("read_seeds", "-", "", "a" * 20_000 + "\n", "line 1: this entry is longer"),
    ("read_seeds", "-", "", "a.example\n", "at most 100,000 rows of seeds"),
    ("read_domains", "-", "", "a" * 9000 + "\n", "larger than the limit of 32 MiB"),
    ("read_planner", "-", "keyword,volume\n", "a,1\n", "at most 100,000"),
]


def outcomes(cases, folder):
    done = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input="\n".join(map(json.dumps, cases)),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done.stdout.splitlines()


@pytest.mark.slow
def test_input_past_a_limit_is_refused_under_a_cap(write, tmp_path):
    cases = {("read_documents", "/dev/zero"): "this is a device"}
    for name, (content, message) in files().items():
        cases["read_documents", write(content, name).name] = message
    write("tea", "folder/" + "a/" * 101 + "b.txt")
    cases["read_documents", "folder"] = "nested more than 100 deep"
    for name in ("pipe.csv", "pipe.xlsx"):
        (tmp_path / name).symlink_to("/dev/stdin")
    cases |= {case[:-1]: case[-1] for case in ENDLESS}
    found = zip(cases.items(), outcomes(cases, tmp_path), strict=True)
    assert [(case[:2], said) for (case, message), said in found if message not in said] == []


def test_a_pipe_is_read_as_it_comes(monkeypatch):
    class Endless(io.RawIOBase):
        def readable(self):
            return True

        def readinto(self, buffer):
            self.reads = getattr(self, "reads", 0) + 1
            assert self.reads < 100_000
            buffer[:16] = b'{"text": "tea"}\n'
            return 16

    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BufferedReader(Endless())))
    assert next(read_documents(Path("-"))).text == "tea"


def test_links_between_folders_do_not_multiply(write, tmp_path):
    for level in range(12):
        write("tea", f"{level}/a.txt")
        for name in "xy":
            (tmp_path / f"{level}/{name}").symlink_to(tmp_path / str(level + 1))
    (tmp_path / "0/self").symlink_to("self")
    assert 12 <= len(list(read_documents(tmp_path / "0"))) <= 24


@pytest.mark.parametrize(("count", "size"), [(limits.MOST_HELD_TEXTS + 1, 0), (501, 10**6)])
def test_only_so_many_texts_are_held(count, size, tmp_path):
    with pytest.raises(InputError, match="held at once"):
        list(held([Document("a", "a" * size)] * count, tmp_path))


def test_keywords_given_directly_have_the_same_limit():
    with pytest.raises(InputError, match="10,001 keywords"):
        plan("t", {}, {"keywords": ["a"] * (limits.MOST_KEYWORDS + 1)})
