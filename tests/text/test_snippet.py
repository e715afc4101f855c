import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.text.snippet import Snippet, snippet

FILLER = "Nothing of note is said here. " * 300


def marked(found):
    return [found.text[start:end] for start, end in found.highlights]


@pytest.mark.parametrize("padding", ["", FILLER, "ﬁ…\u200b 这里没有内容。\n\n" * 500], ids=len)
@pytest.mark.parametrize(
    ("text", "word", "expected"),
    [
        ("Cheap WATCHES, a watchdog, a swatch", "watch", ["WATCHES"]),
        ("happy or dying", "happiness die", []),
        ("they were dying", "die", ["dying"]),
        ("ｒｅｐｌｉｃａ bags", "replicas", ["ｒｅｐｌｉｃａ"]),
        ("Купить поддельные паспорта", "поддельный паспорт", ["поддельные паспорта"]),
        ("нов\u0301ыи\u0306 дом", "новые", ["нов\u0301ыи\u0306"]),
        ("反洗錢中心", "洗钱", ["洗錢"]),
        ("反洗錢中心", "钱", ["錢"]),
        ("买iPhone手機殼", "iphone手机", ["iPhone手機"]),
        ("replica,\n watches; replica bags", "replica watch", ["replica, watches"]),
        ("re\u200bplica", "replica", ["re\u200bplica"]),
    ],
)
def test_the_original_is_highlighted(padding, text, word, expected):
    assert marked(snippet(f"{padding} {text} {padding}", [word])) == expected


def test_the_window_with_most_different_words_wins():
    text = f"watch watch watch {FILLER} a replica of a watch {FILLER}"
    found = snippet(text, ["watch", "replica"], width=80)
    assert marked(found) == ["replica", "watch"]
    assert f" {found.text} " in " ".join(text.split())


def test_a_rare_word_is_not_lost_behind_a_common_one():
    assert marked(snippet(FILLER + "Note the wallet", ["note", "wallet"]))[-1] == "wallet"


def test_without_a_match_it_is_the_beginning():
    assert snippet("\n one\ttwo\x1b three four", ["five", "!"], 15) == Snippet("one two three", ())


def test_overlapping_matches_merge():
    assert marked(snippet("高仿手表店", ["高仿手", "手表"])) == ["高仿手表"]


@given(
    st.text("ab 錢钱ﬁ\u0301\u200b\n.é", max_size=500) | st.text(),
    st.lists(st.text("abfi 钱", max_size=3), max_size=3),
    st.integers(1, 60),
)
def test_highlights_are_ordered_and_inside(text, words, width):
    found = snippet(text, words, width)
    edges = [edge for span in found.highlights for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(found.text) for edge in edges)
    assert len(found.text) <= width
    assert len(found.text.splitlines()) <= 1
