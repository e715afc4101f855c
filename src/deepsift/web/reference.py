"""The API's reference page, drawn from its OpenAPI schema without any script."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response

from deepsift.web.pages.screens import show

router = APIRouter(include_in_schema=False)
_Schema = Mapping[str, Any]


@dataclass(frozen=True)
class _Field:
    name: str
    type: str
    default: str  # or that it is required


@dataclass(frozen=True)
class _Route:
    group: str
    method: str
    path: str
    description: str
    parameters: list[_Field]
    body: str
    answer: str


@router.get("/api")
def reference(request: Request) -> Response:
    schema = request.app.openapi()
    shapes = {name: _fields(shape) for name, shape in schema["components"]["schemas"].items()}
    return show(request, "api", routes=list(_routes(schema)), shapes=shapes)


def _routes(schema: _Schema) -> Iterator[_Route]:
    for path, operations in schema["paths"].items():
        for method, operation in operations.items():
            status = min(operation["responses"])
            answer = _content(operation["responses"][status])
            yield _Route(
                operation["tags"][0],
                method.upper(),
                path,
                operation["description"],
                [
                    _field(each["name"], each["schema"], required=each["required"])
                    for each in operation.get("parameters", ())
                ],
                _content(operation.get("requestBody", {})),
                f"{status} {answer}".strip(),
            )


def _fields(shape: _Schema) -> list[_Field]:
    return [
        _field(name, schema, required=name in shape.get("required", ()))
        for name, schema in shape["properties"].items()
    ]


def _field(name: str, schema: _Schema, *, required: bool) -> _Field:
    default = json.dumps(schema["default"]) if "default" in schema else "optional"
    return _Field(name, _type(schema), "required" if required else default)


def _content(message: _Schema) -> str:
    return " | ".join(
        _type(content["schema"]) if kind == "application/json" else kind
        for kind, content in message.get("content", {}).items()
    )


def _type(schema: _Schema) -> str:
    match schema:
        case {"$ref": str(target)}:
            return target.rpartition("/")[2]
        case {"anyOf": choices}:
            return " | ".join(map(_type, choices))
        case {"enum": values}:
            return " | ".join(map(json.dumps, values))
        case {"const": value}:
            return json.dumps(value)
        case {"prefixItems": parts}:
            return f"[{', '.join(map(_type, parts))}]"
        case {"items": item}:
            return f"list of {_type(item)}"
    return str(schema.get("format") or schema.get("type", "any"))
