"""Endless URL spaces end, and honest ones that look like them do not."""

import calendar
import random
from itertools import count

import pytest


def links(*targets):
    return "".join(f'<a href="{target}">more</a> ' for target in targets)


def month(path, serial):
    now = int(path.partition("=")[2] or 24300)
    grid = calendar.HTMLCalendar().formatmonth(now // 12, now % 12 + 1)
    return grid + links(f"/odd?m={now - 1}", f"/odd?m={now + 1}")


def filters(path, serial):
    chosen = set(path.partition("?")[2].split("&")) - {""}
    goods = random.Random(path).sample(["tea", "cups", "pots", "trays", "spoons"], 3)
    others = ("/odd?" + "&".join(sorted({*chosen, f"{a}={b}"})) for a in "abcd" for b in "xyz")
    return f"<p>{chosen}<li>{'<li>'.join(goods)}<p>" + links(*others)


def soft_404(path, serial):
    return f"<p>{path} is gone<p>Request r{serial}<p>" + links(f"a{serial}/", f"/{serial}")


def sessions(path, serial):
    return links(*(f"/t{serial}/{name}" for name in "abc"))


@pytest.mark.parametrize("trap", [month, filters, soft_404, sessions])
def test_a_trap_ends_and_its_neighbours_are_kept(serve, crawl, kept, problems, trap):
    serials = count()
    real = {"/": links("/odd", "/a"), "/a": links("/b"), "/b": links("/c"), "/c": "End"}
    site = serve({**real, "/robots.txt": "", "*": lambda hit: trap(hit.path, next(serials))})
    assert crawl(site.url, budget=120).ending == "there is nothing left to fetch"
    assert set(real) <= set(kept())
    assert any("crawler trap" in reason for reason in problems().values())


def test_restarts_give_a_trap_no_new_life(serve, crawl):
    site = serve({"/odd": lambda hit: month(hit.path, 0)})
    spent = [crawl(site.url + "/odd", budget=25).spent for _ in range(4)]
    assert spent[0] == 25
    assert spent[-1] == 0


def test_items_that_hardly_differ_survive_lists_that_do_not_differ(serve, crawl, kept):
    site = serve({f"/item/{n}": f"Tea, code t{n}x" for n in range(100)})
    for n in range(2):
        site.routes[f"/list?p={n}"] = links(*(f"/item/{m}" for m in range(n, 100, 2)), "?p=1")
    crawl(site.url + "/list?p=0")
    assert kept() == sorted(site.routes)


def test_a_held_link_is_followed_from_a_page_with_news(serve, crawl, kept):
    same = links(*(f"/x/{n}" for n in range(40)))
    news = "Fresh green tea has come" + links("/x/39")
    routes = {"/": links(*["/copy"] * 40), "/copy": same, "/x/29": links("/news"), "/news": news}
    site = serve({**routes, "*": ""})
    crawl(site.url)
    assert "/x/39" in kept()
    assert sum(path.startswith("/x/") for path in kept()) == 30 + 4 + 1  # credit, repaid, freed
