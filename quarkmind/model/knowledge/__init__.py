"""Records and rows of the knowledge processor."""
