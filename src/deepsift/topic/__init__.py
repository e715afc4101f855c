"""Keywords, relevance and link ranking."""
