"""Reasons become codes, sites get rows, and signals take the place of traces.

`urls` and `fetches` are altered in place, as rebuilding them would trip SQLite's foreign keys.
Signals are filled from the stored pages on first use.
"""

import json
import re
from collections.abc import Container
from typing import Any

import sqlalchemy as sa
from alembic import op

from deepsift.store.db import counting
from deepsift.text.urls import site_of

revision = "0002"
down_revision = "0001"

# The types and the sentences as they were at this revision, whatever becomes of the code.
_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_JSON = sa.JSON().with_variant(sa.Text(), "postgresql")
_AT_ROBOTS = "robots.txt: "
_SENTENCES = (
    ("redirect_loop", "redirects (?P<detail>to itself|in a loop)"),
    ("redirect", "redirects to (?P<detail>.+)"),
    ("too_many_redirects", r"more than (?P<detail>\d+) redirects"),
    ("http_status", r"HTTP (?P<status>\d{3})"),
    ("unknown_host", "unknown host"),
    ("connection_refused", "connection refused"),
    ("timeout", r"timed out after (?P<detail>\S+) s"),
    (
        "network",
        "(?P<detail>the DNS look-up failed|could not connect|the body was cut short"
        "|the connection was dropped|the response is not valid HTTP|the request failed .+"
        "|the URL or a header cannot be sent|the (body is compressed|compressed body) .+)",
    ),
    ("tls", "(?P<detail>bad TLS certificate: .+|the TLS handshake failed)"),
    ("proxy", "the proxy (?P<detail>.+)"),
    ("too_large", "(?P<detail>the (body is larger|page has more) than .+)"),
    (
        "refused_address",
        r"(?P<detail>\S+) is not a public address; to visit it, pass --allow-net (?P=detail)",
    ),
    ("robots_forbids", r"robots\.txt forbids it"),
    ("excluded", "the domain is excluded"),
    ("out_of_scope", "outside the seeds' hosts"),
    ("file", "a file, not a page"),
    ("trap", "the address repeats itself, as in a crawler trap"),
    ("held", "a likely crawler trap: pages like (?P<detail>.+) bring nothing new"),
    ("pruned", "removed by prune"),
    ("not_a_page", "not a web page but (?P<detail>.*)"),
    ("unreadable", r"the page could not be read \((?P<detail>.+)\)"),
    ("not_rendered", "it could not be rendered"),
    ("replaced", "replaced by a page that is off topic(: (?P<detail>.+))?"),
    ("forwards", "forwards to (?P<detail>.+)"),
    ("no_longer_a_page", "no longer a web page"),
    ("other", "(?P<detail>.*)"),
)
_RENAMED = {
    "urls": {
        "reason": "reason_detail",
        "hope": "expected_yield",
        "cue": "link_text",
        "aside": "in_off_topic_record",
        "sources": "referrers",
    },
    "fetches": {"reason": "reason_detail"},
    "writers": {"crew": "pool", "seat": "worker_index", "lesson": "model_version"},
}
_SETTING_TYPES = {"budget": int, "engine_budget": int, "delay": float, "timeout": float}
_SETTING_TYPES |= {"forms": bool, "semantic": bool}


