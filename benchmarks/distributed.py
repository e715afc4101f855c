"""Two Ray nodes and a PostgreSQL server, for benchmarks that run under `scripts/isolated`."""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "scripts"))

from postgres import Postgres
from ray_cluster import CPUS, NODES, NotIsolatedError, ray_cluster, require_isolation

SEATS = NODES * CPUS * 2  # a worker takes half a CPU


@dataclass(frozen=True)
class Cluster:
    postgres: Postgres
    address: str

    def flags(self, workers):
        """For the crawl of a new workspace, which needs a database of its own."""
        return ["--database", self.postgres.new_database(), *self.ray_flags(workers)]

    def ray_flags(self, workers):
        """Without workers, the command itself fetches."""
        return ["--ray", self.address, "--workers", workers] if workers else []


@contextmanager
def cluster(most_workers):
    if most_workers > SEATS:
        sys.exit(f"The nodes have room for {SEATS} workers, not {most_workers}.")
    try:
        require_isolation()
    except NotIsolatedError as error:
        sys.exit(str(error))
    with Postgres() as postgres, ray_cluster() as nodes:
        yield Cluster(postgres, nodes.address)
