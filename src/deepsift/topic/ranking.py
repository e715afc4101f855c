"""Which lead to fetch next: a prior from its evidence, corrected by how its like turned out."""

import math
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import lsqr

from deepsift.text.urls import host_of
from deepsift.topic.judge import Judge
from deepsift.topic.leads import Lead
from deepsift.topic.reading import Reader
from deepsift.topic.vectors import Floats

TRAITS = 2**16
_CAUTION = 2.5  # about the square root of how many fetches it takes to believe in a trait
_VARIABLE = re.compile(r"[^/?&=.]*[\d%-][^/?&=.]*")


@dataclass(frozen=True)
class Ranker:
    judge: Judge = field(default_factory=Judge)
    scores: Mapping[int, float] = field(default_factory=dict)  # the latest, of fetched pages
    lessons: Floats = field(default_factory=lambda: np.zeros(TRAITS))  # a correction a trait

    def priorities(self, leads: Sequence[Lead], reader: Reader) -> Floats:
        return np.asarray(self._priors(leads, reader) + _traits(leads) @ self.lessons)

    def taught(self, leads: Sequence[Lead], gains: Floats, reader: Reader) -> "Ranker":
        """A ranker that knows what fetching each of `leads` gained, from 0 to 1."""
        surprise = gains - np.clip(self._priors(leads, reader), 0, 1)
        lessons = lsqr(_traits(leads), surprise - surprise.mean(), damp=_CAUTION, iter_lim=15)[0]
        return replace(self, lessons=lessons)

    def promise(self, cue: str, reader: Reader) -> float:
        """How much an anchor or a snippet sounds like the topic, from -1 to 1."""
        return math.tanh(self.judge.likeness(reader.cue(cue)))

    def _priors(self, leads: Sequence[Lead], reader: Reader) -> Floats:
        return np.array([self._prior(lead, reader) for lead in leads])

    def _prior(self, lead: Lead, reader: Reader) -> float:
        if lead.trial is not None:
            return lead.hope
        support = sum(self.scores.get(page, then) for page, then in lead.sources.items())
        mean = (support + 0.1) / (len(lead.sources) + 1) * (0.5 if lead.aside else 1)
        mean = 0.5 if lead.via == "result" else mean
        cue = lead.cue or unquote(lead.url.split("/", 3)[3])
        return 0.6 * (mean + self.promise(cue, reader) + 0.3 * math.log1p(lead.listed))


def _traits(leads: Sequence[Lead]) -> csr_array:
    """Each lead's site, way of discovery, shape of URL and wording, as a row of ones."""
    rows = [
        (
            f"site {host_of(lead.url)}",
            f"via {lead.via}",
            f"shape {_VARIABLE.sub('*', lead.url.split('/', 3)[3])}",
            f"cue {lead.cue or lead.url}",
        )
        for lead in leads
    ]
    columns = [zlib.crc32(trait.encode()) % TRAITS for row in rows for trait in row]
    ends = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns)), columns, ends), shape=(len(leads), TRAITS))