def upgrade() -> None:
    for table, names in _RENAMED.items():
        for old, new in names.items():
            op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")
    _split_reasons("urls")
    _split_reasons("fetches")
    _create_sites()
    _create_site_details()
    _create_signals()
    op.execute("DROP TABLE traces")  # they were only a cache
    _add_text("urls", "discovered_by")
    for table, name in (("urls", "for_triage"), ("runs", "is_triage")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("runs", sa.Column("watched", sa.BigInteger))
    _add_text("verdicts", "author")
    op.add_column("verdicts", sa.Column("spares_customers", sa.Boolean))
    _add_text("verdicts", "label")
    op.add_column("verdicts", sa.Column("batch", _ID))
    op.add_column(
        "verdicts", sa.Column("is_pending", sa.Boolean, nullable=False, server_default=sa.false())
    )
    _add_text("commits", "platforms")
    _add_text("examples", "title")
    for table in ("fetches", "examples"):
        op.add_column(table, sa.Column("source", _JSON))
        _keep_out_of_statistics(table, "source")
    _add_text("fetches", "certificate")
    _add_text("fetches", "tls_fault")
    _add_text("sites", "watched_state")
    _create_pivots()
    _create_cases()
    _create_snapshots()
    _create_lookups()
    _create_users()
    _create_audit_log()
    _widen_marks()
    _index_listings()
    _create_studies()
    _coerce_settings()
    _create_counts()
    if op.get_bind().dialect.name == "postgresql":  # it numbers the fetches from now on
        last = "greatest((SELECT max(id) FROM fetches), (SELECT last_fetch FROM commits))"
        op.execute(f"SELECT setval(pg_get_serial_sequence('fetches', 'id'), {last} + 1, false)")


def _split_reasons(table: str) -> None:
    op.add_column(table, sa.Column("reason_code", _TEXT))
    op.add_column(table, sa.Column("reason_status", _ID))
    op.add_column(table, sa.Column("at_robots", sa.Boolean))
    _add_text(table, "redirect_to")
    batch = sa.text(f"""
        SELECT id, reason_detail FROM {table} WHERE reason_detail != '' AND id > :last
        ORDER BY id LIMIT 5000""")
    change = sa.text(f"""
        UPDATE {table} SET reason_code = :code, reason_detail = :detail, reason_status = :status,
        at_robots = :at_robots, redirect_to = :redirect_to WHERE id = :id""")
    tx, last = op.get_bind(), 0
    while rows := tx.execute(batch, {"last": last}).all():
        tx.execute(change, [{"id": id, **_parts(sentence)} for id, sentence in rows])
        last = rows[-1].id


def _parts(sentence: str) -> dict[str, Any]:
    """Matched from the start, as a sentence may end in a page's own words."""
    rest = sentence.removeprefix(_AT_ROBOTS)
    matches = ((code, re.fullmatch(pattern, rest, re.DOTALL)) for code, pattern in _SENTENCES)
    code, found = next((code, match.groupdict()) for code, match in matches if match)
    return {
        "code": code,
        "detail": found.get("detail") or "",
        "status": int(found["status"]) if "status" in found else None,
        "at_robots": rest != sentence,
        "redirect_to": found["detail"] if code == "redirect" else None,
    }


def _create_sites() -> None:
    op.execute("ALTER TABLE sites RENAME TO site_memory")
    if _is_postgresql():
        for end in ("pkey", "topic_id_fkey"):
            op.execute(
                f"ALTER TABLE site_memory RENAME CONSTRAINT sites_{end} TO site_memory_{end}"
            )
    op.create_table(
        "sites",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("name", _TEXT, nullable=False),
        sa.Column("state", _TEXT, nullable=False),
        sa.Column("state_since", sa.Double),
        sa.Column("first_seen", sa.Double),
        sa.Column("last_seen", sa.Double),
        sa.Column("added_at", sa.Double),
        sa.Column("run_id", _ID),
        sa.Column("force", _ID, nullable=False),
        sa.Column("entry_url", _TEXT, nullable=False),
        sa.Column("entry_title", _TEXT, nullable=False),
        sa.Column("entry_group", _TEXT),
        *_reason_columns(),
        sa.Column("is_stale", sa.Boolean, nullable=False),
        sa.Column("fetched", _ID, nullable=False),
        sa.Column("kept", _ID, nullable=False),
        sa.Column("score", sa.Double, nullable=False),
        sa.Column("title", _TEXT, nullable=False),
        sa.Column("url", _TEXT, nullable=False),
        sa.Column("reasons", _JSON, nullable=False),
        sa.Column("group_key", _TEXT),
        sa.Column("verdict", _TEXT),
        sa.Column("label", _TEXT),
        sa.Column("source", _TEXT, nullable=False),
        sa.Column("is_aside", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("sites_by_name", "sites", ["topic_id", "name"], unique=True)
    op.create_index("sites_by_staleness", "sites", ["topic_id", "is_stale"])
    _keep_out_of_statistics("sites", "name", "entry_url", "entry_title", "entry_group", "title")
    _keep_out_of_statistics("sites", "url", "reasons", "group_key", "label", "source")
    _keep_out_of_statistics("sites", "reason_detail", "redirect_to", "verdict")
    op.add_column("urls", sa.Column("site_id", _ID))
    _fill_sites()
    op.create_index("urls_by_site", "urls", ["site_id"])


def _reason_columns() -> list[sa.Column[Any]]:
    return [
        sa.Column("reason_detail", _TEXT, nullable=False),
        sa.Column("reason_code", _TEXT),
        sa.Column("reason_status", _ID),
        sa.Column("at_robots", sa.Boolean),
        sa.Column("redirect_to", _TEXT),
    ]


def _create_site_details() -> None:
    _create_beside_sites(
        "site_states",
        sa.Column("run_id", _ID, nullable=False),
        sa.Column("state", _TEXT, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        *_reason_columns(),
    )
    _keep_out_of_statistics("site_states", "reason_detail", "redirect_to")
    _create_beside_sites(
        "site_reasons",
        sa.Column("origin", _TEXT, nullable=False),
        sa.Column("code", _TEXT, nullable=False),
        sa.Column("detail", _TEXT, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
    )
    _keep_out_of_statistics("site_reasons", "origin", "code", "detail")
    _fill_states()


def _create_beside_sites(table: str, *columns: sa.Column[Any]) -> None:
    op.create_table(
        table,
        sa.Column("id", _ID, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("site_id", _ID, sa.ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
        *columns,
    )
    op.create_index(f"{table}_by_site", table, ["site_id"])


def _fill_states() -> None:
    """Only what is beyond doubt. Any other state is unknown until the site's next visit."""
    having = "EXISTS (SELECT 1 FROM urls WHERE site_id = sites.id AND {})".format
    has_page = having("urls.state = 'fetched'")
    op.execute(f"UPDATE sites SET state = 'live', state_since = first_seen WHERE {has_page}")
    for state, codes in (
        ("down", "'unknown_host', 'connection_refused'"),
        ("forbidden", "'robots_forbids'"),
    ):
        failed = having(f"urls.reason_code IN ({codes})")
        op.execute(f"UPDATE sites SET state = '{state}' WHERE state = 'unknown' AND {failed}")
    op.execute("""
        INSERT INTO site_states (topic_id, site_id, run_id, state, since, reason_detail)
        SELECT topic_id, id, 0, state, state_since, '' FROM sites
        WHERE state_since IS NOT NULL ORDER BY id""")


def _fill_sites() -> None:
    """What listings show of them is worked out on first use."""
    op.execute("CREATE TEMPORARY TABLE homes (host TEXT PRIMARY KEY, site TEXT)")
    tx = op.get_bind()
    hosts = tx.scalars(sa.text("SELECT DISTINCT host FROM urls"))
    if rows := [{"host": host, "site": site_of(host)} for host in hosts]:
        tx.execute(sa.text("INSERT INTO homes VALUES (:host, :site)"), rows)
    op.execute("""
        INSERT INTO sites (topic_id, name, state, first_seen, last_seen, added_at, force,
            entry_url, entry_title, reason_detail, is_stale, fetched, kept, score, title, url,
            reasons, source, is_aside)
        SELECT topic_id, site, 'unknown', min(fetched_at), max(fetched_at), min(fetched_at), 0,
            '', '', '', true, 0, 0, 0, '', '', '[]', '', false
        FROM urls JOIN homes ON homes.host = urls.host
        LEFT JOIN fetches ON url_id = urls.id AND fetches.reason_code IS NULL
        GROUP BY topic_id, site ORDER BY min(urls.id)""")
    op.execute("""
        UPDATE urls SET site_id = sites.id FROM homes, sites
        WHERE homes.host = urls.host AND sites.topic_id = urls.topic_id AND name = site""")
    op.execute("DROP TABLE homes")


def _create_signals() -> None:
    op.create_table(
        "signals",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("site_id", _ID, sa.ForeignKey("sites.id", ondelete="CASCADE"), nullable=False),
        sa.Column("kind", _TEXT, nullable=False),
        sa.Column("value", _TEXT, nullable=False),
        sa.Column("url_id", _ID, sa.ForeignKey("urls.id", ondelete="CASCADE")),
        sa.Column("fetch_id", _ID),
        sa.Column("source", _TEXT, nullable=False),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("details", _JSON, nullable=False),
        sa.Column("key", sa.BigInteger),
    )
    op.create_index("signals_by_site", "signals", ["site_id", "source"])
    op.create_index("signals_by_value", "signals", ["topic_id", "key", "site_id"])
    op.create_index("signals_by_url", "signals", ["url_id", "fetch_id"])
    _keep_out_of_statistics("signals", "value", "source", "details")
    op.create_table(
        "dismissals",
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), primary_key=True),
        sa.Column("kind", _TEXT, primary_key=True),
        sa.Column("value", _TEXT, primary_key=True),
        sa.Column("dismissed_at", sa.Double, nullable=False),
    )
    _keep_out_of_statistics("dismissals", "value")


def _create_pivots() -> None:
    op.create_table(
        "pivots",
        sa.Column("site_id", _ID, sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("key", _TEXT, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        *(sa.Column(name, _TEXT, nullable=False) for name in ("kind", "value", "text")),
        sa.Column("url_id", _ID, sa.ForeignKey("urls.id", ondelete="CASCADE"), nullable=False),
        sa.Column("promise", sa.Double, nullable=False),
    )
    op.create_index("pivots_by_key", "pivots", ["topic_id", "key"])
    op.create_index("pivots_by_url", "pivots", ["url_id"])
    _keep_out_of_statistics("pivots", "key", "value", "text")
    _add_text("queries", "text")
    for table, name in (("queries", "is_pivot"), ("sites", "has_pivots")):
        op.add_column(table, sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sites", sa.Column("pivots_digest", sa.BigInteger))
    op.add_column("queries", sa.Column("kind", _TEXT))
    _add_text("queries", "parent")
    for name in ("requests", "results"):
        op.add_column("queries", sa.Column(name, _ID, nullable=False, server_default="0"))


def _create_cases() -> None:
    op.create_table(
        "cases",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("name", _TEXT, nullable=False, unique=True),
        sa.Column("owner", _TEXT, nullable=False),
        sa.Column("due_days", sa.Double, nullable=False),
        sa.Column("opened_at", sa.Double, nullable=False),
        sa.Column("author", _TEXT),
        sqlite_autoincrement=True,
    )
    _keep_out_of_statistics("cases", "name", "owner", "author")
    op.create_table(
        "case_sites",
        sa.Column("case_id", _ID, sa.ForeignKey("cases.id"), primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), primary_key=True),
        sa.Column("site", _TEXT, primary_key=True),
        sa.Column("added_at", sa.Double, nullable=False),
        sa.Column("stage", _TEXT, nullable=False),
        sa.Column("reported_at", sa.Double),
        sa.Column("down_at", sa.Double),
        sa.Column("checked_at", sa.Double),
        sa.Column("finding", _TEXT, nullable=False),
        sa.Column("gone", _JSON, nullable=False),
        sa.Column("registrar", _TEXT),
        sa.Column("host", _TEXT),
    )
    op.create_index("case_sites_by_site", "case_sites", ["topic_id", "site"])
    _keep_out_of_statistics("case_sites", "site", "stage", "finding", "gone", "registrar", "host")
    op.create_table(
        "case_events",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("case_id", _ID, sa.ForeignKey("cases.id"), nullable=False, index=True),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", _TEXT, nullable=False),
        sa.Column("detail", _TEXT, nullable=False),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id")),
        sa.Column("site", _TEXT),
        sa.Column("author", _TEXT),
    )
    _keep_out_of_statistics("case_events", "detail", "site", "author")


def _create_snapshots() -> None:
    op.create_table(
        "snapshots",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("site", _TEXT, nullable=False),
        sa.Column("final_site", _TEXT, nullable=False),
        sa.Column("captured_at", sa.Double, nullable=False),
        sa.Column("automatic", sa.Boolean, nullable=False),
        sa.Column("is_damaged", sa.Boolean, nullable=False),
        sa.Column("details", _JSON, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("snapshots_by_site", "snapshots", ["topic_id", "site"])
    _keep_out_of_statistics("snapshots", "site", "final_site", "details")
    snapshot = sa.ForeignKey("snapshots.id", ondelete="CASCADE")
    op.create_table(
        "snapshot_records",
        sa.Column("snapshot_id", _ID, snapshot, primary_key=True),
        sa.Column("position", _ID, primary_key=True),
        sa.Column("kind", _TEXT, nullable=False),
        sa.Column("url", _TEXT, nullable=False),
        sa.Column("file", _TEXT, nullable=False),
        sa.Column("start", sa.BigInteger, nullable=False),
        sa.Column("length", sa.BigInteger, nullable=False),
    )
    op.create_index("snapshot_records_by_file", "snapshot_records", ["file", "start"])
    _keep_out_of_statistics("snapshot_records", "url")
    op.create_table(
        "capture_queue",
        sa.Column("id", _ID, sa.ForeignKey("verdicts.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("not_before", sa.Double),
        sa.Column("attempts", _ID, nullable=False),
        sa.Column("problem", _TEXT),
    )
    _keep_out_of_statistics("capture_queue", "problem")


def _create_lookups() -> None:
    op.create_table(
        "lookups",
        sa.Column("site_id", _ID, sa.ForeignKey("sites.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("registration", _JSON, nullable=False),
        sa.Column("hosting", _JSON, nullable=False),
        sa.Column("registered_at", sa.Double),
    )
    _keep_out_of_statistics("lookups", "registration", "hosting")


def _create_users() -> None:
    op.create_table(
        "users",
        sa.Column("name", _TEXT, primary_key=True),
        sa.Column("role", _TEXT, nullable=False),
        sa.Column("password_hash", _TEXT, nullable=False),
        sa.Column("added_at", sa.Double, nullable=False),
    )
    _keep_out_of_statistics("users", "name", "role", "password_hash")
    op.create_table(
        "user_keys",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("owner", _TEXT, sa.ForeignKey("users.name"), nullable=False),
        sa.Column("kind", _TEXT, nullable=False),
        sa.Column("digest", _TEXT, nullable=False, unique=True),
        sa.Column("label", _TEXT, nullable=False),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("expires_at", sa.Double),
        sqlite_autoincrement=True,
    )
    _keep_out_of_statistics("user_keys", "owner", "digest", "label")


def _create_audit_log() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("made_at", sa.Double, nullable=False, index=True),
        sa.Column("author", _TEXT, nullable=False),
        sa.Column("action", _TEXT, nullable=False),
        sa.Column("topic", _TEXT),
        sa.Column("detail", _TEXT, nullable=False),
    )
    _keep_out_of_statistics("audit_log", "author", "action", "topic", "detail")


def _widen_marks() -> None:
    """A mark may now be on a URL that gave no page, such as a parked domain's."""
    name = "marks_page_id_fkey"  # PostgreSQL's own name for it. In SQLite it has none
    naming = {"fk": "%(table_name)s_%(column_0_name)s_fkey"}
    options = {"sqlite_autoincrement": True}
    if sa.inspect(op.get_bind()).get_foreign_keys("marks"):  # a copy for reading has none
        with op.batch_alter_table("marks", naming_convention=naming, table_kwargs=options) as marks:
            marks.drop_constraint(name, type_="foreignkey")
            marks.create_foreign_key(name, "urls", ["page_id"], ["id"])
    _add_text("marks", "site_change")


def _index_listings() -> None:
    op.add_column("pages", sa.Column("first_fetch", _ID))
    op.execute(
        "UPDATE pages SET first_fetch = (SELECT min(id) FROM fetches WHERE url_id = pages.id)"
    )
    op.create_index("pages_by_first_fetch", "pages", ["topic_id", "first_fetch", "kept"])
    op.create_index("pages_by_score", "pages", ["topic_id", "kept", "score", "ruling"])
    op.create_index("verdicts_by_site", "verdicts", ["topic_id", "site"])
    op.create_index("marks_in_order", "marks", ["topic_id", "id"])


def _create_counts() -> None:
    columns: dict[str, Any] = {"topic_id": _ID, "name": _TEXT, "number": _ID}
    op.create_table("counts", *(sa.Column(a, b, nullable=False) for a, b in columns.items()))
    _keep_out_of_statistics("counts", "name")
    counting.start(op.get_bind())


def _create_studies() -> None:
    """They are filled on first use, as a topic without a basis has all of its sites studied."""
    op.add_column("topics", sa.Column("study_basis", _JSON))
    _keep_out_of_statistics("topics", "study_basis")
    op.add_column("sites", sa.Column("study_due", sa.Double))
    op.create_index("sites_by_study", "sites", ["topic_id", "study_due"])
    blob, flag, time = sa.LargeBinary(), sa.Boolean(), sa.Double[float]()
    profile: dict[str, Any] = {"signals_digest": sa.BigInteger(), "profile": _TEXT}
    flags = {"is_grouped": flag, "lacks_copies": flag}
    _create_study("site_profiles", ["site_id"], flags | profile, optional=profile)
    _create_study("point_claims", ["site_id", "key"], {"claim": _TEXT})
    name = {"kind": _TEXT, "initial": _TEXT}
    point = {"is_stale": flag, "sites": _ID, "pages": _ID, **name, "point": _TEXT}
    _create_study("points", ["key"], point, optional=["point"])
    text = {"family_id": _ID, "url": _TEXT, "sketch": blob, "first_seen": time, "last_seen": time}
    _create_study("site_texts", ["site_id", "position"], text, optional=["family_id"])
    _create_study("text_families", ["id"], {"sketch": blob})
    _create_study("text_bands", ["key"], {"family_id": _ID})
    _create_study("signal_spreads", ["id"], {"sites": _ID, **name, "spread": _TEXT})
    roster = {"sites": _ID, "first_site": _TEXT, "names": _TEXT, "campaign": _TEXT}
    _create_study("campaign_rosters", ["id"], roster)
    for table, by, columns in (
        ("site_profiles", "grouping", "topic_id, is_grouped"),
        ("site_profiles", "copies", "topic_id, lacks_copies"),
        ("point_claims", "key", '"key"'),
        ("points", "staleness", "topic_id, is_stale"),
        ("points", "spread", "topic_id, sites DESC, pages DESC, kind, initial"),
        ("signal_spreads", "spread", "topic_id, sites DESC, kind, initial"),
        ("campaign_rosters", "size", "topic_id, sites DESC, first_site"),
    ):
        op.execute(f"CREATE INDEX {table}_by_{by} ON {table} ({columns})")
    op.create_index("ix_site_texts_family_id", "site_texts", ["family_id"])


def _create_study(
    table: str, keys: list[str], kinds: dict[str, Any], optional: Container[str] = ()
) -> None:
    links = {"site_id": [sa.ForeignKey("sites.id", ondelete="CASCADE")]}
    links["id"] = [sa.ForeignKey("campaigns.id")] if table == "campaign_rosters" else []
    op.create_table(
        table,
        *(
            sa.Column(a, _ID, *links.get(a, ()), primary_key=True, autoincrement=False)
            for a in keys
        ),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        *(sa.Column(name, kind, nullable=name in optional) for name, kind in kinds.items()),
    )
    quoting = (a for a, kind in kinds.items() if isinstance(kind, sa.Text | sa.LargeBinary))
    _keep_out_of_statistics(table, *(name for name in quoting if name != "kind"))


def _coerce_settings() -> None:
    """Python took any value, such as a budget of 2.5. Each keeps the meaning that it had."""
    tx = op.get_bind()
    for id, stored in tx.execute(sa.text("SELECT id, settings FROM topics")).all():
        settings = json.loads(stored)
        settings |= {name: kind(settings[name]) for name, kind in _SETTING_TYPES.items()}
        change = sa.text("UPDATE topics SET settings = :settings WHERE id = :id")
        tx.execute(change, {"id": id, "settings": json.dumps(settings)})
    for name in ("budget", "engine_budget"):
        op.execute(f"UPDATE runs SET {name} = CAST({name} AS BIGINT)")


def _add_text(table: str, name: str) -> None:
    op.add_column(table, sa.Column(name, _TEXT))
    _keep_out_of_statistics(table, name)


def _keep_out_of_statistics(table: str, *columns: str) -> None:
    """PostgreSQL's statistics quote rows, and would go on doing so after a delete."""
    if _is_postgresql():
        for column in columns:
            op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0')


def _is_postgresql() -> bool:
    return op.get_bind().dialect.name == "postgresql"
