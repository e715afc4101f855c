"""The first format. A new workspace is made from the schema, so there is nothing to change."""

revision = "0001"
down_revision = None


def upgrade() -> None:
    """Later migrations start from here."""
