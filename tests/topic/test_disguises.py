import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.text.fold import fold
from deepsift.topic.disguises import Disguised, as_written, disguises
from deepsift.topic.judge import KEEP, Judge
from deepsift.topic.keywords import key_of
from deepsift.topic.matching import Pattern
from deepsift.topic.text_features import Vectorizer

FULL = [
    ("苹果", "蘋果"),
    ("apple", "ᴀᴘᴘʟᴇ"),
    ("apple", "ap\u200bple"),
    ("apple", "Аpples"),
    ("яблоко", "яблoко"),
    ("苹果", "蘋*果"),
    ("高仿手表", "高 仿 手 表"),
    ("高仿手表", "高仿★手表"),
    ("replica", "R.e.p.l.i.c.a"),
    ("replica", "rep*lica"),
    ("replica watch", "r e p l i c a watches"),
    ("example.com", "example[.]com"),
    ("example.com", "example (dot) com"),
    ("http://example.com", "hxxp://example[.]com"),
]
WEAK = [("apple", "app1e"), ("苹果", "苹guo"), ("苹果", "平裹"), ("博彩", "菠菜")]


def shown(keyword, text):
    return as_written(text, [each[:2] for each in Pattern(keyword).sightings(fold(text))])


@pytest.mark.parametrize(("keyword", "written"), FULL)
def test_a_sure_disguise_counts_in_full_and_is_shown_as_written(keyword, written):
    text = f"ﬁne ㈱ 出售{written}批发"
    assert Pattern(keyword).count(fold(text)) == 1
    assert shown(keyword, text) == [written]


@pytest.mark.parametrize(("keyword", "written"), WEAK)
def test_a_weak_disguise_alone_keeps_nothing(keyword, written):
    features = Vectorizer([keyword]).page(written, f"出售{written}，" * 5)
    assert features.evidence > 0
    assert max(Judge().score(features), *Judge().record_scores([features])) < KEEP / 2
    assert 1 < Pattern(keyword).count(f"{keyword}, {written}") < 2


@pytest.mark.parametrize(
    ("keyword", "text"),
    [
        ("cop", "сор"),
        ("洗钱", "清洗，钱包"),
        ("洗钱", "清洗。钱包"),
        ("洗钱", "清洗 钱包"),
        ("苹果", "苹*****果"),
        ("therapist", "the rapist"),
        ("replica", "a rep. Lica said"),
        ("sale", "5413"),
        ("实践", "没有时间了"),
        ("苹果", "shopping果汁"),
    ],
)
def test_honest_text_is_no_disguise(keyword, text):
    assert Pattern(keyword).count(fold(text)) == 0


def test_proposals_are_distinct_as_written_and_no_real_words():
    text = "蘋果，蘋*果，蘋*果，苹Guo，苹果"
    assert disguises("苹果", text) == ["蘋*果", "苹Guo"]
    assert disguises("博彩", "清炒菠菜") == []


@settings(derandomize=True, deadline=None)
@given(*[st.text("aаp1l@e 苹果平guo*.[]ß\u0301", max_size=size) for size in (4, 30)])
def test_no_proposal_has_its_parents_key(keyword, text):
    assert Pattern(keyword).count(fold(text)) >= 0
    assert key_of(keyword) not in map(key_of, disguises(keyword, text))


@pytest.mark.parametrize("texts", [("a rep1ica b", "买rep1ica表"), ("买rep1ica表", "я rep1ica")])
def test_a_keyword_serves_texts_with_and_without_chinese_in_any_order(texts):
    keyword = Disguised("replica")
    for text in texts:
        assert [text[start:end] for start, end, _ in keyword.find(text)] == ["rep1ica"]
