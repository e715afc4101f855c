"""Where leads come from, besides links."""
