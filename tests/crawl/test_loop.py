"""Fetching goes on during steps and refits. They are held until the server has seen that."""

from threading import Event

import pytest

from deepsift.crawl import loop, scheduler
from deepsift.crawl.learning.learner import Learner

PAGES = 70  # more than are claimed at once
PATIENCE = 60  # seconds, spent only if the test fails


@pytest.fixture
def all_fetched():
    return Event()


@pytest.fixture
def site(serve, page, all_fetched):
    def leaf(hit):
        if len(site.paths) > PAGES:
            all_fetched.set()
        return page(text=f"A replica watch, {hit.path}")

    site = serve({"/robots.txt": "", "/": page(*range(PAGES), text="A replica watch"), "*": leaf})
    return site


def hold(monkeypatch, owner, name, when, until):
    """Block a method at the first call for which `when()` holds. Returns if `until` ended that."""
    method, freed = getattr(owner, name), []

    def held(*args):
        if not freed and when():
            freed.append(until.wait(PATIENCE))
        return method(*args)

    monkeypatch.setattr(owner, name, held)
    return freed


def test_a_page_that_is_slow_to_read_does_not_stall_fetching(site, crawl, monkeypatch, all_fetched):
    freed = hold(monkeypatch, loop, "process", lambda: len(site.paths) > 1, all_fetched)
    assert crawl(site.url).kept == PAGES + 1
    assert freed == [True]


def test_a_refit_does_not_stall_fetching(site, crawl, monkeypatch, all_fetched):
    monkeypatch.setattr(scheduler.Scheduler, "most_waiting", 256)  # as in a large crawl
    freed = hold(monkeypatch, Learner, "fit", lambda: len(site.paths) > 1, all_fetched)
    assert crawl(site.url, keywords=["replica watch"]).fetched == PAGES + 1
    assert freed == [True]


def test_a_page_that_is_slow_to_come_does_not_stall_fetching(site, crawl, all_fetched):
    freed = []
    site.routes["/0"] = lambda hit: freed.append(all_fetched.wait(PATIENCE)) or "At last"
    assert crawl(site.url).kept == PAGES + 1
    assert freed == [True]


def test_a_small_crawl_claims_nothing_before_it_has_learned(site, crawl, monkeypatch):
    claim, behind = scheduler.Scheduler.claim, []

    def watched(self, *args):
        behind.append(self.is_refit_due)
        return claim(self, *args)

    monkeypatch.setattr(scheduler.Scheduler, "claim", watched)
    crawl(site.url, keywords=["replica watch"])
    assert set(behind) == {False}
