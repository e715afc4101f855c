"""Search and suggestion adapters."""
