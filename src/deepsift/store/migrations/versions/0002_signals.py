"""Signals: what sites have shown, which outlasts the pages that showed it.

The table is filled from the stored pages on first use.
"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

# The types as they were at this revision, whatever becomes of the schema.
_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
_JSON = sa.JSON().with_variant(sa.Text(), "postgresql")


def upgrade() -> None:
    _create_signals()
    op.drop_table("traces")  # only a cache, whose place the signals take


def _create_signals() -> None:
    op.create_table(
        "signals",
        sa.Column("id", _ID, primary_key=True),
        sa.Column("topic_id", _ID, sa.ForeignKey("topics.id"), nullable=False),
        sa.Column("site", _TEXT, nullable=False),
        sa.Column("kind", _TEXT, nullable=False),
        sa.Column("value", _TEXT, nullable=False),
        sa.Column("url_id", _ID, sa.ForeignKey("urls.id", ondelete="CASCADE")),
        sa.Column("fetch_id", _ID),
        sa.Column("source", _TEXT, nullable=False),
        sa.Column("first_seen", sa.Double, nullable=False),
        sa.Column("last_seen", sa.Double, nullable=False),
        sa.Column("details", _JSON, nullable=False),
    )
    op.create_index("signals_by_site", "signals", ["topic_id", "site"])
    op.create_index("signals_by_url", "signals", ["url_id", "fetch_id"])
    _keep_out_of_statistics("signals", "site", "value", "source", "details")


def _keep_out_of_statistics(table: str, *columns: str) -> None:
    """PostgreSQL's statistics quote rows, and would go on doing so after a delete."""
    if op.get_bind().dialect.name == "postgresql":
        for column in columns:
            op.execute(f'ALTER TABLE {table} ALTER "{column}" SET STATISTICS 0')
