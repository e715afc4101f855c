"""These tests start Ray, so they run only under `scripts/isolated`: `make test-cluster`."""

import pytest
from ray_cluster import isolation_faults, ray_cluster

collect_ignore_glob = ["*"] if isolation_faults() else []


@pytest.fixture(scope="session")
def nodes():
    with ray_cluster() as cluster:
        yield cluster
