"""Search forms: recognising them, filling them in, and choosing what to ask."""
