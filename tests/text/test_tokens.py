from hypothesis import given
from hypothesis import strategies as st

from deepsift.text.tokens import RUN, runs, terms, word_counts


def test_terms_are_stems_and_character_pairs():
    assert terms("watches, реплики: 反洗钱 表") == ["watch", "реплик", "反洗", "洗钱", "表"]


def test_words_are_whole_and_counted():
    assert word_counts("手表批发 watches 手表批发") == {"手表": 2, "批发": 2, "watches": 1}


@given(st.text())
def test_the_fast_split_agrees_with_the_pattern(text):
    assert runs(text) == RUN.findall(text)


def test_marks_beyond_ascii_part_words_in_any_script():
    assert runs("café—реплики¶ a\xa0b «c_d»") == ["café", "реплики", "a", "b", "c", "d"]
