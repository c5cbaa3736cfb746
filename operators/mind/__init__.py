"""Prompts, memory and growth."""
