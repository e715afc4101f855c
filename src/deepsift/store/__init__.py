"""The database, the archive and the index."""
