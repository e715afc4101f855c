"""Triggers keep the table `counts`, so that no query can forget to, and none need count rows.

On PostgreSQL each change adds a row, as writers would otherwise wait for each other at a total.
"""

from collections.abc import Iterator

from sqlalchemy import Connection

# For each table, the name that a row is counted under, and the columns that decide it.
_NAMES = {
    "urls": "CASE WHEN @state = 'skipped' AND @at_robots THEN 'unreachable' ELSE @state END",
    "pages": "CASE WHEN @kept THEN 'kept' ELSE 'discarded' END",
}
_COLUMNS = {"urls": "state, at_robots", "pages": "kept"}
_STEPS = {"INSERT": {"NEW": 1}, "DELETE": {"OLD": -1}, "UPDATE": {"OLD": -1, "NEW": 1}}
_FOLD = """
    WITH taken AS (
        DELETE FROM counts
        WHERE ctid = ANY(ARRAY(SELECT ctid FROM counts FOR UPDATE SKIP LOCKED)) RETURNING *
    )
    INSERT INTO counts SELECT topic_id, name, sum(number) FROM taken GROUP BY topic_id, name
"""


def start(tx: Connection) -> None:
    """Count what there is, and from then on every change."""
    for table in _NAMES:
        totals = f"SELECT topic_id, {_name(table, table)}, count(*) FROM {table} GROUP BY 1, 2"
        tx.exec_driver_sql(f"INSERT INTO counts {totals}")
    for statement in _on_sqlite() if tx.dialect.name == "sqlite" else _on_postgres():
        tx.exec_driver_sql(statement)


def fold(tx: Connection) -> None:
    """Replace the rows of single changes by their sums."""
    if tx.dialect.name != "sqlite":
        tx.exec_driver_sql(_FOLD)


def _name(table: str, row: str) -> str:
    return _NAMES[table].replace("@", f"{row}.")


def _triggers() -> Iterator[tuple[str, str, str]]:
    """Each one's name, when it fires, and the rows that it adds."""
    for table in _NAMES:
        for verb, steps in _STEPS.items():
            event = f"AFTER {verb} ON {table} FOR EACH ROW"
            if verb == "UPDATE":
                event = event.replace(verb, f"{verb} OF {_COLUMNS[table]}")
                event += f" WHEN ({_name(table, 'OLD')} != {_name(table, 'NEW')})"
            rows = (f"({row}.topic_id, {_name(table, row)}, {step})" for row, step in steps.items())
            yield f"count_{verb.lower()}_{table}", event, ", ".join(rows)


def _on_sqlite() -> Iterator[str]:
    yield "CREATE UNIQUE INDEX counts_by_name ON counts (topic_id, name)"
    merged = "ON CONFLICT (topic_id, name) DO UPDATE SET number = number + excluded.number"
    for name, event, rows in _triggers():
        yield f"CREATE TRIGGER {name} {event} BEGIN INSERT INTO counts VALUES {rows} {merged}; END"


def _on_postgres() -> Iterator[str]:
    for name, event, rows in _triggers():
        yield f"""
            CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO counts VALUES {rows.replace("'", "''")}; RETURN NULL; END'
        """
        yield f"CREATE TRIGGER {name} {event} EXECUTE FUNCTION {name}()"
