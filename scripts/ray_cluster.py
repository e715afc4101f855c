"""Two Ray nodes on this machine, for tests and benchmarks that run under `scripts/isolated`."""

import os
import socket
from contextlib import contextmanager
from pathlib import Path

NODES, CPUS = 2, 2  # logical CPUs of a node, whatever the machine has
NODE = {
    "num_cpus": CPUS,
    "object_store_memory": 100 * 2**20,
    "include_dashboard": False,
    # At Ray's usual 15, a worker on a busy machine is starved while it holds the write lock.
    "env_vars": {"RAY_worker_niceness": "0"},
}
SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class NotIsolatedError(RuntimeError):
    pass


def isolation_faults():
    """Ray asks cloud metadata addresses and a public resolver, so it must have no way out."""
    faults = [f"{name} is a network interface" for _, name in socket.if_nameindex() if name != "lo"]
    faults += [f"{name} is not {a}" for name, a in SETTINGS.items() if os.environ.get(name) != a]
    if not (Path.home() / "ray_bootstrap_config.yaml").is_file():
        faults.append("HOME holds no ray_bootstrap_config.yaml")
    return faults


def require_isolation():
    if faults := isolation_faults():
        raise NotIsolatedError(
            f"Ray was not started: {'; '.join(faults)}. Put scripts/isolated before the command."
        )


@contextmanager
def ray_cluster():
    """Gives a `ray.cluster_utils.Cluster`, whose `address` is what `--ray` takes.

    The cluster wants a token. Only processes started from now on inherit the setting to send it.
    """
    require_isolation()
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        for _ in range(NODES):
            cluster.add_node(**NODE)
        yield cluster
    finally:
        cluster.shutdown()
