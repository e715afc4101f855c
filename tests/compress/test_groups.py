import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deepsift.compress.groups import Group, cluster
from deepsift.errors import InputError

TEMPLATES = [
    "Dear {}, your parcel is held at the depot. Pay the fee of ${} today at {}",
    "Dear {}, we have locked your bank card after a payment of ${}. Unlock it: {}",
    "{}您好，您的积分{}分即将过期，请尽快登录{}兑换现金礼品。",
    "{}, ваша карта заблокирована. Для возврата {} руб. перейдите по ссылке {}",
]
FILLINGS = [
    ("Ann", "1.99", "https://a.example/x81Kq"),
    ("Борис", "12,500", "hxxp://redelivery-now.example/track?id=77"),
    ("王先生", "7", "short.example/Zp0"),
]


def members(texts, **options):
    return [group.members for group in cluster(texts, **options)]


def words(seed, size):
    rng = random.Random(seed)
    return ["".join(rng.choices(string.ascii_lowercase, k=6)) for _ in range(size)]


def test_each_template_is_one_group():
    texts = ["See you at lunch"] + [a.format(*each) for a in TEMPLATES for each in FILLINGS]
    assert members(texts) == [(1, 2, 3), (4, 5, 6), (7, 8, 9), (10, 11, 12), (0,)]


def test_the_representative_is_the_most_typical():
    base = words(0, 20)
    variants = [" ".join([*base[:at], "changed", *base[at + 1 :]]) for at in (2, 9, 15)]
    assert cluster([*variants, " ".join(base)]) == [Group((0, 1, 2, 3), 3)]


def test_a_chain_does_not_join_its_ends():
    chain = words(0, 100)
    groups = members([" ".join(chain[start : start + 20]) for start in range(80)])
    assert len(groups) < 20
    assert all(max(group) - min(group) < 30 for group in groups)


def test_distance_zero_admits_only_the_same_wording():
    texts = ["Pay 15 at https://a.example now", "PAY  9 at www.b.example now", "Pay 15 at home now"]
    assert members(texts, distance=0) == [(0, 1), (2,)]


def test_bare_links_and_numbers_are_compared_as_they_are():
    texts = ["https://tea.example/green", "www.quick-loans.test", "81234", "97065", "", " "]
    assert members(texts) == [(4, 5), (0,), (1,), (2,), (3,)]


@pytest.mark.parametrize("size", [1000, 4000, 15_000])
def test_long_texts_are_compared_beyond_their_opening(size):
    opening, body = words(0, size // 4), words(1, size)
    texts = [opening + body, body[size // 10 :] + opening, opening + words(2, size)]
    assert members([" ".join(each) for each in texts]) == [(0, 1), (2,)]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("ab 1/я中\0\ud800", max_size=30), max_size=12))
def test_groups_are_a_partition_whatever_the_order(texts):
    groups = cluster(texts)
    assert sorted(place for group in groups for place in group.members) == list(range(len(texts)))
    assert all(group.representative in group.members for group in groups)
    backwards = {frozenset(len(texts) - 1 - a for a in group) for group in members(texts[::-1])}
    assert backwards == {frozenset(group.members) for group in groups}


@pytest.mark.parametrize("distance", [-0.1, 1, float("nan")])
def test_a_distance_out_of_range_is_refused(distance):
    with pytest.raises(InputError, match="from 0 to below 1"):
        cluster(["a"], distance=distance)


def test_one_string_is_refused():
    with pytest.raises(InputError, match="list"):
        cluster("text")
