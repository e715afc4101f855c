"""The secrets among a topic's settings: keys in engines' URLs, and the proxy's password."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from deepsift.engines.parameters import secrets_of, without_password, without_secrets
from deepsift.engines.secrets import HIDDEN
from deepsift.engines.spec import parse_engine, refuse_password
from deepsift.engines.variables import UnsetVariableError, expand, values_in
from deepsift.errors import InputError
from deepsift.net.guard import Guard
from deepsift.net.routes import Router
from deepsift.options import CrawlOptions

_CURE = "To be asked no more, write ${DEEPSIFT_SECRET_NAME} in its place and set that variable."


def shown(stored: Mapping[str, Any]) -> dict[str, Any]:
    """An old workspace may hold keys in clear, so stored settings are hidden too."""
    engines, proxy = stored["engines"], stored["proxy"]
    return {
        **stored,
        "engines": list(map(without_secrets, engines)),
        "proxy": proxy and without_password(proxy),
        "sources": list(map(without_secrets, stored.get("sources", ()))),
    }


def shown_failures(failures: Mapping[str, str], stored: Mapping[str, Any]) -> dict[str, str]:
    if not failures:
        return {}
    secrets = secrets_of(each for each in stored["engines"] if without_secrets(each) != each)
    return {secrets.hide(name): secrets.hide_in_message(why) for name, why in failures.items()}


def to_store(settings: CrawlOptions, stored: Mapping[str, Any]) -> dict[str, Any]:
    """No secret is added. One that an old workspace holds stays, or its watch would stop."""
    held = stored.get("engines", ())
    engines = [each if each in held else without_secrets(each) for each in settings.engines]
    return shown(asdict(settings)) | {"engines": engines}


def restored(engines: Iterable[str], stored: Iterable[str]) -> list[str]:
    """An engine that comes back just as it was shown is the stored one."""
    left = list(stored)

    def restore(engine: str) -> str:
        for each in left:
            if without_secrets(each).strip() == engine.strip():
                left.remove(each)
                return each
        return engine

    return list(map(restore, engines))


def check(settings: CrawlOptions) -> None:
    """A variable need not be set yet: another process may be the one to crawl."""
    if HIDDEN in (settings.proxy or ""):
        raise InputError(
            "This topic uses a proxy, and its password is never stored. "
            f"Give --proxy again, or --proxy '' to go without. {_CURE}"
        )
    guard = Guard(settings.allow_net)
    with suppress(UnsetVariableError):
        Router(guard, settings.proxy and expand(settings.proxy), ())
    for engine in settings.engines:
        if HIDDEN in engine:
            raise InputError(
                "An engine's URL in this topic holds what may be a key, which is never stored. "
                f"Give --engine again, or --engine '' to go without. {_CURE}"
            )
        with suppress(UnsetVariableError):
            parse_engine(engine)
    for source in settings.sources:
        if HIDDEN in source:
            raise InputError(
                "A source's URL in this topic holds what may be a key, which is never stored. "
                f"Give --source again, or --source '' to go without. {_CURE}"
            )
        refuse_password("source's", source.partition("=")[2].strip())


def check_variables(engines: Iterable[str], proxy: str | None) -> None:
    for text in (*engines, proxy or ""):
        values_in(text)


def in_use(settings: CrawlOptions) -> CrawlOptions:
    """With the proxy filled in, so that workers on other nodes need no variable.

    Engines stay as written until they are opened, as their labels must name no value.
    """
    check_variables([*settings.engines, *settings.sources], settings.proxy)
    return replace(settings, proxy=settings.proxy and expand(settings.proxy))
