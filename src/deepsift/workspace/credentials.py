"""The secrets among a topic's settings: keys in URLs, and the proxy's password."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from deepsift.engines.secrets import (
    HIDDEN,
    UnsetVariableError,
    expand,
    secrets_of,
    values_in,
    without_password,
    without_secrets,
)
from deepsift.engines.spec import parse_engine, refuse_password
from deepsift.errors import InputError
from deepsift.net.guard import Guard
from deepsift.net.routes import Router
from deepsift.options import SECRET, CrawlOptions

_CURE = "To be asked no more, write ${DEEPSIFT_SECRET_NAME} in its place and set that variable."
_HIDE = {"parameters": without_secrets, "password": without_password}
_LOST = {
    "parameters": "A URL among this topic's {name} holds what may be a key, which is never stored.",
    "password": "This topic uses a {name}, and its password is never stored.",
}


def shown(stored: Mapping[str, Any]) -> dict[str, Any]:
    """An old workspace may hold keys in clear, so stored settings are hidden too."""
    settings = CrawlOptions().stored() | dict(stored)  # it may be older than an option
    return settings | _rewritten(settings, _hidden)


def shown_failures(failures: Mapping[str, str], stored: Mapping[str, Any]) -> dict[str, str]:
    if not failures:
        return {}
    secrets = secrets_of(each for each in stored["engines"] if without_secrets(each) != each)
    return {secrets.hide(name): secrets.hide_in_message(why) for name, why in failures.items()}


def to_store(settings: CrawlOptions, stored: Mapping[str, Any]) -> dict[str, Any]:
    """No secret is added. One that an old workspace holds stays, or its watch would stop."""
    held, values = stored.get("engines", ()), settings.stored()
    return values | _rewritten(
        values, lambda name, url: url if name == "engines" and url in held else _hidden(name, url)
    )


def restored(settings: CrawlOptions, old: CrawlOptions) -> CrawlOptions:
    """An engine that comes back just as it was shown is the stored one."""
    left = list(old.engines)

    def restore(engine: str) -> str:
        for each in left:
            if without_secrets(each).strip() == engine.strip():
                left.remove(each)
                return each
        return engine

    return settings.changed({"engines": map(restore, settings.engines)})


def check(settings: CrawlOptions) -> None:
    """A variable need not be set yet: another process may be the one to crawl."""
    for name, url in _urls(settings.stored()):
        if HIDDEN in url:
            lost, flag = _LOST[str(SECRET[name].secret)].format(name=name), SECRET[name].flags[0]
            raise InputError(f"{lost} Give {flag} again, or {flag} '' to go without. {_CURE}")
    guard = Guard(settings.allow_net)
    with suppress(UnsetVariableError):
        Router(guard, settings.proxy and expand(settings.proxy), ())
    for engine in settings.engines:
        with suppress(UnsetVariableError):
            parse_engine(engine)
    for source in settings.sources:
        refuse_password("source's", source.partition("=")[2].strip())


def check_variables(settings: Mapping[str, Any]) -> None:
    for _, url in _urls(settings):
        values_in(url)


def in_use(settings: CrawlOptions) -> CrawlOptions:
    """With the proxy filled in, so that workers on other nodes need no variable.

    Engines stay as written until they are opened, as their labels must name no value.
    """
    check_variables(settings.stored())
    return settings.model_copy(update={"proxy": settings.proxy and expand(settings.proxy)})


def _hidden(name: str, url: str) -> str:
    return _HIDE[str(SECRET[name].secret)](url)


def _urls(settings: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Each URL that may hold a secret, after its option's name."""
    for name, option in SECRET.items():
        yield from (
            (name, url) for url in (settings[name] if option.repeats else [settings[name] or ""])
        )


def _rewritten(settings: Mapping[str, Any], change: Callable[[str, str], str]) -> dict[str, Any]:
    return {
        name: [change(name, url) for url in settings[name]]
        if option.repeats
        else settings[name] and change(name, settings[name])
        for name, option in SECRET.items()
    }
