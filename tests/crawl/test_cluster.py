"""What can be tested of a cluster without Ray. The rest is in `tests/cluster`."""

from collections import Counter

import pytest

from deepsift import InputError, Workspace
from deepsift.crawl.cluster.worker import worker_of

START = {"seeds": ["http://127.0.0.1:1/"], "keep": "all"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"workers": 2}, "--workers needs --ray"),
        *(({"ray": a}, "HOST:PORT") for a in ("", "local", "ray://head:10001", "head:99999")),
        ({"ray": "auto", "workers": 0}, "between 1 and 256"),
        ({"ray": "auto"}, "needs a workspace on PostgreSQL"),
    ],
)
def test_a_cluster_that_cannot_work_is_refused_before_anything_is_saved(tmp_path, options, said):
    with pytest.raises(InputError, match=said):
        Workspace(tmp_path / "new").crawl("t", **START, **options)
    assert not (tmp_path / "new").exists()


def test_sites_are_shared_evenly_and_only_an_absent_workers_move():
    sites = [f"shop{number}.test" for number in range(2000)]
    before = {site: worker_of(site, (0, 1, 2, 3)) for site in sites}
    assert all(400 < share < 600 for share in Counter(before.values()).values())
    moved = {site for site in sites if worker_of(site, (0, 1, 3)) != before[site]}
    assert moved == {site for site in sites if before[site] == 2}
