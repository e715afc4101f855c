"""A topic's sites: verdicts on them, and exclusions."""

from fastapi import APIRouter, Request, Response, UploadFile

from deepsift.errors import InputError
from deepsift.inputs.lists import parse_domain, read_domains, typed_domains
from deepsift.report.rows import counted
from deepsift.text.urls import defang
from deepsift.topic.overrides import VerdictValue
from deepsift.web.pages import fields
from deepsift.web.pages.reviewing import give_verdict
from deepsift.web.pages.screens import Field, PageNumber, attempt, sheet, show, workspace

router = APIRouter(prefix="/sites")


@router.get("")
def sites(request: Request, topic: str, page: PageNumber = 1) -> Response:
    found, settings = workspace(request).sites(topic), workspace(request).settings(topic)
    return show(request, "sites", topic, sheet=sheet(found, page), excluded=settings["exclude"])


@router.post("/verdict")
def judge(
    request: Request,
    topic: str,
    site: str,
    verdict: VerdictValue,
    note: Field = "",
    page: PageNumber = 1,
) -> Response:
    give_verdict(request, topic, verdict, "", site, note)
    return sites(request, topic, page)


@router.post("/exclude")
def exclude(
    request: Request,
    topic: str,
    domain: Field = "",
    file: UploadFile | None = None,
    page: PageNumber = 1,
) -> Response:
    with attempt(request, "exclude", domain=domain) as outcome:
        if not (domains := [*typed_domains(domain), *_uploaded(file)]):
            raise InputError("Type a domain, or choose a file that lists some.")
        workspace(request).exclude(topic, domains)
        outcome.notice = f"Excluded {counted(len(domains), 'domain')}."
    return sites(request, topic, page)


@router.post("/include")
def let_back_in(request: Request, topic: str, domain: Field = "", page: PageNumber = 1) -> Response:
    with attempt(request, "exclude", domain=domain) as outcome:
        workspace(request).exclude(topic, [domain], undo=True)
        outcome.notice = f"{defang(parse_domain(domain))} is back in."
    return sites(request, topic, page)


def _uploaded(file: UploadFile | None) -> list[str]:
    if not (file and file.filename):
        return []
    return fields.read_as_file(read_domains, file.file.read(), file.filename)
