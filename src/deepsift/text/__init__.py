"""Folding, tokens and URLs."""
