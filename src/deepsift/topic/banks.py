"""A bank as a topic's judge, in place of the one that learns during the crawl."""

import logging
from collections.abc import Sequence

from deepsift.compress.bank import Bank
from deepsift.compress.prediction import UNKNOWN
from deepsift.errors import InputError

# Labels that plainly mean "not what we look for".
OFF_TOPIC = frozenset("irrelevant off-topic negative ham other legit legitimate benign".split())

log = logging.getLogger(__name__)


def bank_scores(bank: Bank, labels: Sequence[str], texts: Sequence[str]) -> list[float]:
    """The probability that each text has one of `labels`."""
    return list((bank.probabilities(texts) @ [label in labels for label in bank.labels]).tolist())


def wanted_labels(
    bank: Bank, given: Sequence[str], topic: str, keywords: Sequence[str]
) -> list[str]:
    """Which of a bank's labels are on topic."""
    choice = f"with --bank-label. The bank has: {', '.join(bank.labels)}."
    if given:
        if unknown := set(given) - set(bank.labels):
            raise InputError(f"There is no label {min(unknown)!r}. Name another {choice}")
        return list(given)
    if topic in bank.labels:
        return [topic]
    wanted = [label for label in bank.labels if label.casefold() not in OFF_TOPIC]
    if 0 < len(wanted) < len(bank.labels):
        return wanted
    if keywords and (label := bank.classify([" ".join(keywords)])[0].label) != UNKNOWN:
        log.warning("The keywords suggest that %r is on topic. If not, say so %s", label, choice)
        return [label]
    raise InputError(f"Say which label is on topic {choice}")
