"""Shared by tests: ways to run the product, and the real parts it is tested against."""
