"""Advice, compliance and trust."""
