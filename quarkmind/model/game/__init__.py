"""Records and rows of the game processor."""
