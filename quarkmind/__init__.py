"""Reactive stream processing for agents that perceive, hold back, remember and learn.

The public API is `quarkmind.api`. Every other module is private.
"""
