"""Ids that stay with campaigns as they grow, merge and split."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count


@dataclass(frozen=True, slots=True)
class CampaignEntry:
    sites: tuple[str, ...]  # when it last was a campaign of its own
    merged_into: int | None = None


def inherit(
    known: Mapping[int, CampaignEntry], groups: Sequence[tuple[str, ...]], unused: int
) -> tuple[list[int], dict[int, CampaignEntry]]:
    """The id of each group, and the entries that now hold. New ids start at `unused`.

    An id goes to the group with most of its sites. If several want one group, the largest share
    wins, then the oldest id; the others lead to it until their sites part from it again.
    """
    group_of = {site: at for at, sites in enumerate(groups) for site in sites}
    shares = Counter(
        (id, group_of[site]) for id in known for site in known[id].sites if site in group_of
    )
    claims = sorted(shares, key=lambda a: (bool(known[a[0]].merged_into), -shares[a], a))
    ids: dict[int, int] = {}
    entries: dict[int, CampaignEntry] = {}
    for id, at in claims:
        if at not in ids and id not in entries:
            ids[at], entries[id] = id, CampaignEntry(groups[at])
    for at, id in zip([at for at in range(len(groups)) if at not in ids], count(unused)):
        ids[at], entries[id] = id, CampaignEntry(groups[at])
    for id, at in claims:
        entries.setdefault(id, replace(known[id], merged_into=ids[at]))
    return [ids[at] for at in range(len(groups))], {**known, **entries}


def survivor(entries: Mapping[int, CampaignEntry], id: int) -> int:
    while id in entries and (successor := entries[id].merged_into):
        id = successor
    return id
