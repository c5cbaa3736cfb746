"""Brings games to the game processor: live, from replays and in practice."""
