import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.errors import WorkspaceError
from deepsift.store.index import layout
from deepsift.store.index.fulltext import Among, Index, IndexChange, IndexDocument
from deepsift.text.query import expand, parse_query

PAGES = [
    IndexDocument(
        1, 1, "https://shop.example/", "Replica watches", "Cheap, with post", ("a:x", "b")
    ),
    IndexDocument(2, 1, "http://a.shop.example:81/", "News", "A replica of a watch", ("a:x",)),
    IndexDocument(3, 2, "http://myshop.example/", "反洗錢中心", "买iPhone手機殼，加微信abc"),
    IndexDocument(4, 2, "http://xn--e1afmkfd.xn--p1ai/", "", "Поддельные паспорта, ＶＩＰ 卡 sale"),
    IndexDocument(5, 2, "http://127.0.0.1:81/", "", "清洗，钱包 高仿手表"),
]
LOG = [IndexChange(page.id, page.id, page) for page in PAGES]


def follow(index, log):
    index.catch_up(lambda reached: [c for c in log if c.sequence > reached], wait=True)
    return index


def found(index, text, **filters):
    return sorted(id for id, _ in index.search(parse_query(text), Among(**filters), 10**12))


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return follow(Index(tmp_path_factory.mktemp("index")), LOG)


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("watch replicas", [1, 2]),
        ('"replica watch"', [1]),
        ('"watches cheap"', []),
        ("watch -cheap", [2]),
        ("news OR vip", [2, 4]),
        ("-watch -vip", [3, 5]),
        ("cheap OR -watch", [1, 3, 4, 5]),
        ("поддельный паспорт", [4]),
        ("洗钱", [3]),
        ("钱", [3, 5]),
        ("心", [3]),
        ("卡", [4]),
        ("iphone手机", [3]),
        ("iphone手", [3]),
        ("iphone机", []),
        ("微信abc", [3]),
        ("信abc", [3]),
        ('"vip 卡 sale"', [4]),
        ('"高仿 手表"', [5]),
        ('"清洗 钱包"', [5]),
        ("site:shop.example", [1, 2]),
        ("site:shop.example:81", [2]),
        ("site:shop.example:443", [1]),
        ("site:пример.рф", [4]),
        ("site:127.0.0.1:81", [5]),
        ("watch -site:a.shop.example", [1]),
        ('("replica', [1, 2]),
        ("", []),
        ("*", []),
    ],
)
def test_queries(index, text, ids):
    assert found(index, text) == ids


def test_filters(index):
    assert found(index, "watch OR vip", topic=2) == [4]
    assert found(index, "watch", tags=["a:x"]) == [1, 2]
    assert found(index, "watch", tags=["a:x", "b"]) == [1]
    assert index.search(parse_query("watch"), Among(), 0) == []


def test_a_title_weighs_more_and_a_related_word_less(tmp_path):
    texts = [("x", "fake"), ("x", "copy"), ("replica", "x"), ("x", "replica")]
    log = [
        IndexChange(1, id, IndexDocument(id, 1, "http://a/", *pair))
        for id, pair in enumerate(texts)
    ]
    query = expand(parse_query("replica"), {"replica": [("fake", 0.2), ("copy", 0.5)]})
    assert [id for id, _ in follow(Index(tmp_path), log).search(query, Among(), 9)] == [2, 3, 1, 0]


def test_unspaced_words_match_as_substrings(tmp_path):
    texts = [f"{n:b}".translate({48: "洗", 49: "钱"}) for n in range(40)]
    texts += [f"{a}，{b}" for a, b in zip(texts, reversed(texts), strict=True)]
    log = [
        IndexChange(1, id, IndexDocument(id, 1, "http://a/", "", text))
        for id, text in enumerate(texts)
    ]
    index = follow(Index(tmp_path), log)

    @given(st.text("洗钱", min_size=1, max_size=6))
    def check(word):
        assert found(index, word) == [id for id, text in enumerate(texts) if word in text]

    check()


