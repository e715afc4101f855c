"""Running totals of what a crawl costs, read from outside it: from Linux and from PostgreSQL."""

import os
import random
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psycopg

TICKS = os.sysconf("SC_CLK_TCK")
RAYS_OWN = ("ray::IDLE", "ray::DashboardAgent", "ray::RuntimeEnvAgent")  # other titles are actors
OURS = "dbid = (SELECT oid FROM pg_database WHERE datname = %(name)s)"
# Transactions are counted by their ends, as pg_stat_statements misses a BEGIN that is prepared.
# Statements leave out those that frame a transaction, and count each row of a batch as one.
TOTALS = f"""
    SELECT sum(calls) FILTER (WHERE query !~ '^(BEGIN|SET|COMMIT|ROLLBACK)|pg_advisory_xact_lock'),
           sum(calls) FILTER (WHERE query IN ('COMMIT', 'ROLLBACK')),
           sum(calls) FILTER (WHERE query LIKE '%%pg_advisory_xact_lock%%'),
           sum(rows) FILTER (WHERE query LIKE 'INSERT INTO fetches %%'),
           (SELECT deadlocks FROM pg_stat_database WHERE datname = %(name)s),
           pg_current_wal_insert_lsn() - '0/0'
    FROM pg_stat_statements WHERE {OURS}"""
COSTLIEST = f"""
    SELECT total_exec_time, calls, query FROM pg_stat_statements WHERE {OURS}
    ORDER BY total_exec_time DESC LIMIT 8"""
# What holds up every writer: a turn of one's own, or a change to the budget or the commits' number.
IS_LOCKED = """
    SELECT count(*) FROM pg_locks WHERE granted AND (
        (locktype = 'advisory' AND mode = 'ExclusiveLock')
        OR (mode = 'RowExclusiveLock' AND relation = ANY(%s))
    )"""
SHARED_ROWS = "SELECT oid FROM pg_class WHERE relname IN ('runs', 'commits')"


def processes():
    """Each one's id, parent, title and CPU seconds, with those of its children that have ended."""
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            fields = (folder / "stat").read_text().rpartition(") ")[2].split()
            title = (folder / "cmdline").read_text(errors="replace")
            yield int(folder.name), int(fields[1]), title, sum(map(int, fields[11:15])) / TICKS


def cpu_seconds(driver, meter):
    """Under `scripts/isolated` no processes are seen but those of the benchmark."""
    totals = Counter()
    for pid, parent, title, seconds in processes():
        if pid == driver:
            totals["driver"] += seconds
        elif title.startswith("ray::") and not title.startswith(RAYS_OWN):
            totals["workers"] += seconds
        elif meter.server.pid in (pid, parent) and pid != meter.connection.info.backend_pid:
            totals["postgres"] += seconds
        totals["all"] += seconds
    return totals


class Meter:
    """It asks from a database of its own, so its questions are not counted as the crawl's."""

    def __init__(self, server):
        server.execute("ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'")
        server.stop()
        server.start()
        server.execute("CREATE EXTENSION pg_stat_statements")
        self.server, self.connection = server, psycopg.connect(server.url(), autocommit=True)

    def close(self):
        self.connection.close()

    def totals(self, url):
        names = "statements", "transactions", "writes", "stored", "deadlocks", "wal"
        row = self._ask(TOTALS, url).fetchone()
        return {name: int(value or 0) for name, value in zip(names, row, strict=True)}

    def forget_statements(self):
        self.connection.execute("SELECT pg_stat_statements_reset()")

    def costliest(self, url):
        return self._ask(COSTLIEST, url).fetchall()

    def locked_share(self, seconds, url):
        """Of the coming seconds, by looking at the locks about 50 times in each."""
        tables = [id for (id,) in self.server.execute(SHARED_ROWS, url)] if url else []
        end, looks = time.monotonic() + seconds, []
        while time.monotonic() < end:
            looks.append(self.connection.execute(IS_LOCKED, [tables]).fetchone()[0] > 0)
            time.sleep(random.uniform(0, 0.04))
        return sum(looks) / len(looks)

    def table_bytes(self, url):
        query = "SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
        return int(self.server.execute(query, url)[0][0])

    def _ask(self, query, url):
        return self.connection.execute(query, {"name": url.rpartition("/")[2]})
