"""Verifying and repairing a workspace."""

from deepsift.results import Fault
from deepsift.store.upkeep import inspecting, repairing
from deepsift.store.upkeep.inspecting import Finding
from deepsift.workspace.base import Base


class Checking(Base):
    def check(self, *, repair: bool = False) -> list[Fault]:
        """What is wrong with the database, the archive and the index. Crawls may run meanwhile.

        `repair` rebuilds the index, clears what killed commands left, and queues the pages whose
        copies are lost.
        """
        store = self._store()
        with store.database.upkeep() if repair else store.database.without_upkeep():
            found = left = inspecting.findings(store)
            if repair and not store.database.damage():
                repairing.repair(store, found)
                left = inspecting.findings(store) if found else []
        unmended = set(left)
        return [_fault(a, repaired=a not in unmended) for a in dict.fromkeys([*found, *left])]


def _fault(found: Finding, *, repaired: bool) -> Fault:
    return Fault(part=found.part, where=found.where, problem=found.problem, repaired=repaired)
