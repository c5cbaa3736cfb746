"""Acting in a running game."""
