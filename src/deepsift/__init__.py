"""Deepsift finds the pages of a scam or an illegal market from a few keywords."""
