"""What the coach knows about the game."""
