"""The form that creates a topic or changes it."""

from collections.abc import Mapping

from fastapi import APIRouter, Request, Response

from deepsift.errors import InputError
from deepsift.options import SERVED, CrawlOptions
from deepsift.web.pages import fields
from deepsift.web.pages.screens import attempt, go, show, topic_names, workspace

router = APIRouter()


@router.get("/settings")
def form(request: Request, topic: str = "") -> Response:
    return _form(request, topic, {})


@router.post("/settings")
def save(request: Request, typed: fields.Typed, topic: str = "") -> Response:
    name = topic or typed.get("name", "").strip()
    with attempt(request, "settings") as outcome:
        if not topic and name in topic_names(request):
            raise InputError(f"There is a topic {name!r} already. Choose another name.")
        save = request.app.state.crawls.start if "start" in typed else workspace(request).configure
        save(name, **fields.options(typed))
    return _form(request, topic, typed) if outcome.error else go("/topic", topic=name)


def _form(request: Request, topic: str, typed: Mapping[str, str]) -> Response:
    settings = workspace(request).settings(topic) if topic else CrawlOptions().stored()
    values = {name: "" if each.add else each.text(settings[name]) for name, each in SERVED.items()}
    values |= {"name": "", **typed}
    return show(request, "settings", topic, options=SERVED, values=values, seeds=settings["seeds"])
