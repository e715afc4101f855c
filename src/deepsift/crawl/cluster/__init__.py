"""A crawl on Ray: one coordinator, and workers that meet only in the database."""
