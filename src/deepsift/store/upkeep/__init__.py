"""Checking, repairing, removing and moving."""
