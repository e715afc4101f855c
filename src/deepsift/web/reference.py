"""The API's reference page, drawn from its OpenAPI schema without any script."""

import json
from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response

from deepsift.web.pages.screens import show

router = APIRouter(include_in_schema=False)
_Schema = Mapping[str, Any]


@router.get("/api")
def reference(request: Request) -> Response:
    helpers = {"content": _content, "type_of": _type, "dumps": json.dumps}
    schema = request.app.openapi()
    routes = [(path, *each) for path, ways in schema["paths"].items() for each in ways.items()]
    shapes = schema["components"]["schemas"]
    return show(request, "api", "", routes=routes, shapes=shapes, **helpers)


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
