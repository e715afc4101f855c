import math
import os
import pickle
import random
from contextlib import closing

import pytest

from deepsift import Workspace
from deepsift.crawl import reading_ahead, scheduler
from deepsift.crawl.helpers import Helpers
from deepsift.page.main_text import main_text
from deepsift.page.parse import page_of
from deepsift.page.tree import read_served

pytestmark = pytest.mark.slow


@pytest.fixture
def helpers():
    with closing(Helpers(2)) as started:
        started.start()
        yield started


def test_results_come_in_order_from_other_processes(helpers):
    assert list(helpers.map(math.isqrt, range(100))) == [*map(math.isqrt, range(100))]
    assert str(os.getpid()) not in helpers.map(os.readlink, ["/proc/self"] * 20)


def test_an_error_is_raised_for_its_own_item_only(helpers):
    good, bad = helpers.submit(math.isqrt, [4, -1])
    with pytest.raises(ValueError, match="nonnegative"):
        bad()
    assert good() == 2


def test_the_work_of_a_dead_helper_is_done_here(helpers):
    for child in helpers._children:
        child.kill()
    assert list(helpers.map(math.isqrt, [9] * 30)) == [3] * 30


def test_one_core_gets_no_helper():
    with closing(Helpers(1)) as alone:
        alone.start()
        assert not alone.are_running and list(alone.map(math.isqrt, [9])) == [3]


def test_a_page_from_another_process_is_parsed_again_only_for_what_was_not_read():
    dom = read_served("<p>Часы".encode("cp1251"), "http://a.test/", "text/html", "windows-1251")
    dom.read(page_of)
    sent = pickle.loads(pickle.dumps(dom))
    assert sent.read(page_of).text == "Часы" and "document" not in vars(sent)
    assert sent.read(main_text) == "Часы"


def listing(number):
    draw = random.Random(number)
    item = "<li><a href='/{0}'>Watch {1:x} 手表</a><p>Sold as it is, by post<b>${0}.50</b>"
    items = (item.format(draw.randrange(60), draw.getrandbits(40)) for _ in range(12))
    return f"<title>Page {number}</title><ul>{''.join(items)}</ul><a href='/?do=delete'>x</a>"


def test_a_crawl_with_helpers_keeps_the_same(serve, tmp_path, monkeypatch):
    def outcome(cores):
        monkeypatch.setattr(scheduler, "cores", lambda: cores)
        with Workspace(tmp_path / str(cores)) as workspace:
            usual = {"keep": "all", "delay": 0, "allow_net": "127.0.0.1", "images": False}
            workspace.crawl("t", seeds=f"{site.url}/0", **usual)
            pages = sorted((a.url, a.title, a.text) for a in workspace.pages("t"))
            records = sorted((a.url, a.text) for a in workspace.records("t"))
            return pages, records, len(workspace.search("手表 post", limit=100).matches)

    site, asked, ask = serve({f"/{n}": listing(n) for n in range(60)}), [], Helpers._ask
    monkeypatch.setattr(reading_ahead, "_SPELL", 0)
    monkeypatch.setattr(reading_ahead, "_BUSY", 0)
    monkeypatch.setattr(Helpers, "_ask", lambda *a: asked.append(got := ask(*a)) or got)
    alone = outcome(1)
    assert not asked and len(alone[0]) > 50 and len(alone[1]) > 500
    assert outcome(2) == alone and sum(map(len, asked)) > 50
