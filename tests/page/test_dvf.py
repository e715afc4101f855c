from hypothesis import given
from hypothesis import strategies as st

from deepsift.page.records.dvf import _distance, dvf_records
from deepsift.page.tree import line_of, read_dom


def texts(markup):
    return [line_of(element) for (element,) in dvf_records(read_dom(markup))]


def items(words, box=None):
    size = f' data-deepsift-box="{box}"' if box else ""
    return "".join(f"<li{size}><b>{word}</b></li>" for word in words)


def test_the_largest_run_of_like_nodes_wins():
    posts = [f"A post of some length, number {number}" for number in range(4)]
    odd = "<li><table><tr><td><i>Advert</table></li>"
    assert texts(f"<ul>{items('ab')}</ul><ul>{items(posts)}{odd}</ul>") == posts


def test_a_browsers_boxes_overrule_the_estimates():
    wordy, narrow = items(["many words " * 9] * 2, "200 20"), items("xy", "90 9000")
    lists = zip((wordy, narrow, items("ab", "800 300")), (200, 90, 800), strict=True)
    assert texts("".join(f'<ul data-deepsift-box="{w} 1">{li}</ul>' for li, w in lists)) == [*"ab"]


def test_long_and_deep_pages():
    assert len(texts("<table>" + "<tr><td>a<td>b" * 10_000)) == 10_000
    assert texts("<div>" * 20_000) == texts("<frameset>") == []


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_the_distance_is_that_of_the_plain_table(one, other):
    row = list(range(len(other) + 1))
    for tag in one:
        above, row = row, [row[0] + 1]
        for at, each in enumerate(other):
            row.append(min(above[at] + (tag != each), above[at + 1] + 1, row[at] + 1))
    assert _distance(one, other) == row[-1]
