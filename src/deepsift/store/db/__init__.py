"""The database, on SQLite or PostgreSQL: transactions, the schema and its migrations."""
