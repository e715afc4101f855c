"""Whole crawls behind a proxy."""

import pytest

from deepsift.errors import ProxyError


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
