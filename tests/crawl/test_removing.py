import gzip
import random
import time
from datetime import timedelta
from pathlib import Path

import pytest
import tantivy
from sqlalchemy import text
from warcio.archiveiterator import ArchiveIterator

from deepsift import Workspace
from deepsift.errors import InputError, WorkspaceError
from deepsift.store.upkeep import scrubbing

MARKER = "zqxjkvw"
FORM = '<form action="/find"><input type="search" name="q" placeholder="Search {}"></form>'


@pytest.fixture
def workspace(tmp_path, database):
    with Workspace(tmp_path / "data", database=database) as opened:
        yield opened


def on_server(workspace):
    """The files of its PostgreSQL database, if it has one. The server's log is not among them."""
    if not workspace._store().database.is_shared:
        return []
    sql(workspace, "CHECKPOINT")
    query = "SELECT current_setting('data_directory'), oid FROM pg_database"
    [(data, oid)] = sql(workspace, f"{query} WHERE datname = current_database()")
    files = Path(data, "base", str(oid)).iterdir()
    return [each for each in files if each.name[0].isdigit()]  # its caches come and go


def holders(workspace, word=MARKER):
    """The files in which any byte spells the word."""
    files = [path for path in workspace.path.rglob("*") if path.is_file()]
    data = {
        a: gzip.decompress(a.read_bytes()) if a.suffix == ".gz" else a.read_bytes() for a in files
    }
    found = {a.relative_to(workspace.path).parts[0] for a in files if word.encode() in data[a]}
    found |= {"server" for a in on_server(workspace) if word.encode() in a.read_bytes()}
    # The index compresses its terms. This count includes documents that are only marked deleted.
    index = tantivy.Index.open(str(workspace.path / "index" / "segments"))
    index.config_reader("manual")
    return found | ({"index"} if index.searcher().doc_freq("text", word) else set())


def archived(workspace):
    """The URLs of the responses in the archive, whose digests must hold."""
    found = []
    for path in (workspace.path / "archive").iterdir():
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                record.content_stream().read()
                assert record.digest_checker.passed
                if record.rec_type != "request":
                    found += filter(None, [record.rec_headers["WARC-Target-URI"]])
    return sorted(found)


def sql(workspace, query, **values):
    with workspace._store().database.write() as tx:
        result = tx.execute(text(query), values)
        return result.all() if result.returns_rows else None


def age(workspace, url, days):
    query = "UPDATE fetches SET fetched_at=:at WHERE url_id IN (SELECT id FROM urls WHERE url = :u)"
    sql(workspace, query, at=time.time() - days * 86_400, u=url)


def offer(word, links=""):
    return (
        f"<title>{word}</title><p>Replica watches {word}, cheap replica watches {word}</p>{links}"
    )


@pytest.fixture
def sites(serve, crawl, workspace):
    good = serve({"/": offer("honest"), "/more": offer("honest too")})
    links = "".join(f'<a href="/{MARKER}{n}">{MARKER}</a> ' for n in range(3))
    links += f'<a href="{good.url}/more">{MARKER}</a>{FORM.format(MARKER)}'
    bad = serve({"/": offer(MARKER, links), "*": offer(MARKER), "/robots.txt": ""})
    crawl(bad.url, good.url, keywords=["replica watches"], keep="relevant")
    bad.routes["/"] += "<p>Telegram @deals_here</p>"
    assert workspace.watch()
    workspace.give_verdict("t", "relevant", url=bad.url, note=MARKER)
    workspace.give_verdict("t", "relevant", site=bad.host, note=MARKER)
    workspace.campaigns("t")
    assert workspace.search(MARKER).matches
    if workspace._store().database.is_shared:
        sql(workspace, "ANALYZE")  # as the server does by itself
    assert {"archive", "index"} < holders(workspace)
    return bad, good


def test_deleting_a_site_leaves_no_byte_of_it(sites, workspace, crawl, kept):
    bad, good = sites
    assert workspace.delete("t", site=bad.host).pages >= 4
    assert holders(workspace) == set()
    assert archived(workspace) == [good.url + "/", good.url + "/more"]
    assert kept() == ["/", "/more"]
    assert len(workspace.search("honest").matches) == 2
    assert workspace.page("t", good.url + "/more").has_copy
    bad.hits.clear()
    good.routes["/"] += f'<a href="{bad.url}">replica watches</a>'
    workspace.watch()
    assert bad.hits == []
    workspace.exclude("t", [bad.host], undo=True)
    crawl(keep="relevant")
    assert workspace.search(MARKER).matches


