import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepsift.text.fold import fold, original_spans


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Ｒｅｐｌｉｃａ", "replica"),
        ("蘋果", "苹果"),
        ("气鎗 氣槍", "气枪 气枪"),
        ("𝐚𝐩𝐩𝐥𝐞 ①② ᴀᴘᴘʟᴇ", "apple 12 apple"),
        ("ap\u200bple", "apple"),
        ("Ёлка МОИ\u0306 за\u0301мок", "елка мой замок"),
        ("Cafe\u0301 Straße", "café strasse"),
    ],
)
def test_spellings_fold_to_one(written, plain):
    assert fold(written) == plain


@given(st.text() | st.text("aZ \u0301\u0306иЁΣ蘋ﬁ\u200b"))
def test_spans_lead_back_to_the_original(text):
    folded = fold(text)
    spans = original_spans(text, [(at, at + 1) for at in range(len(folded))])
    assert "".join(fold(text[a:b]) for a, b in dict.fromkeys(spans)) == folded
    assert spans == sorted(spans)
    assert all(char in fold(text[a:b]) for char, (a, b) in zip(folded, spans, strict=True))


def test_folding_a_character_twice_changes_nothing():
    once = fold(" ".join(map(chr, range(0x20, 0xA000))))
    assert fold(once) == once


@given(st.text(st.characters(min_codepoint=0x400, max_codepoint=0x45F) | st.sampled_from("Z «Σ蘋")))
def test_russian_folds_the_same_among_chinese(text):
    assert fold("中" * 200 + text) == "中" * 200 + fold(text)


@given(st.text(max_size=20))
def test_a_text_folds_alike_alone_and_amid_much_ascii(text):
    assert fold(f"{text} {'Ab' * 50}") == f"{fold(text)} {'ab' * 50}"
