"""Which pages must go for a reported site to be down. On a hacked site, only the planted ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from deepsift.page.parse import Page
from deepsift.sites.injection import is_injected
from deepsift.sites.state import is_front
from deepsift.store import subjects, verdicts, witnesses
from deepsift.store.db.database import Transaction
from deepsift.store.witnesses import Witness
from deepsift.text.fold import fold
from deepsift.topic.judge import KEEP
from deepsift.topic.matching import Pattern


@dataclass(frozen=True, slots=True)
class SiteWitnesses:
    pages: Sequence[Witness]  # the most telling first
    is_hacked: bool = False
    cleaned: frozenset[int] = frozenset()  # pages that are still there, without what was planted


class WitnessChooser:
    def __init__(self, tx: Transaction, topic: int) -> None:
        self._tx, self._topic, self._labels = tx, topic, verdicts.labels(tx, topic)
        words = subjects.keywords(tx, topic)
        self._patterns = [Pattern(each.word) for each in words if each.state == "accepted"]

    def of(self, site: str) -> SiteWitnesses:
        known = witnesses.of_site(self._tx, self._topic, site)
        label = self._labels.get(site)
        if label == "hacked" or (label is None and self._was_injected(known)):
            return self._planted(known)
        return SiteWitnesses(_telling(known))

    def _was_injected(self, known: Sequence[Witness]) -> bool:
        """Earlier versions count, or a site would cease to be hacked just when it is cleaned."""
        ids = witnesses.once_planted(self._tx, [a.id for a in known if a.score is not None])
        versions = (page for each in witnesses.versions(self._tx, ids).values() for page in each)
        return any(is_injected(a.title, a.text, a.source, self._patterns) for a in versions)

    def _planted(self, known: Sequence[Witness]) -> SiteWitnesses:
        """A verdict on the site keeps its owner's pages too, so being kept tells little."""
        histories = witnesses.versions(self._tx, [a.id for a in known if a.score is not None])
        taints = {id: self._taints(history) for id, history in histories.items()}
        cleaned = frozenset(id for id, each in taints.items() if any(each) and not each[-1])
        injected = {id for id, each in histories.items() if any(a.source.planted for a in each)}
        tainted = [each for each in known if any(taints.get(each.id, ()))]
        inner = [each for each in known if not is_front(each.url)]
        chosen = (
            [each for each in known if each.is_judged]
            or [a for a in tainted if a.id in cleaned or a.id in injected or _scores(a)]
            or [each for each in inner if each.is_given]
            or _telling([each for each in inner if each.score is not None] or known)
        )
        return SiteWitnesses(chosen, is_hacked=True, cleaned=cleaned)

    def _taints(self, history: Sequence[Page]) -> list[bool]:
        """Whether each version has the planted part or, if none ever had one, a keyword."""
        if any(page.source.planted for page in history):
            return [bool(page.source.planted) for page in history]
        texts = (fold(f"{page.title}\n{page.text}") for page in history)
        return [any(pattern.count(text) for pattern in self._patterns) for text in texts]


def _scores(page: Witness) -> bool:
    return (page.score or 0) >= KEEP


def _telling(known: Sequence[Witness]) -> list[Witness]:
    stored = [each for each in known if each.score is not None]
    chosen = (
        [each for each in stored if each.is_judged or _scores(each)]
        or [each for each in stored if each.is_on_topic]
        or stored
        or [each for each in known if each.is_given]
        or known[:1]
    )
    return sorted(chosen, key=lambda a: (not is_front(a.url), not a.is_judged, not a.is_given))
