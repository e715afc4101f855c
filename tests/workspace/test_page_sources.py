import json

import pytest

import deepsift
from deepsift.page.source import PageSource
from deepsift.store import subjects
from deepsift.store.subjects import TopicExample
from deepsift.workspace.lookup import find_page, reading

LOCAL = {"allow_net": ["127.0.0.1"], "delay": 0}
SHOP = (
    "<title>Shop</title><meta name=description content=quokkameta><p>Replica bags<p hidden>Cheap"
    "<form action='https://pay.example/'><input type=password></form>"
)
SOURCE = PageSource(meta="quokkameta", hidden="Cheap", asks=("password",))


@pytest.fixture
def space(tmp_path):
    with deepsift.Workspace(tmp_path / "w") as workspace:
        yield workspace


def test_a_source_is_stored_with_its_page_and_erased_with_it(space, serve):
    site = serve({"/": SHOP})
    space.crawl("t", keywords=["zebra"], seeds=[site.url], **LOCAL)
    with reading(space._store(), "t") as (tx, topic):
        assert find_page(tx, topic, site.url)[1].source == SOURCE
    space.delete("t")
    assert not any(b"quokkameta" in a.read_bytes() for a in space.path.rglob("*") if a.is_file())


def test_examples_keep_their_title_and_source(space, serve, tmp_path):
    rows = [{"html": SHOP}, {"text": "Bird news", "label": "irrelevant"}]
    (path := tmp_path / "e.jsonl").write_text("\n".join(map(json.dumps, rows)))
    space.crawl("t", examples=[str(path)], seeds=[serve({"/": "<p>Hello"}).url], **LOCAL)
    with reading(space._store(), "t") as (tx, topic):
        assert set(subjects.examples(tx, topic.id)) == {
            TopicExample("Shop", "Replica bags\nCheap", SOURCE, True),
            TopicExample("", "Bird news", PageSource(), False),
        }
