"""Keys in engines' URLs and proxies' passwords: used, and neither stored nor shown."""

import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift import Workspace
from deepsift.engines.secrets import Secrets, without_secrets
from deepsift.errors import InputError
from deepsift.store import runs, topics

KEY, VARIABLE = "ab12+cd/34&é f#%41", "${DEEPSIFT_SECRET_KEY}"
USUAL = {"keywords": ["cheap pills"], "delay": 0, "allow_net": ["127.0.0.1"]}


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path / "data") as opened:
        yield opened


@pytest.fixture
def echo(serve, as_json, asked):
    """An engine that refuses, and quotes the request as sent and as read."""
    return serve({"*": lambda hit: as_json({"error": f"{hit.path} {asked(hit)}"}, 401)})


def everything(workspace):
    files = [path.read_bytes() for path in workspace.path.rglob("*") if path.is_file()]
    return f"{workspace.settings('t')} {workspace.status('t')} {files}"


@pytest.mark.parametrize(
    "query",
    [
        "key=ab12+Zq34ef",
        "auth=ab12%2bZq34ef",
        "appid=%5Aq34ef%FF",
        "pass=Zq34",
        "x=Zq34&language=zh",
        "Zq34ef99",
        "language=en;sig=Zq34ef",
        "key=ab#Zq34ef",
    ],
)
def test_any_unknown_parameter_is_a_secret(workspace, echo, query):
    status = workspace.crawl("t", engines=[f"searxng={echo.url}?{query}"], **USUAL)
    assert query.partition("#")[0] in echo.paths[0]
    assert status.engine_failures
    assert "q34" not in everything(workspace)
    with pytest.raises(InputError, match="DEEPSIFT_SECRET_"):
        workspace.crawl("t")


@pytest.mark.parametrize(
    "engine",
    [
        "brave",
        "brave=https://a.example/search?country=DE&search_lang=de",
        "searxng=http://a.example?language=zh&engines=bing,baidu&time_range=",
        "mediawiki=http://a.example/api.php?srnamespace=0|4",
        "opensearch=http://a.example/{startPage?}?w=site:a+{searchTerms}&n={count?}&format=rss",
        f"searxng=http://a.example/{VARIABLE}/?key={VARIABLE}",
    ],
)
def test_what_is_harmless_is_stored_as_written(engine):
    assert without_secrets(engine) == engine


@given(st.text(st.characters(codec="utf-8", exclude_categories=["C", "Z"]), min_size=6))
def test_every_spelling_of_a_key_is_hidden(key):
    twice = quote(quote(key, safe=""))
    for spelling in (key, quote(key), quote_plus(key), twice, html.escape(key), json.dumps(key)):
        assert Secrets([key]).found_in(f"({spelling})")


def test_an_ordinary_word_in_an_unknown_parameter_costs_no_result(serve, engines, as_json):
    row = {"url": "http://pharmacy.example/?id=1&shelf=pharmacy", "title": "A pharmacy"}
    site = serve({"/search": as_json({"results": [row]})})
    (hit,) = engines(f"searxng={site.url}?shelf=pharmacy&id=1").search().hits
    assert (hit.url, hit.title) == ("http://pharmacy.example/?id=1", "A pharmacy")


@pytest.mark.parametrize(
    "engine",
    [
        "searxng=URL?key=KEY",
        "mediawiki=URL/KEY/api.php?key=KEY",
        "opensearch=URL/rss?q={searchTerms}&key=KEY",
    ],
)
def test_a_variable_is_stored_as_written_and_read_at_use(
    workspace, echo, asked, monkeypatch, engine
):
    engine = engine.replace("URL", echo.url).replace("KEY", VARIABLE)
    workspace.configure("t", engines=[engine], **USUAL)
    with pytest.raises(InputError, match="DEEPSIFT_SECRET_KEY is not set"):
        workspace.crawl("t")
    monkeypatch.setenv("DEEPSIFT_SECRET_KEY", KEY)
    workspace.watch(["t"])
    assert asked(echo.hits[0])["key"] == KEY
    assert workspace.settings("t")["engines"] == [engine]
    assert "ab12" not in everything(workspace) + repr(workspace.check_engines("t"))


