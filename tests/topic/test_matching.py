import pytest

from deepsift.text.fold import fold
from deepsift.topic.matching import Pattern


@pytest.mark.parametrize(
    ("keyword", "text", "count"),
    [
        ("company", "Companies and a company, not a companion", 2),
        ("nest", "honest nests", 1),
        ("replica watch", "Replica-Watches", 1),
        ("replica watch", "a watch that is a replica", 0.4),
        ("replica watch", "a replica", 0),
        ("реплика", "Реплики и репликами", 2),
        ("气枪", "出售氣鎗", 1),
        ("洗钱", "反洗钱中心", 1),
        ("iphone", "二手iPhone手机", 1),
        ("高仿手表", "高仿手錶", 1),
    ],
)
def test_counts(keyword, text, count):
    assert Pattern(keyword).count(fold(text)) == count


def test_the_words_of_a_phrase_count_apart_only_within_a_passage():
    pattern = Pattern("mail server")
    assert 0 < pattern.count("the server that sends our mail") < 1
    assert pattern.count("mail " + "and so on " * 50 + "server") == 0
