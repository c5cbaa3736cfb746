"""Operators of the knowledge processor."""
