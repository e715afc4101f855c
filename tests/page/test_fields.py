from deepsift.page.records.fields import align
from deepsift.page.tree import read_dom


def rows(markup, selector):
    dom = read_dom(markup, "http://shop.test/")
    return align([[element] for element in dom.document.select(selector)], dom)


def test_cards_share_their_columns_even_where_one_is_missing():
    card = (
        "<li><a href=/u/{0}><img></a><h3><a href=/p/{0}>{1}</a></h3><del>$99</del>"
        "<span class=cost>{2}</span>{3}<span class=city>{4}</span><a href=/cart>Buy</a>"
    )
    first, second = rows(
        card.format(1, "Copy <b>watch</b>", "$1,250.00", "<i class=badge>new</i>", "Kyiv")
        + card.format(2, "高仿手表", "1 500 руб", "", "深圳"),
        "li",
    )
    assert (first["title"], first["price"], first["badge"]) == ("Copy watch", "$1,250.00", "new")
    assert second == {
        "title": "高仿手表",
        "link": "http://shop.test/p/2",
        "price": "1 500 руб",
        "city": "深圳",
    }


def test_a_header_names_the_columns_of_a_table():
    dates = ["2024年3月5日", "5 марта 2024", "Mar 5, 2024", "05.03.2024", "3 days ago"]
    body = "".join(
        f"<tr class=r><td><a href=/t{n}>Thread number {n}</a><td>{n}<td>{date}<td>{n * 7}"
        for n, date in enumerate(dates)
    )
    found = rows(f"<table><tr><th>Topic<th>Reply count<th>When<th>{body}", "tr.r")
    assert [row.pop("date") for row in found] == dates
    assert found[1] == {
        "title": "Thread number 1",
        "link": "http://shop.test/t1",
        "reply_count": "1",
        "column_2": "7",
    }


def test_a_class_cannot_take_the_name_of_a_field():
    markup = "".join(f"<li><h2>Item {n}</h2><p class=link>{n}</p>" for n in range(2))
    assert rows(markup, "li")[1] == {"title": "Item 1", "link_2": "1"}


def test_deep_and_empty_records():
    assert rows("<p>", "li") == []
    assert rows("<li></li><li>" + "<div>" * 5000 + "Deep", "li") == [{}, {}]


def test_a_highlight_stays_in_its_title():
    markup = "".join(f"<li><a href=/{n}>Cheap <em class=hit>bag</em> {n}</a>" for n in range(2))
    assert rows(markup, "li")[1] == {"title": "Cheap bag 1", "link": "http://shop.test/1"}
