"""A fictional web on loopback, and a tour of it."""
