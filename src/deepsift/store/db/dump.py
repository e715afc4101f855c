"""A PostgreSQL database of any format, copied to a SQLite file that is only to be read."""

import re
from collections import defaultdict
from pathlib import Path

from sqlalchemy import URL, Column, MetaData, NullPool, Table, create_engine, select, types
from sqlalchemy.exc import OperationalError

from deepsift.errors import WorkspaceError
from deepsift.store.db import columns
from deepsift.store.db.database import Transaction, chunks, stream

_COLUMNS = """
    SELECT table_name, column_name, data_type FROM information_schema.columns
    WHERE table_schema = current_schema() ORDER BY ordinal_position
"""
_INDEXES = "SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema()"
_PLAIN_INDEX = re.compile(r'(CREATE (?:UNIQUE )?INDEX \w+ ON) \S+\.(\w+) USING btree ([(\w", ]+\))')
_TYPES = {
    "bigint": types.Integer,
    "boolean": types.Boolean,
    "bytea": types.LargeBinary,
    "double precision": types.Double,
}


def to_sqlite(tx: Transaction, file: Path) -> None:
    """Without the constraints, which the original has upheld."""
    engine = create_engine(URL.create("sqlite", database=str(file)), poolclass=NullPool)
    try:
        with engine.begin() as copy:
            for table in _tables(tx):
                table.create(copy)
                for rows in chunks(stream(tx, select(table)), 200):
                    copy.execute(table.insert(), [row._asdict() for row in rows])
            for definition in tx.exec_driver_sql(_INDEXES).scalars():
                if index := _PLAIN_INDEX.fullmatch(definition):
                    copy.exec_driver_sql(" ".join(index.groups()))
    except OperationalError as error:
        raise WorkspaceError(
            f"Cannot copy the database to {file}: {error.orig}. Check the disk's free space."
        ) from error


def _tables(tx: Transaction) -> list[Table]:
    found = defaultdict(list)
    for table, name, kind in tx.exec_driver_sql(_COLUMNS):
        found[table].append(Column(name, _TYPES.get(kind, columns.Text)))
    return [Table(name, MetaData(), *fields) for name, fields in found.items()]
