"""The one front door: topics, crawls and search."""
