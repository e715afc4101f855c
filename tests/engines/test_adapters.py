"""What every adapter must do alike, each in its own service's format."""

import json

import pytest

from deepsift.engines import channel


def rss(numbers):
    rows = "".join(f"<item><link>http://a.example/{n}</link></item>" for n in numbers)
    return f"<rss><channel>{rows}</channel></rss>"


def rows(numbers):
    return [{"url": f"http://a.example/{n}", "title": f"T{n}", "text": f"t{n}"} for n in numbers]


REPLIES = {
    "searxng": lambda numbers: json.dumps({"results": rows(numbers)}),
    "brave": lambda numbers: json.dumps({"type": "search", "web": {"results": rows(numbers)}}),
    "mediawiki": lambda numbers: json.dumps({"query": {"search": rows(numbers)}}),
    "opensearch": rss,
    "planner": lambda numbers: json.dumps({"results": rows(numbers)}),
}


class Service:
    def __init__(self, kind, site, session):
        self.kind, self.site, self.session = kind, site, session

    def found(self, *numbers):
        return 200, {"Content-Type": "text/plain"}, REPLIES[self.kind](numbers)

    def ask(self, *replies):
        """How many results come of these replies, the last of which is repeated."""
        queue = list(replies)
        self.site.routes["*"] = lambda hit: queue.pop(0) if queue[1:] else queue[0]
        return len(self.session.ideas() if self.kind == "planner" else self.session.search().hits)


@pytest.fixture(params=REPLIES)
def service(request, serve, engines, monkeypatch):
    kind, site = request.param, serve({})
    monkeypatch.setenv("BRAVE_API_KEY", "hunter22")
    if kind != "planner":
        end = "/?q={searchTerms}" if kind == "opensearch" else ""
        return Service(kind, site, engines(f"{kind}={site.url}{end}"))
    for name in ("ENDPOINT", "TOKEN_URL"):
        monkeypatch.setenv(f"GOOGLE_ADS_{name}", site.url)
    for name in ("CUSTOMER_ID", "DEVELOPER_TOKEN", "ACCESS_TOKEN"):
        monkeypatch.setenv(f"GOOGLE_ADS_{name}", "1234567")
    return Service(kind, site, engines())


def test_nothing_found_is_no_failure(service):
    assert service.ask(service.found()) == 0
    assert (len(service.site.hits), service.session.meta.failures) == (1, {})


def test_a_rate_limit_is_waited_out(service):
    assert service.ask((429, {"Retry-After": "0.1"}, ""), service.found(1, 2)) == 2
    refused, answered = service.site.hits
    assert answered.at - refused.at >= 0.099 and not service.session.meta.failures


def test_a_long_rate_limit_stops_the_requests(service):
    assert service.ask((429, {"Retry-After": str(channel.MAX_WAIT * 9)}, "")) == 0
    assert service.ask(service.found(1)) == 0
    assert len(service.site.hits) == 1 and "rate limit" in service.session.failure


@pytest.mark.parametrize("reply", [(503, {}, ""), (422, {}, ""), (204, {}, ""), (200, {}, "{")])
def test_a_passing_failure_is_reported_and_survived(service, reply):
    assert service.ask(reply) == 0 and service.session.failure
    assert service.ask(service.found(1)) == 1


@pytest.mark.parametrize(
    "reply", [(403, {}, ""), (404, {}, ""), (301, {"Location": "/b"}, ""), (200, {}, "<html>Hi")]
)
def test_a_lasting_failure_costs_one_request(service, reply):
    assert service.ask(reply) == service.ask(service.found(1)) == 0
    assert len(service.site.hits) == 1 and service.session.failure
