"""Deleting and retention. Each needs a ticked box, since neither can be undone."""

from datetime import timedelta

from fastapi import APIRouter, Request, Response

from deepsift.errors import InputError
from deepsift.report.rows import counted
from deepsift.web.pages import fields
from deepsift.web.pages.screens import Field, attempt, show, workspace
from deepsift.web.pages.sites import sites
from deepsift.web.pages.topics import home
from deepsift.workspace.rows.watching import Removal

router = APIRouter()
_OLDEST = 36_500  # days


@router.get("/delete")
def ask(request: Request, topic: str, site: str = "") -> Response:
    found = [each for each in workspace(request).sites(topic) if site in ("", each.site)]
    return show(request, "delete", topic, site=site, sites=found)


@router.post("/delete")
def delete(request: Request, topic: str, site: str = "", sure: Field = "") -> Response:
    with attempt(request, "delete") as outcome:
        _check_sure(sure)
        outcome.notice = _account(workspace(request).delete(topic, site=site or None))
    if outcome.error:
        return ask(request, topic, site)
    return sites(request, topic) if site else home(request)


@router.get("/retention")
def retention(request: Request) -> Response:
    return show(request, "retention")


@router.post("/retention")
def prune(request: Request, days: Field = "", megabytes: Field = "", sure: Field = "") -> Response:
    with attempt(request, "retention", days=days, megabytes=megabytes) as outcome:
        if not (days or megabytes):
            raise InputError("Give an age, a size or both.")
        age = timedelta(min(fields.number(days, "The age"), _OLDEST)) if days else None
        size = int(fields.number(megabytes, "The size") * 1e6) if megabytes else None
        _check_sure(sure)
        outcome.notice = _account(workspace(request).prune(older_than=age, max_bytes=size))
    return retention(request)


def _check_sure(sure: str) -> None:
    if not sure:
        raise InputError("Nothing was removed. Tick the box to confirm.")


def _account(removal: Removal) -> str:
    return f"Removed {counted(removal.pages, 'page')} and freed {removal.bytes / 1e6:,.1f} MB."
