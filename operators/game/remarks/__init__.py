"""Advisories and commentary."""
