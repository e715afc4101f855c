"""Budgets, retries and redirects."""

import pytest

pytestmark = pytest.mark.quick


def moved(target, **headers):
    return 302, {"Location": target, **{k.replace("_", "-"): v for k, v in headers.items()}}, ""


@pytest.mark.parametrize("budget", [0, 1, 7, 60])
def test_the_budget_is_exact(serve, crawl, page, budget):
    def endless(hit):
        return page(
            *(f"{hit.path}{end}" for end in "abrx"), text=f"a{hash(hit.path)}x {hash(hit.path)}y"
        )

    def route(hit):
        return moved(hit.path + "a") if hit.path.endswith("r") else endless(hit)

    site = serve({"/robots.txt": "User-agent: *\nDisallow: /*x$", "/b": (500, {}, ""), "*": route})
    status = crawl(site.url, budget=budget)
    assert len(site.paths) == status.spent == budget
    assert status.ending == "the budget is spent"


@pytest.mark.slow
def test_only_passing_faults_are_retried_and_each_try_is_charged(serve, crawl, page, problems):
    image = (200, {"Content-Type": "image/png"}, b"\x89PNG")
    site = serve({"/": page("down", "gone", "image"), "/down": (503, {}, ""), "/image": image})
    assert crawl(site.url).spent == 6
    assert sorted(site.paths) == ["/", "/down", "/down", "/down", "/gone", "/image"]
    assert problems() == {
        "/down": "HTTP 503",
        "/gone": "HTTP 404",
        "/image": "not a web page but image/png",
    }
    site.routes["/down"] = page()
    assert crawl().spent == 1
    assert set(problems()) == {"/gone", "/image"}


@pytest.mark.slow
@pytest.mark.parametrize("seeded", [1, 99])
@pytest.mark.parametrize("length", [1, 2, 3, 6, 15])
def test_a_redirect_loop_is_reported(serve, crawl, problems, length, seeded):
    site = serve({f"/{n}": moved(f"/{(n + 1) % length}") for n in range(length)})
    status = crawl(*[site.url + path for path in site.routes][:seeded])
    assert status.spent == len(site.paths) <= length + 1
    [reason] = problems().values()
    assert "redirects" in reason


def test_redirects_that_meet_are_no_loop(serve, crawl, page, problems, kept):
    site = serve({"/": page(*"abc"), "/a": moved("/b"), "/b": moved("/d"), "/c": moved("/a")})
    site.routes["/d"] = page()
    assert crawl(site.url).spent == 5
    assert (kept(), problems()) == (["/", "/d"], {})


@pytest.mark.parametrize(("length", "setter"), [(1, 0), (2, 0), (2, 1), (3, 1)])
def test_a_redirect_may_hand_over_a_cookie(serve, crawl, page, problems, kept, length, setter):
    def route(hit):
        if hit.path == "/0" and hit.headers["Cookie"]:
            return page()
        step = int(hit.path[1:])
        return moved(f"/{(step + 1) % length}", **{"Set_Cookie": "a=1"} if step == setter else {})

    site = serve({f"/{n}": route for n in range(length)})
    assert crawl(site.url + "/0").spent == length + 1
    assert (kept(), problems()) == (["/0"], {})


def test_odd_answers(serve, crawl, page, problems, kept, monkeypatch):
    monkeypatch.setattr("deepsift.crawl.pipeline.MAX_TAGS", 100)
    routes = {
        "/choice": (300, {"Location": "a b#top"}, ""),
        "/refresh": (200, {"Refresh": "0; URL='/b'"}, ""),
        "/vague": (200, {"Content-Type": "application/octet-stream"}, "<html>Tea"),
        "/nowhere": (302, {}, ""),
        "/empty": (204, {}, ""),
        "/huge": "<b>" * 101,
    }
    crawl(serve({**routes, "/": page(*routes, "/q?" + "a=1&" * 4), "*": page()}).url)
    assert kept() == ["/", "/a%20b", "/b", "/refresh", "/vague"]
    assert problems() == {
        "/nowhere": "HTTP 302",
        "/empty": "HTTP 204",
        "/huge": "the page has more than 100 tags",
        "/q?" + "a=1&" * 4: "the address repeats itself, as in a crawler trap",
    }


def test_a_page_that_trips_our_code_fails_alone(serve, crawl, page, problems, kept, monkeypatch):
    def main_text(dom):
        return {"/": "a", "/good": "b"}["/" + dom.url.split("/")[3]]

    monkeypatch.setattr("deepsift.crawl.archiving.main_text", main_text)
    site = serve({"*": page("/bad", "/good", text="Replica watch for sale. " * 5)})
    crawl(site.url, keywords=["replica watch"])
    assert kept() == ["/", "/good"]
    assert problems() == {"/bad": "the page could not be read (KeyError)"}
    assert crawl().spent == 0
