import gzip
import os
from pathlib import Path

import pytest

from deepsift.errors import InputError
from deepsift.inputs.documents import Document, read_documents


def test_a_table(save):
    rows = [
        ["id", "text", "label"],
        [1, 'Two\nlines, "quoted"', "ham"],
        [2, "高仿手表货到付款", ""],
    ]
    assert list(read_documents(save(rows))) == [
        Document("1", 'Two\nlines, "quoted"', label="ham"),
        Document("2", "高仿手表货到付款"),
    ]


def test_a_long_cell(write):
    [document] = read_documents(write("text\n" + "a" * 300_000, "long.csv"))
    assert document == Document("long.csv:2", "a" * 300_000)


def test_json_lines(write):
    lines = (
        b'{"id": 0, "Text": "a\\ud83d", "label": 0}\n\n{"text": null, "url": "u", "html": "<p>b"}\n'
    )
    assert list(read_documents(write(gzip.compress(lines), "a.jsonl.gz"))) == [
        Document("0", "a\ufffd", label="0"),
        Document("a.jsonl.gz:3", html="<p>b", url="u"),
    ]


def test_json_lines_from_a_chat_or_as_an_array(write):
    [document] = read_documents(write('```json\n{"text": "tea"}\n```\n', "a.jsonl"))
    assert document.text == "tea"
    with pytest.raises(InputError, match=r"line 1: .* array"):
        list(read_documents(write('[\n{"text": "tea"}\n]', "a.json")))


def test_a_folder(write, tmp_path):
    page = "<p>高仿".encode("gbk")
    write(page, "scam/old/b.HTML")
    for name in ("top.txt", "ham/a.txt", ".git/x", "ham/.DS_Store", "ham/Thumbs.db"):
        write("tea\r\n", name)
    (tmp_path / "ham/loop").symlink_to(tmp_path)
    assert list(read_documents(tmp_path)) == [
        Document("ham/a.txt", "tea\n", label="ham"),
        Document("scam/old/b.HTML", html=page, label="scam"),
        Document("top.txt", "tea\n"),
    ]


@pytest.mark.parametrize(
    ("content", "document"),
    [
        (b'\xef\xbb\xbf{"text": "tea"}', Document("-:1", "tea")),
        (b"\n<!DOCTYPE html>tea", Document("-", html=b"\n<!DOCTYPE html>tea")),
        (gzip.compress(b"<3 tea"), Document("-", "<3 tea")),
    ],
    ids=["json", "html", "text"],
)
def test_a_pipe_is_sniffed(monkeypatch, content, document):
    source, sink = os.pipe()
    os.write(sink, content)
    os.close(sink)
    with os.fdopen(source) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        assert list(read_documents(Path("-"))) == [document]


@pytest.mark.parametrize("line", ['{"text": ', "[1]", '{"id": 1}', '{"text": []}', "[" * 5000])
def test_documents_before_a_bad_line_arrive(write, line):
    documents = read_documents(write('{"text": "tea"}\n' + line, "a.jsonl"))
    assert next(documents).text == "tea"
    with pytest.raises(InputError, match=r"a\.jsonl, line 2"):
        next(documents)


def test_a_table_needs_a_text_column(write):
    with pytest.raises(InputError, match="no column is named text"):
        list(read_documents(write("id,words\n1,tea\n", "a.csv")))


@pytest.mark.parametrize("blank", ["null", '""'])
def test_a_blank_html_field_does_not_hide_the_text(tmp_path, blank):
    (path := tmp_path / "a.jsonl").write_text(f'{{"id": "1", "text": "a", "html": {blank}}}')
    assert list(read_documents(path)) == [Document("1", text="a")]
