import random

import pytest

from deepsift.crawl.filters import NEWS, Novelty
from deepsift.page.parse import Page

WORDS = [a + b for a in "bdfgkl" for b in "aeiou"]


@pytest.mark.parametrize(
    ("text", "has_news"),
    [
        (lambda n: " ".join(random.Random(n).choices(WORDS, k=80)), True),
        (lambda n: f"Tea, code t{n}x\nPrice {n * 7}", True),
        (lambda n: f"出售{chr(0x4E00 + n) * 5}绿茶", True),
        (lambda n: f"Page {n}: no results\nMade in {n * 7} ms", False),
        (lambda n: " ".join(random.Random(n).sample(WORDS[:20], 20)), False),
    ],
    ids=["known-words", "item", "chinese", "empty-page", "sorted-anew"],
)
def test_the_fiftieth_page(text, has_news):
    novelty = Novelty()
    pages = [Page(f"http://shop.example/{n}", "Shop", text(n)) for n in range(1000, 1050)]
    *_, last = [novelty.of("shop.example", page) for page in pages]
    assert (last >= NEWS) is has_news
    assert novelty.of("shop.example", pages[-1]) == 0
    assert novelty.of("other.example", pages[-1]) >= NEWS
