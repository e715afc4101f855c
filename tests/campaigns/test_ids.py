from hypothesis import given
from hypothesis import strategies as st

from deepsift.campaigns.ids import inherit, survivor


def history(*steps):
    entries = {}
    for step in steps:
        ids, entries = inherit(entries, [tuple(a) for a in step.split()], len(entries) + 1)
    return ids, entries


def test_an_id_follows_its_growing_campaign():
    assert history("ab cd", "cdef xy ab")[0] == [2, 3, 1]


def test_a_merged_id_leads_to_the_survivor():
    ids, entries = history("ab cde", "abcde", "abcde uvwxyz", "abcdeuvwxyz")
    assert ids == [survivor(entries, 1)] == [survivor(entries, 2)] == [3]


def test_the_larger_part_of_a_split_keeps_the_id():
    assert history("abcde", "ab cde")[0] == [2, 1]


def test_an_id_returns_when_a_merger_is_undone_or_a_campaign_revives():
    assert history("abc de", "abcde", "abc de")[0] == [1, 2]
    assert history("ab", "", "xy ab")[0] == [2, 1]


@given(st.lists(st.lists(st.integers(0, 4), min_size=8, max_size=8), min_size=1, max_size=6))
def test_ids_are_distinct_and_settle_at_once(rounds):
    entries = {}
    for labels in rounds:
        groups = [tuple(str(at) for at in range(8) if labels[at] == n) for n in range(1, 5)]
        groups = [each for each in groups if len(each) > 1]
        ids, entries = inherit(entries, groups, len(entries) + 1)
        assert len(set(ids)) == len(groups)
        assert inherit(entries, groups, len(entries) + 1) == (ids, entries)
        assert all(entries[survivor(entries, id)].merged_into is None for id in entries)
