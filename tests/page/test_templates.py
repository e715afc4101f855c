from deepsift.page.parse import parse_page
from deepsift.page.templates import ALIKE, Repeats, fingerprint, likeness, pruned, repeated_links
from deepsift.page.tree import read_dom


def test_structure_counts_and_words_do_not():
    item = '<div class="item post-{}"><h1 class="name">{}</h1><p class="price">5</p></div>'
    first, second = (fingerprint(read_dom(item.format(*a))) for a in ((1, "Tea"), (27, "手表")))
    other = fingerprint(read_dom("<table><tr><td><h1>Tea</h1><p>5</p></table>"))
    assert likeness(first, second) == 1
    assert likeness(first, other) < ALIKE


def studied(texts):
    repeats = Repeats()
    for text in texts:
        repeats.study(text)
    return repeats.marks


def test_lines_on_many_pages_are_the_frame():
    marks = studied(f"Home Help\nStory {n}" for n in range(3))
    page = parse_page(
        '<p><a href="/">Home</a> Help<p><a href="/s">Story</a> 9', "http://a.example/x"
    )
    assert pruned(page.text, marks) == "Story 9"
    assert repeated_links(page, marks) == {"http://a.example/"}


def test_one_page_under_many_addresses_teaches_nothing():
    assert not studied(["Home Help\nStory"] * 5)
