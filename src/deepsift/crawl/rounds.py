"""The start and the end of a watch's round. In between it is an ordinary crawl."""

import math
import re

from deepsift.store import checks, marks, paths
from deepsift.store.checks import Trouble
from deepsift.store.database import Transaction
from deepsift.store.frontier import REDIRECTS_TO
from deepsift.store.marks import Mark
from deepsift.text.urls import site_of_url

_SHARE = 0.75  # of the budget, the most that rechecks get
_NO_RULES = "robots.txt: "  # starts the reason of a URL whose host gave no answer at all
_NOT_THE_PAGES_FAULT = ("HTTP 429", "HTTP 407", "check --proxy")
_NEEDS_A_NETWORK = ("connection refused", "unknown host", "HTTP 5")
_FRILLS = re.compile(r"^https?://(www\.)?|/$")


def begin(tx: Transaction, topic: int, budget: int) -> None:
    """Queue the rechecks. What the topic had before it was first watched is not news."""
    if not checks.is_watched(tx, topic):
        checks.introduce(tx, topic)
    checks.queue(tx, topic, min(math.ceil(budget * _SHARE), max(budget - 1, 1), budget))


def mark_new(tx: Transaction, topic: int) -> None:
    marks.add(tx, topic, [Mark(id, "new") for id in checks.introduce(tx, topic)])


def conclude(tx: Transaction, topic: int, started: float | None = None) -> str | None:
    """Mark the pages that are down. Returns the symptom if our own network seems to be.

    Only now is it known where redirects end, and whether any site could be reached.
    `started` is when the round began for its first topic.
    """
    troubles = checks.troubles(tx, topic)
    silent = [each for each in troubles if each.is_silent and _is_failure(each)]
    is_outage = bool(silent) and _is_outage(tx, topic, silent, started)
    down = [
        each
        for each in troubles
        if each.is_on_topic and not (each.is_silent and is_outage) and _is_down(tx, topic, each)
    ]
    checks.close(tx, [each.id for each in troubles])
    checks.close(tx, [each.id for each in down], down=True)
    marks.add(tx, topic, [Mark(a.id, "down", _cause(a)) for a in down if not a.was_down])
    is_news = is_outage and not all(each.was_down or not each.is_on_topic for each in silent)
    return _cause(silent[0]) if is_news else None


def _is_outage(tx: Transaction, topic: int, silent: list[Trouble], started: float | None) -> bool:
    since = min(each.checked_at for each in silent)
    if len({site_of_url(each.url) for each in silent if not each.was_down}) > 1:
        return not checks.was_answered(tx, since, topic)
    # One site may be all that the topic has, so other topics or the kind of failure must tell.
    is_refusal = all(_cause(each).startswith(_NEEDS_A_NETWORK) for each in silent)
    return not (is_refusal or checks.was_answered(tx, started or since))


def _is_failure(trouble: Trouble) -> bool:
    """A page that we may not ask for is not down."""
    return trouble.state == "failed" or trouble.reason.startswith(_NO_RULES)


def _is_down(tx: Transaction, topic: int, trouble: Trouble) -> bool:
    if trouble.state == "redirected":
        end = paths.destination(tx, topic, trouble.reason.removeprefix(REDIRECTS_TO))
        has_moved = end is not None and end.state in ("fetched", "queued")
        return not (end and has_moved and _bare(end.lead.url) == _bare(trouble.url))
    return _is_failure(trouble) and not trouble.reason.endswith(_NOT_THE_PAGES_FAULT)


def _bare(url: str) -> str:
    return _FRILLS.sub("", url)


def _cause(trouble: Trouble) -> str:
    return trouble.reason.removeprefix(_NO_RULES)
