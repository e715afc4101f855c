"""What programs may rely on is listed in public_names.txt. A line there must never go or change.

After an addition: python tests/test_public_names.py > tests/public_names.txt
"""

import inspect
import re
from dataclasses import asdict, fields, is_dataclass
from datetime import UTC, datetime
from enum import EnumType
from pathlib import Path
from types import NoneType, UnionType
from typing import Literal, Union, Unpack, get_args, get_origin, get_type_hints

from typer.main import get_command

import deepsift
from deepsift import cli
from deepsift.options import CrawlOptions
from deepsift.report.digest import digest_of
from deepsift.web import reference
from deepsift.web.app import create_app

LISTING = Path(__file__).with_name("public_names.txt")
# Every other command prints rows that Python has too.
ROWS = {
    "classify": cli.classifying.Classified,
    "classify --explain": cli.classifying.Explained,
    "cluster": cli.clustering.Member,
    "extract": cli.extracting._Row,
    "language": cli.identifying._Identified,
    "verify": cli.identifying._Verified,
}


def spelt(kind):
    """A type, without the modules and the other details that vary between Pythons."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType, Literal):
        return " | ".join(map(repr if origin is Literal else spelt, parts))
    if isinstance(kind, EnumType):
        return " | ".join(repr(each.value) for each in kind)
    if isinstance(kind, list):
        return f"[{', '.join(map(spelt, kind))}]"
    if origin:
        name = origin.__name__
        return "ndarray" if name.lower() == "ndarray" else f"{name}{spelt(list(parts))}"
    return "None" if kind in (None, NoneType) else getattr(kind, "__name__", "...")


def function_lines(name, function):
    """What is required stands on the first line, so that a new requirement changes that line."""
    hints, required, optional = get_type_hints(function), [], []
    given = (a for a in inspect.signature(function).parameters.values() if a.name != "self")
    for place, each in enumerate(given, 1):
        kind = hints[each.name]
        if get_origin(kind) is Unpack:
            options = get_type_hints(get_args(kind)[0])
            optional += [f"*, {key}: {spelt(value)}" for key, value in options.items()]
        elif each.default is each.empty:
            required.append(f"{'*, ' * (each.kind is each.KEYWORD_ONLY)}{each.name}: {spelt(kind)}")
        else:
            mark = "*" if each.kind is each.KEYWORD_ONLY else f"#{place}"
            optional.append(f"{mark}, {each.name}: {spelt(kind)} = {each.default!r}")
    yield f"{name}({', '.join(required)}) -> {spelt(hints['return'])}"
    yield from (f"{name}({each})" for each in optional)


def member_lines(name, instance):
    for member in (a for a in dir(instance) if not a.startswith("_")):
        is_method = callable(getattr(instance, member))
        title = f"{name}.{member}"
        yield from function_lines(title, getattr(instance, member)) if is_method else [title]


def python_lines():
    instances = {
        "Workspace": deepsift.Workspace("unused"),
        "Bank": deepsift.Bank.train([("a free prize", "spam"), ("see you at dinner", "ham")]),
    }
    yield from function_lines("Workspace", deepsift.Workspace.__init__)
    for name in deepsift.__all__:
        thing = getattr(deepsift, name)
        if is_dataclass(thing):
            for place, (field, kind) in enumerate(get_type_hints(thing).items(), 1):
                yield f"{name} #{place} {field}: {spelt(kind)}"
        elif inspect.isfunction(thing):
            yield from function_lines(name, thing)
        elif issubclass(thing, Exception):
            yield f"class {name}({thing.__base__.__name__})"
        else:
            yield from member_lines(name, instances.get(name, thing))
    yield from (f"Workspace.settings()[{each.name!r}]" for each in fields(CrawlOptions))


def is_option(parameter):
    return parameter.opts[0].startswith("-")


def command_lines():
    program = get_command(cli.app)
    yield from (f"deepsift {each.opts[0]}" for each in program.params)
    for name, command in program.commands.items():
        needed = [a.opts[0] if is_option(a) else a.metavar for a in command.params if a.required]
        yield " ".join(["deepsift", name, *needed])
        hints = get_type_hints(command.callback)
        for place, each in enumerate(command.params, 1):
            words = each.opts + each.secondary_opts if is_option(each) else [f"#{place}"]
            value = spelt(hints[each.name]).removesuffix(" | None")
            default = f" = {each.default}" if each.default else ""
            yield from (f"deepsift {name} {word}: {value}{default}" for word in words)
    for name, row in ROWS.items():
        yield from (f"deepsift {name} -> #{n} {a.name}" for n, a in enumerate(fields(row), 1))


def route_lines():
    schema = create_app(deepsift.Workspace("unused")).openapi()
    shapes = {a: reference._fields(b) for a, b in schema["components"]["schemas"].items()}
    for route in reference._routes(schema):
        name, body = f"{route.method} {route.path}", shapes.get(route.body.split(" |")[0], [])
        needed = [each.name for each in route.parameters + body if each.default == "required"]
        yield f"{name} ({', '.join(needed)}) {route.body or 'no body'} -> {route.answer}"
        yield from (f"{name}?{a.name}: {a.type} ({a.default})" for a in route.parameters)
    for name, shape in shapes.items():
        yield from (f"json {name}.{each.name}: {each.type}" for each in shape)


def other_lines():
    now = datetime.now(UTC)
    change = deepsift.Change(topic="", url="", title="", kind="new", detail="", seen_at=now)
    digest = asdict(digest_of([change]))
    yield from (f"webhook {key}" for key in digest)
    yield from (f"webhook changes.{key}" for key in digest["changes"][0])
    source = "".join(a.read_text("utf-8") for a in Path(deepsift.__file__).parent.rglob("*.py"))
    yield from (f"${name}" for name in sorted(set(re.findall(r'"(DEEPSIFT_\w+)"', source))))


def surface():
    return [*python_lines(), *command_lines(), *route_lines(), *other_lines()]


def test_nothing_public_has_gone_or_changed():
    assert sorted(set(LISTING.read_text("utf-8").splitlines()) - set(surface())) == []


def test_everything_public_is_listed():
    assert sorted(set(surface()) - set(LISTING.read_text("utf-8").splitlines())) == []


def test_the_manual_has_every_python_name():
    manual = (Path(__file__).parents[1] / "docs/python.md").read_text(encoding="utf-8")
    methods = [name for name in dir(deepsift.Workspace) if not name.startswith("_")]
    assert [name for name in deepsift.__all__ + methods if f"`{name}" not in manual] == []


if __name__ == "__main__":
    print(*surface(), sep="\n")
