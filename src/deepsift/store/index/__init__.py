"""The full-text index, which is derived from the database."""
