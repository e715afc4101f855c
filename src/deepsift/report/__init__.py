"""Exports, evidence and alerts."""
