"""Types of columns that hold the same values, in the same order, in SQLite and in PostgreSQL."""

import json
import re
from typing import Any

from sqlalchemy import Dialect, types

_ESCAPE = "\ufdd0"  # Unicode sets it aside for a program's own use
_ESCAPED = re.compile(f"{_ESCAPE}([0{_ESCAPE}])")

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class _AnyText(types.TypeDecorator[str]):
    """PostgreSQL's text cannot hold a null character, and pages may."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace(_ESCAPE, 2 * _ESCAPE).replace("\0", f"{_ESCAPE}0")

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        if value and _ESCAPE in value:
            return _ESCAPED.sub(lambda match: match[1].replace("0", "\0"), value)
        return value


class _AnyJSON(types.TypeDecorator[Any]):
    """No query looks inside, and PostgreSQL's own JSON types refuse some of Python's."""

    impl = types.Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return to_json(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return value and json.loads(value)


# The collation "C" sorts by bytes, as SQLite does, whatever the server's language.
Text = types.Text().with_variant(_AnyText(collation="C"), "postgresql")
JSON = types.JSON().with_variant(_AnyJSON(), "postgresql")
# SQLite numbers rows only in a column whose type is spelt INTEGER; it holds 64 bits anyway.
Id = Integer = types.BigInteger().with_variant(types.Integer, "sqlite")
