import shutil

import pytest

from deepsift import Workspace

GOODS = """Oak dining table with six chairs, barely used
Mountain bike with new tyres and a helmet
Upright piano, tuned last spring, buyer collects
Baby pram with a rain cover and a basket
Electric lawn mower with a spare blade
Box of crime novels in good condition
Two kayaks with paddles and life jackets
Sewing machine with a case and thread""".splitlines()
BAD = "Replica watch, mirror grade, ships in a plain parcel"
FRAME = "<title>{}</title><div>Town board, open to all since 1999</div><main>{}</main>"


def listing(title, texts):
    items = "".join(
        f'<li class="ad"><h3><a href="/ad/{n}">Offer {n}</a></h3><p>{text}</p><b>${n}5</b></li>'
        for n, text in enumerate(texts)
    )
    return FRAME.format(title, f"<ul>{items}</ul>")


@pytest.fixture
def workspace(tmp_path):
    with Workspace(tmp_path) as workspace:
        yield workspace


def crawl(workspace, site, **options):
    local = {"seeds": site.url, "allow_net": "127.0.0.1", "delay": 0}
    workspace.crawl("t", **{"keywords": "replica watch", "budget": 1} | local | options)


def test_one_bad_listing_is_found_and_its_list_is_not_blamed(workspace, serve):
    site = serve({"/": listing("For sale", [*GOODS[:6], BAD, *GOODS[6:]]), "*": "Sold"})
    crawl(workspace, site, budget=2)
    assert site.paths == ["/", "/ad/6"]  # the record's text ranks its link
    assert list(workspace.pages("t")) == []
    [record] = workspace.records("t")
    assert (record.url, record.title, record.fields["price"]) == (f"{site.url}/", "Offer 6", "$65")
    assert record.links == (f"{site.url}/ad/6",)
    for _ in ("as indexed", "rebuilt"):
        [match] = workspace.search("parcel").matches
        assert (match.kind, match.title) == ("record", "Offer 6")
        assert not workspace.search("piano").matches
        shutil.rmtree(workspace.path / "index")


def test_a_list_that_is_all_bad_is_a_page_too(workspace, serve):
    crawl(workspace, serve({"/": listing("Stock", [f"{BAD}, model {n}" for n in range(5)])}))
    assert (len(list(workspace.pages("t"))), len(list(workspace.records("t")))) == (1, 5)
    assert [match.kind for match in workspace.search("parcel").matches] == ["page"]


def test_records_are_judged_again_when_the_keywords_change(workspace, serve):
    site = serve({"/": listing("For sale", [BAD, *GOODS])})
    crawl(workspace, site)
    workspace.set_keywords("t", "replica watch", "rejected")
    crawl(workspace, site, keywords="piano", budget=0)
    assert [record.title for record in workspace.records("t")] == ["Offer 3"]
    assert [len(workspace.search(word).matches) for word in ("piano", "parcel")] == [1, 0]


def test_what_a_site_repeats_leaves_the_main_text_of_even_its_first_page(workspace, serve):
    plea = "Please mention the town board whenever you answer one of the offers on these pages."
    site = serve(
        {
            f"/{n}": FRAME.format(n, f'<p>{text}. {text}.</p><p>{plea}</p><a href="{n + 1}">.</a>')
            for n, text in enumerate(GOODS)
        }
    )
    crawl(workspace, site, seeds=f"{site.url}/0", keep="all", budget=8)
    pages = list(workspace.pages("t"))
    assert len(pages) == 8
    assert all(plea in page.text and plea not in page.main_text for page in pages)
    assert all(GOODS[int(page.title)] in page.main_text for page in pages)
