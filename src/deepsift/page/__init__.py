"""From bytes to plain values."""
