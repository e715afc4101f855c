"""The form that creates a topic or changes it."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Annotated, Any, cast

from fastapi import APIRouter, Depends, Request, Response

from deepsift.errors import InputError
from deepsift.inputs.lists import typed_keywords, typed_seeds
from deepsift.options import CrawlOptions
from deepsift.web.pages import fields
from deepsift.web.pages.screens import attempt, go, show, topic_names, workspace
from deepsift.workspace.options import Options

router = APIRouter()
_LISTS, _SWITCHES = ("engines", "allow_net"), ("forms", "semantic")
_CHOICES = ("scope", "keep", "strategy", "render")
_WHOLE = {"budget": "The budget for sites", "engine_budget": "The budget for engines"}
_SECONDS = {"delay": "The delay", "timeout": "The timeout"}


async def _typed(request: Request) -> dict[str, str]:
    async with request.form() as form:
        return {name: value for name, value in form.items() if isinstance(value, str)}


@router.get("/settings")
def form(request: Request, topic: str = "") -> Response:
    return _form(request, topic, {})


@router.post("/settings")
def save(
    request: Request, typed: Annotated[dict[str, str], Depends(_typed)], topic: str = ""
) -> Response:
    name = topic or typed.get("name", "").strip()
    with attempt(request, "settings") as outcome:
        if not topic and name in topic_names(request):
            raise InputError(f"There is a topic {name!r} already. Choose another name.")
        save = request.app.state.crawls.start if "start" in typed else workspace(request).configure
        save(name, **_options(typed))
    return _form(request, topic, typed) if outcome.error else go("/topic", topic=name)


def _form(request: Request, topic: str, typed: Mapping[str, str]) -> Response:
    settings = workspace(request).settings(topic) if topic else asdict(CrawlOptions())
    values = {**_as_typed(settings), **typed}
    return show(request, "settings", topic, values=values, seeds=settings["seeds"])


def _as_typed(settings: Mapping[str, Any]) -> dict[str, str]:
    return {
        **dict.fromkeys(("name", "keywords", "seeds"), ""),
        **{name: "\n".join(settings[name]) for name in _LISTS},
        **{name: "on" if settings[name] else "off" for name in _SWITCHES},
        **{
            name: str(settings[name]).removesuffix(".0") for name in (*_CHOICES, *_WHOLE, *_SECONDS)
        },
        "proxy": settings["proxy"] or "",
    }


def _options(typed: Mapping[str, str]) -> Options:
    read = {name: _option(name, text.strip()) for name, text in typed.items()}
    return cast(Options, {name: value for name, value in read.items() if value is not None})


def _option(name: str, text: str) -> object:
    """None for a field that sets nothing."""
    if name in _LISTS:
        return fields.lines(text)
    if name == "keywords" and text:
        return typed_keywords(text)
    if name == "seeds" and text:
        return {seed.url: seed.weight for seed in typed_seeds(text)}
    if name in _SWITCHES:
        return text == "on"
    if name in _WHOLE:
        return fields.whole_number(text, _WHOLE[name])
    if name in _SECONDS:
        return fields.number(text, _SECONDS[name])
    return text if name in ("proxy", *_CHOICES) else None
