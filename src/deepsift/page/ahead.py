"""Reading a page in another process, which sends back its `Dom` with what it read and no tree."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from deepsift.page.records import Paths, records_by_twin
from deepsift.page.tree import Dom


class Errand(NamedTuple):
    parse: Callable[[], Dom]
    readers: Sequence[Callable[[Dom], object]]
    paths: Paths  # of its site's records

    def run(self) -> Dom:
        dom = self.parse()
        for reader in self.readers:
            dom.read(reader)
        dom.read(records_by_twin, self.paths)
        return dom
