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
_SERVER_GONE = (502, 503, 504, *range(520, 531))  # said of a whole site, by what stands before it
_FRILLS = re.compile(r"^https?://(www\.)?|/$")


def begin(tx: Transaction, topic: int, budget: int) -> None:
    """Queue the rechecks. What the topic had before it was first watched is not news."""
    if not checks.is_watched(tx, topic):
        checks.introduce(tx, topic)
    checks.queue(tx, topic, min(math.ceil(budget * _SHARE), max(budget - 1, 1), budget))


def mark_new(tx: Transaction, topic: int) -> None:
    marks.add(tx, topic, [Mark(id, "new") for id in checks.introduce(tx, topic)])


def conclude(tx: Transaction, topic: int, started: float | None = None) -> str | None:
    """Mark what is down or unchecked. Returns the symptom if our own network seems to be.

    Only now is it known where redirects end, and whether any site could be reached.
    `started` is when the round began for its first topic.
    """
    troubles = checks.troubles(tx, topic)
    silent = [each for each in troubles if _is_silent(each)]
    is_outage = bool(silent) and _is_outage(tx, troubles, silent, started)
    told = [a for a in troubles if a.is_on_topic and not (is_outage and _is_silent(a))]
    down = [each for each in told if _is_down(tx, topic, each)]
    unchecked = [a for a in told if _is_barred(a) and not (a.was_unchecked or a.was_down)]
    checks.close(tx, [each.id for each in troubles])
    checks.close(tx, [each.id for each in down], down=True)
    marks.add(tx, topic, [Mark(a.id, "down", _cause(a)) for a in down if not a.was_down])
    marks.add(tx, topic, [Mark(a.id, "unchecked", a.reason) for a in unchecked])
    is_news = is_outage and not all(each.was_down or not each.is_on_topic for each in silent)
    return _cause(silent[0]) if is_news else None


def _is_outage(
    tx: Transaction, troubles: list[Trouble], silent: list[Trouble], started: float | None
) -> bool:
    """A refusal or an error proves a network, as an answer does."""
    if any(_status(each) or _cause(each) == "connection refused" for each in troubles):
        return False
    since = min(each.checked_at for each in silent)
    if len({site_of_url(each.url) for each in silent if not each.was_down}) > 1:
        return not checks.was_answered(tx, since)
    # One site may be all that the topic has, so other topics or the kind of failure must tell.
    is_unknown = all(_cause(each) == "unknown host" for each in silent)
    return not (is_unknown or checks.was_answered(tx, started or since))


def _status(trouble: Trouble) -> int | None:
    of_rules = re.fullmatch(rf"{_NO_RULES}HTTP (\d+)", trouble.reason)
    return int(of_rules[1]) if of_rules else trouble.status


def _is_barred(trouble: Trouble) -> bool:
    """Whether we may not ask for the page, which shows nothing either way."""
    status = _status(trouble)
    if trouble.reason.startswith(_NO_RULES):
        return status is not None and status not in _SERVER_GONE
    return trouble.state == "skipped" or status == 429


def _is_silent(trouble: Trouble) -> bool:
    return _status(trouble) is None and not _is_barred(trouble)


def _is_down(tx: Transaction, topic: int, trouble: Trouble) -> bool:
    if trouble.state == "redirected":
        end = paths.destination(tx, topic, trouble.reason.removeprefix(REDIRECTS_TO))
        has_moved = end is not None and end.state in ("fetched", "queued")
        return not (end and has_moved and _bare(end.lead.url) == _bare(trouble.url))
    return trouble.state != "fetched" and not _is_barred(trouble)


def _bare(url: str) -> str:
    return _FRILLS.sub("", url)


def _cause(trouble: Trouble) -> str:
    return trouble.reason if _status(trouble) else trouble.reason.removeprefix(_NO_RULES)
