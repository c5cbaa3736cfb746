"""Operators that any processor can use."""
