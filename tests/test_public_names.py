"""What programs may rely on is listed in public_names.txt. No name there may go.

To pin what a release adds: python tests/test_public_names.py > tests/public_names.txt
"""

import inspect
import re
from dataclasses import asdict, fields, is_dataclass
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from typer.main import get_command

import deepsift
from deepsift import cli
from deepsift.report.digest import digest_of
from deepsift.web.app import create_app

LINES = Path(__file__).with_name("public_names.txt").read_text("utf-8").splitlines()
PINNED = {owner: names.split() for owner, _, names in (line.partition(":") for line in LINES)}
# Every other command prints rows that Python has too.
ROWS = {
    "classify": cli.classifying.Classified,
    "classify --explain": cli.classifying.Explained,
    "cluster": cli.clustering.Member,
    "extract": cli.extracting._Row,
    "language": cli.classifying.Classified,
    "verify": cli.classifying._Verified,
}
OPTIONS = {
    "keywords": ["tea"],
    "seeds": ["http://shop.test/"],
    "examples": [],
    "planner": [],
    "exclude": [],
    "engines": [],
    "allow_net": [],
    "proxy": None,
    "bank": None,
    "bank_labels": [],
    "form_model": None,
    "forms": True,
    "semantic": False,
    "budget": 0,
    "engine_budget": 0,
    "delay": 1,
    "timeout": 1,
    "scope": "any",
    "keep": "all",
    "strategy": "best",
    "render": "never",
}


def parameters(function):
    given = inspect.signature(function).parameters.values()
    return [each.name for each in given if each.kind is not each.VAR_KEYWORD]


def members(name, instance):
    found = {a: getattr(instance, a) for a in dir(instance) if not a.startswith("_")}
    yield name, list(found)
    yield from ((f"{name}.{a}()", parameters(b)) for a, b in found.items() if callable(b))


def python_names():
    instances = {
        "Workspace": deepsift.Workspace("unused"),
        "Bank": deepsift.Bank.train([("a free prize", "spam"), ("see you at dinner", "ham")]),
    }
    yield "Workspace()", parameters(deepsift.Workspace)
    for name in deepsift.__all__:
        thing = getattr(deepsift, name)
        if is_dataclass(thing):
            yield f"row {name}", [each.name for each in fields(thing)]
        elif inspect.isfunction(thing):
            yield f"{name}()", parameters(thing)
        elif issubclass(thing, Exception):
            yield f"error {name}", [each.__name__ for each in thing.__mro__[1:-2]]
        else:
            yield from members(name, instances.get(name, thing))
    with TemporaryDirectory() as folder, deepsift.Workspace(folder) as workspace:
        workspace.configure("t", **OPTIONS)  # so these are pinned too
        yield "settings", list(workspace.settings("t"))


def command_names():
    def flags(command):
        words = (word for each in command.params for word in each.opts + each.secondary_opts)
        return [word for word in words if word.startswith("-")]

    program = get_command(cli.app)
    yield "deepsift", flags(program)
    yield from ((f"deepsift {name}", flags(each)) for name, each in program.commands.items())
    yield from ((f"row of {name}", [a.name for a in fields(row)]) for name, row in ROWS.items())


def route_names():
    schema = create_app(deepsift.Workspace("unused")).openapi()

    def fields_in(message):
        shapes = re.findall(r"#/components/schemas/([\w-]+)", str(message))
        return [a for shape in shapes for a in schema["components"]["schemas"][shape]["properties"]]

    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            name, status = f"{method.upper()} {path}", min(operation["responses"])
            yield name, [each["name"] for each in operation.get("parameters", ())]
            if body := fields_in(operation.get("requestBody")):
                yield f"{name} takes", body
            yield f"{name} gives {status}", fields_in(operation["responses"][status])


def other_names():
    now = datetime.now(UTC)
    change = deepsift.Change(topic="", url="", title="", kind="new", detail="", seen_at=now)
    digest = asdict(digest_of([change]))
    yield "webhook", list(digest)
    yield "webhook's changes", list(digest["changes"][0])
    source = "".join(a.read_text("utf-8") for a in Path(deepsift.__file__).parent.rglob("*.py"))
    yield "variables", sorted(set(re.findall(r'"(DEEPSIFT_\w+)"', source)))


def surface():
    return dict([*python_names(), *command_names(), *route_names(), *other_names()])


@pytest.fixture(scope="module")
def present():
    return surface()


def test_nothing_public_has_gone(present):
    assert PINNED.keys() - present.keys() == set()
    assert [(a, name) for a in PINNED for name in PINNED[a] if name not in present[a]] == []


def test_new_fields_come_last_for_readers_of_csv(present):
    rows = {owner: names for owner, names in PINNED.items() if owner.startswith("row ")}
    assert rows and {owner: present[owner][: len(rows[owner])] for owner in rows} == rows


if __name__ == "__main__":
    for owner, names in surface().items():
        print(f"{owner}:", *names)