def test_another_reader_sees_replacements_and_deletions(tmp_path):
    reader = follow(Index(tmp_path), LOG)
    assert found(reader, "watch") == [1, 2]
    new = IndexDocument(1, 1, "http://a/", "", "closed")
    follow(
        Index(tmp_path),
        [IndexChange(6, 1, PAGES[0]), IndexChange(7, 1, new), IndexChange(7, 2, None)],
    )
    assert (found(reader, "watch"), found(reader, "closed"), reader.reached()) == ([], [1], 7)


def test_reading_a_missing_index_creates_nothing(tmp_path):
    index = Index(tmp_path / "index")
    assert (found(index, "watch"), index.reached()) == ([], 0)
    assert not any(tmp_path.iterdir())


def test_no_change_opens_no_writer(tmp_path):
    follow(Index(tmp_path), [])
    assert not list(tmp_path.rglob(".tantivy-writer.lock"))


def test_a_busy_index_is_left_alone(tmp_path):
    def changes(reached):
        other = Index(tmp_path).catch_up
        with ThreadPoolExecutor(1) as pool:
            pool.submit(other, lambda _: pytest.fail("two writers"), wait=False).result()
        return LOG

    Index(tmp_path).catch_up(changes, wait=False)
    assert Index(tmp_path).reached() == 5


@pytest.mark.parametrize("pattern", ["state.json", "meta.json", "*.idx", "*.term", "*.fast"])
@pytest.mark.parametrize("content", [None, b"", b"[1]" * 40], ids=["missing", "empty", "garbled"])
def test_a_damaged_index_is_rebuilt(tmp_path, pattern, content):
    follow(Index(tmp_path), LOG)
    path = next(tmp_path.rglob(pattern))
    path.unlink()
    if content is not None:
        path.write_bytes(content)
    assert Index(tmp_path).reached() == 0
    assert found(follow(Index(tmp_path), LOG), "watch") == [1, 2]


def test_searching_a_damaged_index_names_the_cure(tmp_path):
    follow(Index(tmp_path), LOG)
    next(tmp_path.rglob("*.idx")).unlink()
    with pytest.raises(WorkspaceError, match="check --repair"):
        found(Index(tmp_path), "watch")


def test_another_layout_is_rebuilt(tmp_path, monkeypatch):
    index = follow(Index(tmp_path), LOG)
    monkeypatch.setattr(layout, "VERSION", layout.VERSION + 1)
    assert found(follow(index, LOG[1:]), "watch") == [2]


@pytest.mark.parametrize("lost", [["state.json"], ["state.json", "segments/meta.json"]])
def test_a_commit_that_was_cut_short_is_repeated(tmp_path, lost):
    index = follow(Index(tmp_path / "index"), LOG)
    shutil.copytree(tmp_path / "index", tmp_path / "before")
    follow(index, [IndexChange(6, 1, PAGES[0])])
    for name in lost:
        shutil.copy(tmp_path / "before" / name, tmp_path / "index" / name)
    assert found(follow(index, [IndexChange(6, 1, PAGES[0])]), "watch") == [1, 2]
    assert index.reached() == 6


@pytest.mark.slow
def test_a_dead_writer_leaves_no_lock_and_no_half_batch(tmp_path):
    index = follow(Index(tmp_path), LOG[:1])
    script = """
import os, pathlib, sys
from deepsift.store.index.fulltext import Index, IndexChange
def changes(reached):
    yield IndexChange(2, 1, None)
    os._exit(9)
Index(pathlib.Path(sys.argv[1])).catch_up(changes, wait=True)
"""
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == 9
    assert found(follow(index, LOG), "watch") == [1, 2]


def test_an_interrupted_batch_is_dropped(tmp_path):
    def changes(reached):
        yield IndexChange(2, 1, None)
        raise KeyboardInterrupt

    index = follow(Index(tmp_path), LOG[:1])
    with pytest.raises(KeyboardInterrupt):
        index.catch_up(changes, wait=True)
    assert found(follow(index, LOG), "watch") == [1, 2]


def test_an_unwritable_folder_names_the_cure(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(WorkspaceError, match="permissions"):
        follow(Index(tmp_path / "file"), LOG)
