import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.page.records import Listing, find_records
from deepsift.page.tree import read_dom

NAMES = [
    "Steel diver watch",
    "Часы с золотым браслетом",
    "高仿机械手表 男款",
    "Leather strap, brown",
]
NAMES += ["Pilot chronograph with box", "Slim quartz dress watch"]
SENTENCE = "The tide comes in twice a day, and the boats wait for it behind the old harbour wall. "
MENU = "<ul>" + "".join(f"<li><a href=/c/{n}>Category {n}</a></li>" for n in range(80)) + "</ul>"
ADVERT = "<div class=promo>Sponsored: cheap flights</div>"
CARD = "<div class=card><h3>{link}</h3><p>{about}</p><span class=cost>{price}</span></div>"


def items(template, names=NAMES):
    return [
        template.format(
            link=f"<a href=/item/{n}>{name}</a>",
            about="Ships from stock within a week" + ", boxed" * (n % 4),
            price=f"${100 + n}",
            date=f"2024-03-{10 + n % 9}",
        )
        for n, name in enumerate(names)
    ]


def page(content, menu=""):
    markup = f"{menu}<div id=main><h1>Watches</h1>{content}</div><footer>About us</footer>"
    return read_dom(markup, "https://shop.example/list")


def cards(names=NAMES):
    return "".join(items(CARD, names))


def table(rows):
    return f"<table>{''.join(items(rows))}</table>"


LAYOUTS = {
    "cards": cards(),
    "separator rows": table("<tr><td>{link}<td>{price}<td>{date}<tr><td colspan=3>· · ·"),
    "several rows": table("<tr><td>{link}<td>{price}<tr><td colspan=2>{about}"),
    "grid": "".join(f"<div class=row>{''.join(items(CARD)[n : n + 3])}</div>" for n in (0, 3)),
    "advert": "".join([*items(CARD)[:2], ADVERT, *items(CARD)[2:]]),
    "definitions": f"<dl>{''.join(items('<dt>{link}<dd>{about}'))}</dl>",
    "dated links": f"<ul>{''.join(items('<li>{link} <span>{date}</span>'))}</ul>",
}


@pytest.mark.parametrize("menu", ["", MENU], ids=["bare", "big menu"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_item_is_one_record_and_the_path_finds_it_again(layout, menu):
    dom = page(LAYOUTS[layout], menu)
    listing = find_records(dom)
    assert [[link.anchor for link in each.links] for each in listing.records] == [
        [name] for name in NAMES
    ]
    assert not any("Sponsored" in each.text for each in listing.records)
    assert find_records(dom, path=listing.path) == listing


def test_a_record_holds_all_its_rows():
    record = find_records(page(LAYOUTS["several rows"])).records[0]
    assert record.text == "Steel diver watch $100 Ships from stock within a week"
    assert record.fields["price"] == "$100"


@pytest.mark.parametrize("count", [2, 3])
def test_short_lists(count):
    assert len(find_records(page(cards(NAMES[:count]))).records) == count


def test_a_thread_gives_its_posts():
    posts = "".join(
        f"<div class=post id=p{n}><div class=by><a href=/u/{n}>user{n}</a> 2024-03-1{n} 10:00</div>"
        f"<div class=body>{f'<p>{SENTENCE}</p>' * length}</div></div>"
        for n, length in enumerate([5, 1, 2, 1])
    )
    records = find_records(page(posts, MENU)).records
    assert [each.text.count("harbour") for each in records] == [5, 1, 2, 1]


@pytest.mark.parametrize("part", ["<p>{}</p>", "<section><h2>Tides</h2><p>{}</p></section>"])
def test_an_article_has_no_records(part):
    body = "".join(part.format(SENTENCE * n) for n in (3, 2, 4, 3, 2))
    see_also = f"<h2>See also</h2><ul>{''.join(items('<li>{link}'))}</ul>"
    assert find_records(page(body + see_also, MENU)) == Listing((), "")


def test_a_path_finds_a_lone_record():
    path = find_records(page(cards())).path
    (record,) = find_records(page(cards(["Last one"])), path=path).records
    assert record.text.startswith("Last one")


@pytest.mark.parametrize("path", ["ol>li.gone", "div[", "~div", " +3"])
def test_a_useless_path_falls_back_on_the_search(path):
    assert find_records(page(cards()), path=path) == find_records(page(cards()))


@pytest.mark.slow
def test_a_table_of_ten_thousand_rows():
    rows = items("<tr><td>{link}<td>{price}<td>{date}", [f"Lot number {n}" for n in range(10_000)])
    records = find_records(page(f"<table>{''.join(rows)}</table>")).records
    assert [each.links[0].anchor for each in records] == [f"Lot number {n}" for n in range(10_000)]


def test_a_list_beside_twenty_thousand_nested_elements():
    records = find_records(page(cards() + "<div class=menu>" * 20_000 + "end")).records
    assert [each.links[0].anchor for each in records] == NAMES


PIECES = "<div>|</div>|<li>|<tr><td>|<table>|<a href=/x>|</a>|<p class='a:b 1'>|<x:y>|<frameset>"


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*PIECES.split("|"), SENTENCE, "5", *items(CARD)]), max_size=40))
def test_any_markup_gives_records_from_the_page_and_a_path_only_with_them(pieces):
    dom = read_dom("".join(pieces))
    listing = find_records(dom)
    assert bool(listing.path) == bool(listing.records)
    shown = "".join(dom.document.text.split())
    assert all(word in shown for each in listing.records for word in each.text.split())
    assert all(each.text for each in listing.records)
