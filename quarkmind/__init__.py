"""Reactive stream processing for agents that perceive, hold back, remember and learn."""