def test_an_engines_password_goes_to_its_own_host_only(serve, engines, monkeypatch):
    monkeypatch.setenv("DEEPSIFT_SECRET_KEY", KEY)
    other = serve({})
    link = f'<Url type="application/rss+xml" template="{other.url}/?q={{searchTerms}}"/>'
    site = serve({"*": f"<OpenSearchDescription>{link}</OpenSearchDescription>"})
    session = engines(f"opensearch=http://me:{VARIABLE}@{site.host}", f"searxng={other.url}")
    session.search()
    sent = site.hits[0].headers["Authorization"].removeprefix("Basic ")
    assert base64.b64decode(sent).decode() == f"me:{KEY}"
    assert [hit.headers["Authorization"] for hit in other.hits] == [None, None]
    assert "ab12" not in repr(session.meta.failures)


@pytest.mark.parametrize("name", ["${HOME}", "$DEEPSIFT_SECRET_KEY", "${DEEPSIFT_SECRET_KEY"])
def test_no_other_variable_is_read(workspace, echo, name):
    with pytest.raises(InputError, match=r"\$\{DEEPSIFT_SECRET_NAME\}"):
        workspace.configure("t", engines=[f"searxng={echo.url}?key={name}"], **USUAL)


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_proxys_password_may_be_a_variable(workspace, serve, monkeypatch, is_whole):
    proxy, site = serve({"*": "<p>cheap pills</p>"}), serve({})
    value, written = "ab12@/:#+ %41", f"http://me:{VARIABLE}@{proxy.host}"
    whole = f"http://me:{quote(value, safe='')}@{proxy.host}"
    monkeypatch.setenv("DEEPSIFT_SECRET_KEY", whole if is_whole else value)
    written = VARIABLE if is_whole else written
    workspace.configure("t", seeds=[site.url], proxy=written, **USUAL)
    workspace.watch(["t"])
    sent = proxy.hits[-1].headers["Proxy-Authorization"].removeprefix("Basic ")
    assert base64.b64decode(sent).decode() == f"me:{value}"
    assert workspace.settings("t")["proxy"] == written
    assert "ab12" not in everything(workspace)


def test_a_key_that_was_stored_in_clear_still_works_and_is_not_shown(workspace, echo):
    engine = f"searxng={echo.url}?auth=ab12+cd34ef"
    workspace.crawl("t", engines=[engine], **USUAL)
    with workspace._writing("t") as (tx, topic):
        topics.save(tx, "t", {**topic.settings, "engines": [engine]})
        runs.update(tx, runs.latest(tx, topic.id).id, engine_failures={"a": "no ab12 cd34ef"})
    assert "cd34" not in f"{workspace.settings('t')} {workspace.status('t')}"
    workspace.configure("t", engines=workspace.settings("t")["engines"])  # as the form does
    for run in (workspace.crawl, workspace.watch, workspace.check_engines):
        echo.hits.clear()
        assert "cd34" not in repr(run("t"))
        assert "auth=ab12+cd34ef" in echo.paths[0]
    with pytest.raises(InputError, match="never stored"):  # it is not sent anywhere else
        workspace.configure("t", engines=[f"searxng={echo.url}/other?auth=[hidden]"])


def test_an_old_failure_does_not_show_a_key_that_was_since_replaced(workspace, echo):
    workspace.crawl("t", engines=[f"searxng={echo.url}"], **USUAL)
    with workspace._writing("t") as (tx, topic):
        topics.save(tx, "t", {**topic.settings, "engines": [f"searxng={echo.url}?a=ab12cd34"]})
        runs.update(tx, runs.latest(tx, topic.id).id, engine_failures={"a": "no ab12cd34"})
    status = workspace.configure("t", engines=[f"searxng={echo.url}?a={VARIABLE}"])
    assert status.engine_failures == {"a": "no [hidden]"}
