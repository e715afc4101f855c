"""A `Reason` as columns of `urls` and `fetches`."""

from typing import Any

from sqlalchemy import ColumnElement, Row, Table

from deepsift.errors import Reason

_NAMES = ("reason_code", "reason_detail", "reason_status", "at_robots")


def columns(table: Table) -> list[ColumnElement[Any]]:
    return [table.c[name] for name in _NAMES]


def values(reason: Reason | None, redirect_to: str | None = None) -> dict[str, Any]:
    parts = reason and (reason.code, reason.detail, reason.status, reason.at_robots)
    return dict(zip(_NAMES, parts or (None, "", None, None), strict=True), redirect_to=redirect_to)


def read(row: Row[*tuple[Any, ...]]) -> Reason | None:
    if row.reason_code is None:
        return None
    return Reason(row.reason_code, row.reason_detail, row.reason_status, row.at_robots)
