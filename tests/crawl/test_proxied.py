"""Whole crawls behind a proxy."""

import pytest

from deepsift.crawl.learning.sentences import model_folder
from deepsift.errors import InputError, ProxyError


def test_everything_goes_by_the_variable(serve, crawl, page, kept, monkeypatch):
    site, proxy = serve({}), serve({"*": page("/a")})
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    crawl(site.url)
    assert [hit.path.removeprefix(site.url) for hit in proxy.hits] == ["/robots.txt", "/", "/a"]
    assert (kept(), site.hits) == (["/", "/a"], [])


@pytest.mark.parametrize("served", [0, 1, 3])
def test_a_dead_proxy_costs_nothing(serve, crawl, workspace, page, kept, monkeypatch, served):
    def route(hit):
        if len(proxy.hits) > served:
            raise ConnectionError
        return page(*"abcd")

    site, proxy = serve({}), serve({"*": route})
    proxy.RequestHandlerClass = type(
        "", (proxy.RequestHandlerClass,), {"do_OPTIONS": lambda _: 1 / 0}
    )
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    with pytest.raises(ProxyError, match="HTTP_PROXY"):
        crawl(site.url, delay=0.01)
    status = workspace.status("t")
    assert status.spent == status.kept == max(0, served - 1)
    assert status.queued and not list(workspace.problems("t"))
    served = 100
    assert crawl().spent == len(kept()) == 5
    assert not site.hits


@pytest.mark.slow
def test_the_model_is_asked_for_by_the_proxy(serve, tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    hub, proxy = serve({}), serve({})
    proxy.RequestHandlerClass = type(
        "", (proxy.RequestHandlerClass,), {"do_HEAD": proxy.RequestHandlerClass.respond}
    )
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.setenv("HF_HOME", str(tmp_path))
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setenv("DEEPSIFT_SENTENCE_MODEL", "desk/model")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    with pytest.raises(InputError, match="desk/model") as caught:
        model_folder(f"http://me:sesame@{proxy.host}")
    assert any(path.startswith(f"{hub.url}/desk/model") for path in proxy.paths)
    assert "sesame" not in str(caught.value) and not hub.hits