def test_deleting_a_topic_spares_another_that_is_being_crawled(sites, workspace, serve, crawl):
    refusals = []

    def meanwhile(hit):
        workspace.delete("t")
        with pytest.raises(WorkspaceError) as refusal:
            workspace.delete("other")
        refusals.append(str(refusal.value))
        return offer("second")

    other = serve({"/": offer("first", '<a href="/next">next</a>'), "/next": meanwhile})
    crawl(other.url, topic="other")
    assert "is being crawled, so nothing was deleted" in refusals[0]
    assert workspace.topics() == ["other"]
    assert holders(workspace) == holders(workspace, "honest") == set()
    assert archived(workspace) == [other.url + "/", other.url + "/next"]
    assert len(workspace.search("replica").matches) == 2


@pytest.mark.parametrize("step", ["copy", "unlink"])
def test_the_next_run_finishes_a_removal_that_was_cut_short(sites, workspace, monkeypatch, step):
    def die(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        if step == "copy":
            patch.setattr(scrubbing, "bindparam", die)  # after the new file, before the commit
        else:
            patch.setattr(Path, "unlink", die)
        workspace.delete("t", site=sites[0].host)
    assert holders(workspace) and not workspace.search(MARKER).matches
    workspace.prune()
    assert holders(workspace) == set()
    assert len(archived(workspace)) == 2
    with pytest.raises(InputError, match="Say what to prune"):
        workspace.prune()


def test_pruning_by_age_spares_verdicts_and_pages_seen_since(serve, crawl, workspace, kept, page):
    routes = {"/old": MARKER, "/judged": "Offers", "/edited": f"Once {MARKER}", "/same": "Same"}
    site = serve({"/": page(*routes), **routes})
    crawl(site.url)
    workspace.give_verdict("t", "relevant", url=site.url + "/judged")
    for path in routes:
        age(workspace, site.url + path, 100)
    site.routes |= {"/edited": "Now", "/old": (404, {}, ""), "/judged": (404, {}, "")}
    workspace.watch()
    assert workspace.prune(older_than=timedelta(days=90)).pages == 1
    assert kept() == ["/", "/edited", "/judged", "/same"]
    assert holders(workspace) == set()
    assert len(archived(workspace)) == 4
    site.hits.clear()
    assert workspace.watch() == [] and "/old" not in site.paths


def test_pruning_by_size_takes_the_least_needed_first(serve, crawl, workspace, kept):
    def bulky(seed):
        return offer("x") + f"<!-- {random.Random(seed).randbytes(200_000).hex()} -->"

    site = serve({"/a": bulky(1), "/b": bulky(2), "/c": bulky(3)})
    crawl(*(site.url + path for path in site.routes))
    age(workspace, site.url + "/b", 9)
    site.routes["/c"] = bulky(4) + "Sold out"
    crawl(budget=100)
    site.routes["/b"] = (404, {}, "")
    workspace.watch()
    workspace.prune(max_bytes=10**9)

    def size():
        database = workspace._store().database
        files = [path for path in workspace.path.rglob("*") if path.is_file()]
        return sum(a.stat().st_size for a in files) + (database.size() if database.is_shared else 0)

    for left in (["/a", "/b", "/c"], ["/a", "/c"]):
        limit = size() - 150_000
        assert workspace.prune(max_bytes=limit).bytes >= 150_000
        assert size() <= limit and kept() == left and len(archived(workspace)) == len(left)
    workspace.give_verdict("t", "relevant", url=site.url + "/c")
    workspace.prune(max_bytes=workspace.prune(max_bytes=1).least_bytes)
    assert kept() == ["/c"]


def test_only_a_whole_known_site_is_deleted(serve, crawl, workspace):
    crawl(serve({"/": "Offers"}).url)
    with pytest.raises(InputError, match="only a part of the site"):
        workspace.delete("t", site="shop.example.com")
    with pytest.raises(InputError, match="has nothing of"):
        workspace.delete("t", site="example.com")
    with pytest.raises(InputError):
        workspace.delete("t", site="")
    assert workspace.topics() == ["t"]


def test_deleting_a_site_writes_neither_the_index_nor_the_database_anew(
    serve, crawl, workspace, database, monkeypatch
):
    gone, kept = serve({"/": offer(MARKER)}), serve({"/": offer("harmless")})
    crawl(gone.url, kept.url, keep="all")
    assert {"index", "archive"} < holders(workspace)
    monkeypatch.delattr("deepsift.store.folder.Store.rebuild_index")
    monkeypatch.setattr("deepsift.store.db.sqlite.SQLite.vacuum", None)
    workspace.delete("t", site=gone.url)
    assert holders(workspace) == set() and workspace.check() == []
    assert [each.url for each in workspace.search("harmless").matches] == [f"{kept.url}/"]
